"""Comparing two tokenizers, or one tokenizer on two engines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tokwright.batch import TextBatch
from tokwright.corpus.documents import DocumentBatch
from tokwright.corpus.mapping import map_batches
from tokwright.corpus.reader import Corpus, CorpusLike, Progress, as_corpus
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.errors import TokwrightError
from tokwright.loading import TokenizerLike, load
from tokwright.parity.cases import CORPUS, is_ours
from tokwright.parity.causes import Judge
from tokwright.parity.changes import changes, comparable, vocabulary_changes
from tokwright.parity.compare import Mismatch, differs, example_rows, shrunk_mismatches
from tokwright.parity.guard import Guard
from tokwright.parity.inputs import diff_inputs
from tokwright.parity.results import Difference, DiffResult, Side, Tally
from tokwright.results import signature
from tokwright.samples.hard import HARD_TEXTS
from tokwright.tokenizer import Tokenizer, redo_on_mismatch

_SHRUNK_PER_SOURCE = 24
_SHOWN_PER_CAUSE = 10


@dataclass(frozen=True)
class _Finding:
    row: Mismatch
    source: str
    document: str | None = None


class _Search:
    """Runs inputs through both sides, and keeps the tallies and the shrunk differences."""

    def __init__(self, first: Engine, second: Engine) -> None:
        self._engines = first, second
        self.guards = Guard(first, second), Guard(second, first)
        self.cases, self.differing = Counter[str](), Counter[str]()
        self.findings: list[_Finding] = []
        self.failures: dict[tuple[str, Specials, int], str] = {}

    @property
    def complete(self) -> bool:
        return not any(guard.gave_up for guard in self.guards)

    def try_texts(self, source: str, texts: Iterable[str], specials: Specials) -> None:
        batch = TextBatch.from_texts(texts)
        unequal = differs(*self.guards, batch, specials)
        rows = example_rows(batch, unequal, _SHRUNK_PER_SOURCE)
        self._note(source, len(batch), int(unequal.sum()))
        self._shrink(source, [(batch[row], None) for row in rows], specials)

    def try_corpus(
        self,
        corpus: Corpus,
        specials: Specials,
        threads: int | None,
        ray: str | None,
        progress: Progress | None,
    ) -> None:
        for engine in self._engines:
            engine.expect(corpus.size)
        # What a guard notes on a Ray worker would not come back, so there a failure ends the job.
        work = partial(_compare_batch, self._engines if ray else self.guards, specials)
        kept: list[tuple[str, str | None]] = []
        outcomes = map_batches(work, corpus, threads=threads, ray=ray, progress=progress)
        for cases, differing, examples in outcomes:
            self._note(CORPUS, cases, differing)
            kept = sorted([*kept, *examples], key=lambda one: len(one[0]))[:_SHRUNK_PER_SOURCE]
            if not self.complete:
                break
        self._shrink(CORPUS, kept, specials)

    def _note(self, source: str, cases: int, differing: int) -> None:
        if self.complete:
            self.cases[source] += cases
            self.differing[source] += differing

    def _shrink(
        self, source: str, examples: Sequence[tuple[str, str | None]], specials: Specials
    ) -> None:
        rows = shrunk_mismatches(*self.guards, [text for text, _ in examples], specials)
        for row, (_, document) in zip(rows, examples, strict=True):
            if row.expected != row.actual:
                self.findings.append(_Finding(row, source, document))
        for side, guard in enumerate(self.guards):
            for text, options in guard.failures:
                self.failures.setdefault((text, options, side), source)


def _compare_batch(
    engines: tuple[Engine, Engine], specials: Specials, batch: DocumentBatch
) -> tuple[int, int, list[tuple[str, str | None]]]:
    unequal = differs(*engines, batch.texts, specials)
    rows = example_rows(batch.texts, unequal, _SHRUNK_PER_SOURCE)
    return len(batch), int(unequal.sum()), [(batch.texts[row], batch.ids[row]) for row in rows]


def diff(
    first: TokenizerLike,
    second: TokenizerLike,
    corpus: CorpusLike | None = None,
    *,
    generated: int = 2000,
    seed: int = 0,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    skip_specials: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> DiffResult:
    """Find short inputs to which two tokenizers give different ids, and say why.

    Unless `skip_specials` is set, a few inputs are also tried with special tokens parsed or added.
    `reading` takes the options of `Corpus`.
    """
    if generated < 0:
        raise TokwrightError(f"--generated is {generated}. Give 0 or more.")
    sides = load(first), load(second)
    documents = None if corpus is None else as_corpus(corpus, **reading)
    specials = Specials(add_special_tokens, parse_special)

    def search() -> _Search:
        found = _Search(sides[0].engine, sides[1].engine)
        inputs = diff_inputs(*sides, generated, seed)
        for source, options, texts in inputs:
            if found.complete and options == PLAIN:
                found.try_texts(source, texts, specials)
        if documents and found.complete:
            found.try_corpus(documents, specials, threads, ray, progress)
        for source, options, texts in () if skip_specials else inputs:
            if found.complete and options != PLAIN:
                found.try_texts(source, texts, options)
        return found

    found = redo_on_mismatch(search)
    differences = [*_failures(sides, found), *_explained(sides, found, specials)]
    specs = comparable(sides[0].spec, sides[1].spec) if all(one.source for one in sides) else None
    options = {"add": specials.add, "parse": specials.parse, "generated": generated, "seed": seed}
    return DiffResult(
        signature([side.sha256 for side in sides], **options),
        Side.of(sides[0]),
        Side.of(sides[1]),
        [change.shown for change in changes(*specs)] if specs else None,
        vocabulary_changes(*specs) if specs else None,
        found.cases.total(),
        found.differing.total(),
        [
            Tally(source, cases, found.differing[source], found.differing[source] / cases)
            for source, cases in found.cases.items()
            if cases
        ],
        differences,
        found.complete,
        documents.report if documents else None,
    )


def _judge(sides: Sequence[Tokenizer]) -> Judge:
    first, second = (side.spec if side.source else None for side in sides)
    return Judge(first, second, exact=all(map(is_ours, sides)))


def _failures(sides: Sequence[Tokenizer], search: _Search) -> Iterator[Difference]:
    """The side that failed has no ids."""
    for (text, specials, side), source in search.failures.items():
        ids = search.guards[side].encode_text(text, specials).tolist()
        row = Mismatch(text, [] if side == 0 else ids, ids if side == 0 else [], specials)
        cause = f"{sides[side].engine.name} {search.guards[side].failures[text, specials]}"
        yield _judge(sides).difference(row, cause, source)


def _explained(
    sides: Sequence[Tokenizer], search: _Search, specials: Specials
) -> Iterator[Difference]:
    distinct: dict[tuple[str, Specials], _Finding] = {}
    for one in sorted(search.findings, key=lambda one: (len(one.row.text), one.source != CORPUS)):
        distinct.setdefault((one.row.text, one.row.specials), one)
    findings = list(distinct.values())
    if not findings:
        return
    batch = TextBatch.from_texts(HARD_TEXTS)
    expected, actual = (guard.encode(batch, specials).tolist() for guard in search.guards)
    rows = (Mismatch(*row, specials) for row in zip(HARD_TEXTS, expected, actual, strict=True))
    agreed = [row for row in rows if row.expected == row.actual and search.complete]
    judge = _judge(sides)
    groups = defaultdict(list)
    for one, cause in zip(findings, judge.causes([f.row for f in findings], agreed), strict=True):
        difference = judge.difference(one.row, cause, one.source, one.document)
        groups[difference.cause].append(difference)
    for group in sorted(groups.values(), key=len, reverse=True):
        yield from group[:_SHOWN_PER_CAUSE]
