"""Everything that is counted in one batch. It runs on any thread, or on another machine."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokwright.batch import Counts, Ragged, TextBatch
from tokwright.corpus.documents import DocumentBatch
from tokwright.engines.engine import Specials
from tokwright.errors import TokwrightError
from tokwright.evaluation.boundaries import Edges, Units
from tokwright.evaluation.cutting import LONGEST_WHOLE_BYTES, PART_BYTES, cut_texts, in_parts
from tokwright.evaluation.grouping import Grouped
from tokwright.evaluation.losses import lost_characters, round_trips
from tokwright.evaluation.sums import Cells, count_pairs, sum_by
from tokwright.evaluation.text_counts import text_counts
from tokwright.evaluation.worst import Ranked, worst_in_batch
from tokwright.spans.spans import batch_spans
from tokwright.tokenizer import Tokenizer

Sums = dict[str, Counts]
"""Named counts: for each document, or for each group."""

OPENINGS = 500
"""Examples are chosen among the first documents of this many groups."""
_OPENING_CHARACTERS = 120
SAMPLED = 100
"""The openings of this many documents tell whether a tokenizer changes text."""
_SAMPLED_CHARACTERS = 500
_SPAN_METRICS = {"continued_word_rate", "character_split_rate", "digit_boundary_f1"}


@dataclass(frozen=True)
class Settings:
    by: tuple[str, ...]
    parallel: str | None
    context: int | None
    metrics: frozenset[str]
    worst: int
    specials: Specials


@dataclass(frozen=True, eq=False)
class TokenizerMeasurement:
    engine: str
    tokens: Counts
    """For each document."""
    sums: Sums
    lengths: Cells
    ids: Cells | None
    worst: list[Ranked]


@dataclass(frozen=True, eq=False)
class Measurement:
    """Groups are numbered within the batch, as indices into `names`."""

    names: list[str]
    groups: Counts
    keys: list[str | None]
    sizes: Counts
    sums: Sums
    openings: list[str]
    """Of each group's first document."""
    sample: list[str]
    """Longer openings, of the documents at the start of a file."""
    tokenizers: list[TokenizerMeasurement]


def measure(
    batches: Sequence[DocumentBatch], tokenizers: Sequence[Tokenizer], settings: Settings
) -> Measurement:
    documents = Grouped.of(batches, settings.by, settings.parallel)
    texts, units = documents.texts, Units(documents.texts)
    characters, words, unspaced = text_counts(texts)
    counts = {
        "documents": np.ones(len(texts), np.int64),
        "bytes": texts.lengths,
        "characters": characters,
        "words": words,
        "unspaced_characters": unspaced,
    }
    # Groups are numbered as they appear, so the highest so far rises at each first document.
    wanted = range(min(len(documents.names), OPENINGS))
    firsts = np.searchsorted(np.maximum.accumulate(documents.groups), wanted).tolist()
    positions = np.concatenate([batch.positions for batch in batches])
    sampled = np.flatnonzero(positions <= SAMPLED)[:SAMPLED].tolist()
    return Measurement(
        documents.names,
        documents.groups,
        documents.keys,
        counts["bytes"],
        _by_group(documents, counts),
        [_whole_words(documents.opening(index, _OPENING_CHARACTERS + 1)) for index in firsts],
        [documents.opening(index, _SAMPLED_CHARACTERS) for index in sampled],
        [_measure_tokenizer(one, documents, units, characters, settings) for one in tokenizers],
    )


