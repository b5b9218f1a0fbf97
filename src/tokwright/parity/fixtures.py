"""Writing golden cases: texts with the ids that the reference gives them."""

import heapq
import logging
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokwright.corpus.reader import Corpus, CorpusLike, as_corpus
from tokwright.engines.engine import PLAIN, Specials
from tokwright.engines.reference import reference_engine
from tokwright.errors import TokwrightError
from tokwright.loading import TokenizerLike, load
from tokwright.outputs import StrPath, check_free, new_file
from tokwright.parity import fixture_files
from tokwright.parity.cases import CORPUS, HARD, Case, is_ours, limit_of, own_cases
from tokwright.parity.causes import ids_of
from tokwright.parity.fixture_files import FixtureFile, Golden
from tokwright.parity.probes import hunt
from tokwright.parity.results import FeatureProof, FixturesResult, Side
from tokwright.results import signature
from tokwright.samples.hard import HARD_TEXTS
from tokwright.tokenizer import Tokenizer
from tokwright.version import __version__

log = logging.getLogger(__name__)

_CORPUS_CHARACTERS = 200_000


def fixtures(
    tokenizer: TokenizerLike,
    out: StrPath,
    corpus: CorpusLike | None = None,
    *,
    probes: int | str = 4,
    corpus_cases: int | str = 200,
    format: str | None = None,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    force: bool = False,
    **reading: Any,
) -> FixturesResult:
    """Write hard text, probes and corpus documents with their ids, for `check` or a port's tests.

    `probes` is the number for each feature and `corpus_cases` the number of documents; either
    can be `"all"`. `format` is `json`, or `llama.cpp`, the default if `out` ends in .inp or .out.
    `reading` takes the options of `Corpus`.
    """
    specials = Specials(add_special_tokens, parse_special)
    limit, documents = limit_of("--probes", probes), limit_of("--corpus-cases", corpus_cases)
    paths = _paths(out, format, specials)
    for path in paths:
        check_free(path, force)
    tok = load(tokenizer)
    if is_ours(tok):
        tok = Tokenizer(tok.name, reference_engine(tok.spec), tok.source)
    texts = None if corpus is None else as_corpus(corpus, **reading)
    sampled = [Case(text, CORPUS, specials) for text in _sample(texts, documents)] if texts else []
    probed = _under(own_cases(tok.spec, limit) if tok.source else (), specials, len(paths) == 1)
    cases = _distinct([*(Case(text, HARD, specials) for text in HARD_TEXTS), *probed, *sampled])
    _write(tok, cases, specials, paths, force)
    features = _features(tok, probed)
    return FixturesResult(
        signature([tok.sha256], add=specials.add, parse=specials.parse, probes=probes),
        Side.of(tok),
        list(map(str, paths)),
        len(cases),
        dict(Counter(case.source for case in cases)),
        features,
        [feature.feature for feature in features if not feature.found],
        texts.report if texts else None,
    )


def _paths(out: StrPath, format: str | None, specials: Specials) -> list[Path]:
    pair = fixture_files.pair_paths(out)
    format = format or ("llama.cpp" if Path(out) in pair else "json")
    if format not in ("json", "llama.cpp"):
        raise TokwrightError(f"There is no fixture format {format!r}. Choose json or llama.cpp.")
    if format == "llama.cpp" and specials != PLAIN:
        raise TokwrightError(
            "llama.cpp runs its fixtures with no special tokens added or parsed. "
            "Leave out those options, or write JSON."
        )
    return pair if format == "llama.cpp" else [Path(out)]


def _under(cases: Iterable[Case], specials: Specials, mixed: bool) -> list[Case]:
    """Cases with the file's options. One that needs others keeps them if the format allows it."""
    merged = (
        replace(case, specials=specials) if case.specials == PLAIN else case for case in cases
    )
    return [case for case in merged if mixed or case.specials == specials]


def _distinct(cases: Iterable[Case]) -> list[Case]:
    """One case for each input. An input that is a probe lists every feature that it proves."""
    kept: dict[tuple[str, Specials], Case] = {}
    for case in cases:
        known = kept.setdefault((case.text, case.specials), case)
        if case.proves and known is not case:
            proves = f"{known.proves}; {case.proves}" if known.proves else case.proves
            kept[case.text, case.specials] = replace(case, proves=proves)
    return list(kept.values())


def _sample(corpus: Corpus, limit: int | None) -> list[str]:
    """The documents with the lowest checksums: an even sample that needs no seed, in one pass."""
    if limit is None:
        return list(corpus)
    ranked = (
        (zlib.crc32(text.encode()), index, text[:_CORPUS_CHARACTERS], len(text))
        for index, text in enumerate(corpus)
    )
    lowest = heapq.nsmallest(limit + 1, ranked)
    chosen = sorted(lowest[:limit], key=lambda row: row[1])
    fits = sum(row[3] for row in chosen) <= _CORPUS_CHARACTERS
    longest = _CORPUS_CHARACTERS if fits else _CORPUS_CHARACTERS // len(chosen) + 1
    if len(lowest) > limit or not fits:
        cut = "" if fits else f", each up to its character {longest:,}"
        log.warning(
            "To stay small, the fixtures hold %d documents of the corpus%s. "
            "'--corpus-cases all' keeps every document whole.",
            *(len(chosen), cut),
        )
    return [row[2][:longest] for row in chosen]


def _write(
    tok: Tokenizer, cases: list[Case], specials: Specials, paths: list[Path], force: bool
) -> None:
    rows = ids_of(tok.engine, [(case.text, case.specials) for case in cases])
    goldens = [Golden(case, ids, len(ids)) for case, ids in zip(cases, rows, strict=True)]
    generator = f"tokwright {__version__}, {tok.engine.name} engine"
    if len(paths) == 1:
        file = FixtureFile(generator, goldens, specials, tok.sha256 or None)
        contents = [fixture_files.as_json(file)]
    else:
        contents = fixture_files.as_pair(goldens)
    with ExitStack() as together:
        for path, content in zip(paths, contents, strict=True):
            together.enter_context(new_file(path, force)).write_bytes(content.encode())


def _features(tok: Tokenizer, cases: list[Case]) -> list[FeatureProof]:
    written = Counter(case.proves for case in cases)
    return [
        FeatureProof(
            proof.feature, len(proof.probes), written[proof.feature], next(iter(proof.probes), None)
        )
        for proof in (hunt(tok.spec) if tok.source else ())
    ]
