"""Comparing tokenizers on a corpus, in one pass over it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tokwright.corpus.documents import DocumentBatch
from tokwright.corpus.mapping import map_batches
from tokwright.corpus.options import BATCH_BYTES
from tokwright.corpus.reader import Corpus, CorpusLike, Progress, as_corpus
from tokwright.engines.engine import Specials
from tokwright.errors import TokwrightError
from tokwright.evaluation import wording
from tokwright.evaluation.bootstrap import Bootstrap
from tokwright.evaluation.catalog import chosen_metrics
from tokwright.evaluation.conclusions import Conclusions
from tokwright.evaluation.figures import comparisons
from tokwright.evaluation.grouping import BY_FILE, NO_GROUPS
from tokwright.evaluation.measuring import Measurement, Settings, measure
from tokwright.evaluation.results import Evaluation
from tokwright.evaluation.tally import Tally
from tokwright.loading import TokenizerLike, load, load_each
from tokwright.results import signature
from tokwright.samples import parallel as sample
from tokwright.tokenizer import Tokenizer, redo_on_mismatch

MAX_WORST = 1000
_SMALL_BATCH_BYTES = 64 << 10
_MOST_JOINED = 1000


def evaluate(
    tokenizers: TokenizerLike | Iterable[TokenizerLike] | Mapping[str, TokenizerLike],
    corpus: CorpusLike | None = None,
    *,
    by: str | Sequence[str] | None = None,
    parallel: str | None = None,
    baseline: str | None = None,
    metrics: str | Sequence[str] = (),
    context: int | None = None,
    worst: int = 5,
    seed: int = 0,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Evaluation:
    """Measure tokenizers on a corpus or, without one, on a small model-written parallel sample.

    A mapping gives the tokenizers their names. `by` is "file" (the default), "none", or one or
    more fields. `parallel` is the field that aligns translations, and `baseline` the group that
    premiums refer to. `metrics` is "all" or topics such as "roundtrip". `context` is a length to
    count documents over, and `worst` the number of documents to list. `seed` fixes the bootstrap.
    `reading` takes the options of `Corpus`.
    """
    if corpus is None:
        texts = Corpus(sample.PATH)
        if _listed(by) in ((), (sample.GROUP_FIELD,)):
            by, parallel = sample.GROUP_FIELD, parallel or sample.PARALLEL_FIELD
            baseline = baseline or sample.BASELINE
    else:
        texts = as_corpus(corpus, **reading)
    keys = chosen_metrics([*_listed(metrics), *["lengths"] * (context is not None)])
    fields = tuple(name for name in _listed(by) or [BY_FILE] if name != NO_GROUPS)
    specials = Specials(add_special_tokens, parse_special)
    settings = Settings(fields, parallel, context, frozenset(keys), worst, specials)
    _check(settings, baseline, seed)
    named = _named(tokenizers)

    def attempt() -> Evaluation:
        tally = _tally(list(named.values()), texts, settings, threads, ray, progress)
        return _result(named, texts, Conclusions(tally, settings, baseline, Bootstrap(seed)), keys)

    result = redo_on_mismatch(attempt)
    if corpus is None:
        return replace(result, corpus=sample.LABEL, notes=[sample.CAUTION, *result.notes])
    return result


def _listed(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names or ()))


def _check(settings: Settings, baseline: str | None, seed: int) -> None:
    if (settings.parallel is None) != (baseline is None):
        raise TokwrightError(
            "--parallel and --baseline go together, as in: --by lang --parallel id --baseline eng."
        )
    if settings.context is not None and settings.context < 1:
        raise TokwrightError(f"--context is {settings.context}. Give 1 or more.")
    if not 0 <= settings.worst <= MAX_WORST:
        raise TokwrightError(f"--worst is {settings.worst}. Give 0 to {MAX_WORST}.")
    if seed < 0:
        raise TokwrightError(f"--seed is {seed}. Give 0 or more.")


def _named(tokenizers: Any) -> dict[str, Tokenizer]:
    """The tokenizers by name. A name that comes again gets a number."""
    named: dict[str, Tokenizer] = {}
    if isinstance(tokenizers, Mapping):
        named = {str(name): load(one) for name, one in tokenizers.items()}
    else:
        seen: Counter[str] = Counter()
        for one in load_each(tokenizers):
            seen[one.name] += 1
            named[f"{one.name} ({seen[one.name]})" if one.name in named else one.name] = one
    if not named:
        raise TokwrightError("There is no tokenizer to evaluate. Name one or more.")
    return named


def _tally(
    tokenizers: list[Tokenizer],
    corpus: Corpus,
    settings: Settings,
    threads: int | None,
    ray: str | None,
    progress: Progress | None,
) -> Tally:
    for one in tokenizers:
        one.engine.expect(corpus.size)
    fields = [name for name in settings.by if name != BY_FILE] + [*_listed(settings.parallel)]
    # On a cluster the text stays with the workers.
    least = _SMALL_BATCH_BYTES if ray is None else 0
    outcomes = map_batches(
        partial(_measure_unless_small, tokenizers, settings, least),
        corpus,
        fields=_listed(fields),
        threads=threads,
        ray=ray,
        progress=progress,
    )
    tally = Tally([one.vocab_size if one.source else None for one in tokenizers], settings)
    for item in _join_small(outcomes):
        tally.take(measure(item, tokenizers, settings) if isinstance(item, list) else item)
    return tally


def _measure_unless_small(
    tokenizers: list[Tokenizer], settings: Settings, least: int, batch: DocumentBatch
) -> Measurement | DocumentBatch:
    return batch if len(batch.texts.data) < least else measure([batch], tokenizers, settings)


def _join_small(
    outcomes: Iterable[Measurement | DocumentBatch],
) -> Iterator[Measurement | list[DocumentBatch]]:
    """Gather runs of small batches: in a folder of source files, fixed costs would be all."""
    held: list[DocumentBatch] = []
    size = 0
    for outcome in outcomes:
        is_done = isinstance(outcome, Measurement)
        if held and (is_done or size >= BATCH_BYTES or len(held) >= _MOST_JOINED):
            yield held
            held, size = [], 0
        if isinstance(outcome, Measurement):
            yield outcome
        else:
            held.append(outcome)
            size += len(outcome.texts.data)
    if held:
        yield held


def _result(
    named: dict[str, Tokenizer], corpus: Corpus, found: Conclusions, keys: list[str]
) -> Evaluation:
    found.check_fields()
    settings = found.settings
    tokenizers = [found.tokenizer(index, *one) for index, one in enumerate(named.items())]
    compared = comparisons(found.tally, list(named), found.bootstrap)
    applies = {
        "relative_tokens": len(named) > 1,
        "premium": bool(settings.parallel),
        "gini": bool(settings.parallel),
        "over_context_rate": settings.context is not None,
    }
    options = {
        "add": settings.specials.add,
        "parse": settings.specials.parse,
        "by": "+".join(settings.by) or NO_GROUPS,
        "parallel": settings.parallel,
        "baseline": found.baseline,
        "context": settings.context,
        "seed": found.bootstrap.seed,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return Evaluation(
        signature=signature([one.sha256 for one in tokenizers], **given),
        summary=wording.summary(tokenizers, compared, found.baseline),
        notes=wording.notes(tokenizers, found.baseline, found.averaged) + corpus.report.messages(),
        corpus=", ".join(corpus.sources) or "the texts given",
        by=list(settings.by),
        parallel=settings.parallel,
        baseline=found.baseline,
        context=settings.context,
        metrics=[key for key in keys if applies.get(key, True)],
        tokenizers=tokenizers,
        comparisons=compared,
        read=corpus.report,
    )
