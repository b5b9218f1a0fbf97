"""Text that does not survive encoding: characters behind unknown tokens, and round trips."""

from functools import lru_cache

import numpy as np

from tokwright.batch import Counts, Ragged, TextBatch, offsets_from
from tokwright.engines.engine import Specials
from tokwright.evaluation.cutting import CLAUSE_MARKS, cut_texts, in_parts
from tokwright.evaluation.sums import sum_by
from tokwright.evaluation.text_counts import Mask, count_positions, count_true
from tokwright.spans.pairing import UnknownRules
from tokwright.spans.rewriting import Rewriter, stage_engine
from tokwright.spans.spans import Spans, batch_spans
from tokwright.tokenizer import Tokenizer

_PIECE_BYTES = 64


def _unknown_characters(spans: Spans, unknown: int | None) -> Counts:
    """For each text, the characters that its unknown tokens overlap."""
    tokens = np.flatnonzero(spans.ids.ids == unknown)
    found = Spans(spans.texts, spans.ids, spans.byte_begin[tokens], spans.byte_end[tokens])
    # Unknowns can share a character: one of several bytes, or one that the normalizer expands.
    begin = np.maximum(found.begin, np.append(0, np.maximum.accumulate(found.end)[:-1]))
    sizes = np.maximum(found.end - begin, 0) * (found.byte_end > found.byte_begin)
    owners = np.searchsorted(spans.ids.offsets, tokens, side="right") - 1
    lost: Counts = sum_by(owners, [sizes], len(spans.texts))[0]
    return lost


def lost_characters(tokenizer: Tokenizer, texts: TextBatch, ids: Ragged, parse: bool) -> Counts:
    """For each text, the characters that became unknown tokens.

    Spans cost far more than encoding, and unknowns are mostly rare. So the texts that have any are
    encoded again in short pieces, and only the pieces that still have one get spans. Whether a
    word is unknown does not depend on the words around it.
    """
    unknown, lost = tokenizer.spec.unk_id, np.zeros(len(texts), np.int64)
    rows = _rows_with(ids, unknown)
    if not len(rows):
        return lost
    pieces, owners = cut_texts(texts, _PIECE_BYTES, _clause_marks(tokenizer))
    suspect = np.isin(owners, rows)
    pieces, owners = _keep(pieces, suspect), owners[suspect]
    for start, part in in_parts(pieces):
        part_ids = tokenizer.engine.encode(part, Specials(parse=parse))
        hit = _rows_with(part_ids, unknown)
        if len(hit):
            spans = batch_spans(tokenizer, part.take(hit), part_ids.take(hit), parse_special=parse)
            np.add.at(lost, owners[start + hit], _unknown_characters(spans, unknown))
    return lost


def _rows_with(ids: Ragged, token: int | None) -> Counts:
    if token is None:
        return np.zeros(0, np.int64)
    return np.flatnonzero(count_positions(np.flatnonzero(ids.ids == token), ids.offsets))


def _keep(texts: TextBatch, wanted: Mask) -> TextBatch:
    """As `TextBatch.take`, but with one byte of scratch for each byte of text."""
    if wanted.all():
        return texts
    lengths = texts.lengths
    return TextBatch(texts.data[np.repeat(wanted, lengths)], offsets_from(lengths[wanted]))


@lru_cache(maxsize=16)
def _clause_marks(tokenizer: Tokenizer) -> str:
    """The marks that end a word for this tokenizer, which gives cuts in text without spaces."""
    rewriter = Rewriter(tokenizer.spec)
    if not UnknownRules(rewriter, has_space=True).whole_words:
        return CLAUSE_MARKS
    splitter = stage_engine(tokenizer.spec.normalizers, tokenizer.spec.splitters)
    return "".join(
        mark
        for mark in CLAUSE_MARKS
        if splitter.split(splitter.normalize(f"の{mark}"))
        == [word for part in ("の", mark) for word in splitter.split(splitter.normalize(part))]
    )


def round_trips(tokenizer: Tokenizer, texts: TextBatch, ids: Ragged) -> Counts:
    """For each text, 1 if its ids decode to exactly that text."""
    decoded = tokenizer.engine.decode_batch(ids)
    same_size = decoded.lengths == texts.lengths
    own, back = _keep(texts, same_size), _keep(decoded, same_size)
    same: Counts = same_size.astype(np.int64)
    same[same_size] = count_true(own.data != back.data, own.offsets) == 0
    return same


def changes_text(tokenizer: Tokenizer, texts: TextBatch, parse: bool) -> bool:
    """Whether some of these texts do not come back from their ids."""
    ids = tokenizer.engine.encode(texts, Specials(parse=parse))
    # Tokens that spell the text byte for byte have lost nothing, and need no decoder set up.
    if np.array_equal(tokenizer.vocabulary.table.take(ids.ids).data, texts.data):
        return False
    return not round_trips(tokenizer, texts, ids).all()