def _whole_words(opening: str) -> str:
    """Without the word that was cut short, which would show tokens that the text does not have."""
    if len(opening) <= _OPENING_CHARACTERS:
        return opening
    space = opening.rfind(" ", _OPENING_CHARACTERS * 3 // 4)
    return opening[: space if space > 0 else _OPENING_CHARACTERS]


def _measure_tokenizer(
    tokenizer: Tokenizer, documents: Grouped, units: Units, characters: Counts, settings: Settings
) -> TokenizerMeasurement:
    ids = tokenizer.engine.encode(documents.texts, settings.specials)
    tokens = ids.lengths
    counts = {"tokens": tokens}
    if settings.context is not None:
        counts["over_context"] = (tokens > settings.context).astype(np.int64)
    seen = None
    if tokenizer.source is not None:
        seen = count_pairs(documents.groups, tokens, ids.ids)
        if seen.items.max(initial=0) >= tokenizer.vocab_size:
            raise TokwrightError(
                f"{tokenizer.name} gave the id {seen.items.max()}, which its file does not have. "
                "Evaluate it without the engine's prefix, or look at it with audit."
            )
        counts |= _text_against_tokens(tokenizer, units, ids, settings)
    lost = counts.get("unknown_characters", np.zeros_like(tokens))
    return TokenizerMeasurement(
        tokenizer.engine.name,
        tokens,
        _by_group(documents, counts),
        count_pairs(documents.groups, 1, tokens),
        seen,
        worst_in_batch(documents, tokens, lost, characters, settings.worst),
    )


def _text_against_tokens(
    tokenizer: Tokenizer, units: Units, ids: Ragged, settings: Settings
) -> Sums:
    texts = units.texts
    if settings.specials.add:
        ids = _without_template(ids, *tokenizer.spec.template)
    counts = {"unknown_characters": lost_characters(tokenizer, texts, ids, settings.specials.parse)}
    if "roundtrip_rate" in settings.metrics:
        counts["round_trips"] = round_trips(tokenizer, texts, ids)
    if not settings.metrics & _SPAN_METRICS:
        return counts
    if texts.lengths.max() > LONGEST_WHOLE_BYTES:
        return counts | _cuts_of_long_texts(tokenizer, texts, settings)
    return counts | _cuts(tokenizer, units, ids, settings)


def _cuts(tokenizer: Tokenizer, units: Units, ids: Ragged, settings: Settings) -> Sums:
    """Where the tokens cut words, characters and numbers."""
    edges = Edges(batch_spans(tokenizer, units.texts, ids, parse_special=settings.specials.parse))
    counts = {}
    if "continued_word_rate" in settings.metrics:
        counts["continued_words"] = units.continued_words(edges)
    if "character_split_rate" in settings.metrics:
        counts["wide_characters"] = units.wide_characters()
        counts["split_characters"] = units.split_characters(edges)
    if "digit_boundary_f1" in settings.metrics:
        counts |= units.digit_cuts(edges)
    return counts


def _cuts_of_long_texts(tokenizer: Tokenizer, texts: TextBatch, settings: Settings) -> Sums:
    """Spans take tens of bytes for each byte of text, so a very long text goes in pieces."""
    totals: Sums = defaultdict(lambda: np.zeros(len(texts), np.int64))
    for row in range(len(texts)):
        pieces = texts.slice(row, row + 1)
        if len(pieces.data) > LONGEST_WHOLE_BYTES:
            pieces, _ = cut_texts(pieces, PART_BYTES)
        for _, part in in_parts(pieces):
            ids = tokenizer.engine.encode(part, Specials(parse=settings.specials.parse))
            for name, counts in _cuts(tokenizer, Units(part), ids, settings).items():
                totals[name][row] += counts.sum()
    return totals


def _without_template(ids: Ragged, before: Sequence[int], after: Sequence[int]) -> Ragged:
    body = np.ones(len(ids.ids), np.bool_)
    body[ids.offsets[:-1, None] + np.arange(len(before))] = False
    body[ids.offsets[1:, None] - 1 - np.arange(len(after))] = False
    return Ragged(ids.ids[body], ids.offsets - np.arange(len(ids) + 1) * (len(before) + len(after)))


def _by_group(documents: Grouped, counts: Sums) -> Sums:
    sums = sum_by(documents.groups, counts.values(), len(documents.names))
    return dict(zip(counts, sums, strict=True))
