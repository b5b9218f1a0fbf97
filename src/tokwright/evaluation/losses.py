"""Text that does not survive encoding: characters behind unknown tokens, and round trips."""

import numpy as np

from tokwright.batch import Counts, Ragged, TextBatch, offsets_from
from tokwright.engines.engine import Specials
from tokwright.engines.reference import stage_engine
from tokwright.evaluation.balance import Balance
from tokwright.evaluation.cutting import CLAUSE_MARKS, LONGEST_WHOLE_BYTES, cut_texts, in_parts
from tokwright.evaluation.sums import sum_by
from tokwright.evaluation.text_counts import Mask, count_true
from tokwright.remembering import once_per_object
from tokwright.spans.pairing import UnknownRules
from tokwright.spans.rewriting import Rewriter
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

    Spans cost far more than encoding, so they come last. Texts that `Balance` cannot settle are
    encoded again in short pieces, and only the pieces that it cannot settle either get spans.
    Whether a word is unknown does not depend on the words around it.
    """
    unknown, lost = tokenizer.spec.unk_id, np.zeros(len(texts), np.int64)
    unsettled = _holds(ids, unknown)
    if unsettled.any() and len(texts.data) <= LONGEST_WHOLE_BYTES:
        rows = np.flatnonzero(unsettled)
        lost[rows], unsettled[rows] = _balance(tokenizer).lost(*_keep_both(texts, ids, unsettled))
    if unsettled.any():
        lost[unsettled] = _lost_in_pieces(tokenizer, _keep(texts, unsettled), parse)
    return lost


def _lost_in_pieces(tokenizer: Tokenizer, texts: TextBatch, parse: bool) -> Counts:
    unknown = tokenizer.spec.unk_id
    pieces, owners = texts, np.arange(len(texts))
    if (marks := _clause_marks(tokenizer)) is not None:
        pieces, owners = cut_texts(texts, _PIECE_BYTES, marks)
    lost = np.zeros(len(pieces), np.int64)
    for start, part in in_parts(pieces):
        ids = tokenizer.engine.encode(part, Specials(parse=parse))
        hit = _holds(ids, unknown)
        rows, suspects = start + np.flatnonzero(hit), _keep_both(part, ids, hit)
        lost[rows], unsettled = _balance(tokenizer).lost(*suspects)
        if unsettled.any():
            spans = batch_spans(tokenizer, *_keep_both(*suspects, unsettled), parse_special=parse)
            lost[rows[unsettled]] = _unknown_characters(spans, unknown)
    totals: Counts = sum_by(owners, [lost], len(texts))[0]
    return totals


@once_per_object
def _balance(tokenizer: Tokenizer) -> Balance:
    return Balance(tokenizer.vocabulary)


def _holds(ids: Ragged, token: int | None) -> Mask:
    if token is None:
        return np.zeros(len(ids), np.bool_)
    return count_true(ids.ids == token, ids.offsets) > 0


def _keep_both(texts: TextBatch, ids: Ragged, wanted: Mask) -> tuple[TextBatch, Ragged]:
    lengths = ids.lengths
    kept = Ragged(ids.ids[np.repeat(wanted, lengths)], offsets_from(lengths[wanted]))
    return _keep(texts, wanted), kept


def _keep(texts: TextBatch, wanted: Mask) -> TextBatch:
    """As `TextBatch.take`, but with one byte of scratch for each byte of text."""
    if wanted.all():
        return texts
    lengths = texts.lengths
    return TextBatch(texts.data[np.repeat(wanted, lengths)], offsets_from(lengths[wanted]))


@once_per_object
def _clause_marks(tokenizer: Tokenizer) -> str | None:
    """The marks that end a word as a space does, or None if not even a space ends one."""
    rules = UnknownRules(Rewriter(tokenizer.spec), has_space=True)
    if not rules.whole_words:
        return CLAUSE_MARKS
    if rules.words_hold_spaces:
        return None
    splitter = stage_engine(tokenizer.spec.normalizers, tokenizer.spec.splitters)
    return "".join(
        mark
        for mark in CLAUSE_MARKS
        if splitter.split(splitter.normalize(f"の{mark}"))
        == [word for part in ("の", mark) for word in splitter.split(splitter.normalize(part))]
    )


def round_trips(tokenizer: Tokenizer, texts: TextBatch, ids: Ragged) -> Counts:
    """For each text, 1 if its ids decode to exactly that text."""
    decoded = map(str.encode, tokenizer.engine.decode_texts(ids))
    return np.fromiter(
        map(bytes.__eq__, decoded, texts.to_bytes(), strict=True), np.int64, len(texts)
    )


def changes_text(tokenizer: Tokenizer, texts: TextBatch, parse: bool) -> bool:
    """Whether some of these texts do not come back from their ids."""
    ids = tokenizer.engine.encode(texts, Specials(parse=parse))
    # Tokens that spell the text byte for byte have lost nothing, and need no decoder set up.
    if np.array_equal(tokenizer.vocabulary.table.take(ids.ids).data, texts.data):
        return False
    return not round_trips(tokenizer, texts, ids).all()
