"""Where tokens cut words, characters and numbers: counts for each text of a batch."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tokwright.batch import Counts, Offsets, TextBatch, stretches
from tokwright.evaluation.text_counts import Mask, Scan, count_true, run_starts
from tokwright.spans.spans import Spans

_SCHEMES = {
    "single": ("digit_cuts", "digit_gaps"),
    "left-3": ("digit_left_hits", "digit_threes"),
    "right-3": ("digit_right_hits", "digit_threes"),
}
"""The counts of the cuts that agree with each scheme, and of those that it wants."""
_SCHEME_AGREEMENT = 0.95


class Edges:
    """Masks over a batch's bytes and its end: where tokens begin, end, and overlap the next.

    Tokens that have no text are left out.
    """

    def __init__(self, spans: Spans) -> None:
        begin, end = spans.byte_begin, spans.byte_end
        if not (has_text := end > begin).all():
            begin, end = begin[has_text], end[has_text]
        self.begins, self.ends, self.overlaps = np.zeros((3, len(spans.texts.data) + 1), np.bool_)
        self.begins[begin] = self.ends[end] = True
        pairs = np.flatnonzero(begin[1:] < end[:-1])
        self.overlaps[stretches(begin[pairs + 1], end[pairs] - begin[pairs + 1])[0]] = True


class Units:
    """The words, characters and digit runs of a batch, found once for all tokenizers."""

    def __init__(self, texts: TextBatch) -> None:
        self.texts = texts

    @cached_property
    def _scan(self) -> Scan:
        return Scan(self.texts)

    def continued_words(self, edges: Edges) -> Counts:
        return self._shared(~self._scan.spaces, self._scan.word_starts, edges)

    def split_characters(self, edges: Edges) -> Counts:
        return self._shared(self.texts.data >= 0x80, self._scan.character_starts, edges)

    def wide_characters(self) -> Counts:
        """The characters of several bytes."""
        return count_true(self.texts.data >= 0xC0, self.texts.offsets)

    def _shared(self, inside: Mask, starts: Mask, edges: Edges) -> Counts:
        """The units that two or more tokens overlap.

        Each mask becomes one long integer, in which a unit's bytes after its first are a run of
        ones. Adding any bits within a run carries one bit to the place just past it.
        """
        runs = _bits(inside & ~starts)
        ends = _bits(edges.ends) & runs
        from_first_end = ((runs + ends) ^ runs | ends) & runs
        marks = from_first_end & _bits(edges.begins) | (_bits(edges.overlaps) & _bits(inside)) << 1
        past_shared = (runs + (marks & runs) | marks) & ~runs
        packed = (past_shared >> 1).to_bytes(len(inside) // 8 + 1, "little")
        last_bytes = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little")
        return count_true(last_bytes.view(np.bool_), self.texts.offsets)

    @cached_property
    def _digit_gaps(self) -> tuple[Offsets, Mask, Mask]:
        """Each place between two digits, and if threes from the left, or the right, end there."""
        is_digit = self.texts.data - np.uint8(ord("0")) < 10
        digits = np.flatnonzero(is_digit)
        opens = run_starts(is_digit, self.texts.offsets)[digits]
        edges = np.append(np.flatnonzero(opens), len(digits))
        inner = np.flatnonzero(~opens)
        run = np.cumsum(opens)[inner] - 1
        return digits[inner], (inner - edges[run]) % 3 == 0, (edges[run + 1] - inner) % 3 == 0

    def digit_cuts(self, edges: Edges) -> dict[str, Counts]:
        gaps, left, right = self._digit_gaps
        cut = edges.begins[gaps] | edges.ends[gaps]
        offsets = np.searchsorted(gaps, self.texts.offsets)
        return {
            "digit_gaps": np.diff(offsets),
            "digit_cuts": count_true(cut, offsets),
            # Threes from either end need the same number of cuts.
            "digit_threes": count_true(right, offsets),
            "digit_left_hits": count_true(cut & left, offsets),
            "digit_right_hits": count_true(cut & right, offsets),
        }


def _bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").data, "little")


def digit_f1(sums: Mapping[str, int], scheme: str) -> float | None:
    """How well the cuts agree with a scheme, given the totals of `Units.digit_cuts`."""
    hits, wanted = (sums[name] for name in _SCHEMES[scheme])
    cuts = sums["digit_cuts"] + wanted
    return 2 * hits / cuts if cuts else None


def digit_scheme(sums: Mapping[str, int]) -> str | None:
    """The scheme that the cuts agree with, or None if this text's numbers cannot tell."""
    # A scheme that wants no cut, where none is made, agrees in full.
    scores = {name: 1 if (f1 := digit_f1(sums, name)) is None else f1 for name in _SCHEMES}
    best = max(scores.values())
    if best < _SCHEME_AGREEMENT:
        return "irregular"
    winners = [name for name, score in scores.items() if score == best]
    return winners[0] if len(winners) == 1 else None
