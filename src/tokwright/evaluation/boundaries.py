"""Where tokens cut words, characters and numbers: counts for each text of a batch."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tokwright.batch import Counts, Offsets, TextBatch, offsets_from
from tokwright.evaluation.text_counts import Mask, Scan, count_true, run_starts

_SCHEMES = {
    "single": ("digit_cuts", "digit_gaps"),
    "left-3": ("digit_left_hits", "digit_threes"),
    "right-3": ("digit_right_hits", "digit_threes"),
}
"""The counts of the cuts that agree with each scheme, and of those that it wants."""
_SCHEME_AGREEMENT = 0.95


class Units:
    """The words, characters and digit runs of a batch, found once for all tokenizers.

    The methods take the byte spans of tokens, leaving out those that are empty.
    """

    def __init__(self, texts: TextBatch) -> None:
        self.texts = texts

    @cached_property
    def _scan(self) -> Scan:
        return Scan(self.texts)

    @cached_property
    def _words_before(self) -> Offsets:
        return offsets_from(self._scan.word_starts)  # type: ignore[arg-type]

    @cached_property
    def _wide(self) -> Mask:
        return self.texts.data >= 0x80

    @cached_property
    def _wide_before(self) -> Offsets:
        return offsets_from(self._wide & self._scan.character_starts)  # type: ignore[arg-type]

    def continued_words(self, begin: Offsets, end: Offsets) -> Counts:
        return self._shared(self._words_before, ~self._scan.spaces, begin, end)

    def split_characters(self, begin: Offsets, end: Offsets) -> Counts:
        return self._shared(self._wide_before, self._wide, begin, end)

    def wide_characters(self) -> Counts:
        """The characters of several bytes."""
        return np.diff(self._wide_before[self.texts.offsets])

    def _shared(self, before: Offsets, inside: Mask, begin: Offsets, end: Offsets) -> Counts:
        """The units that two or more tokens overlap. `before[i]` of them start before byte i."""
        size = int(before[-1]) + 1
        entering = np.bincount(before[begin + 1] - inside[begin], minlength=size)
        leaving = np.bincount(before[end], minlength=size)
        return count_true(np.cumsum(entering - leaving) > 1, before[self.texts.offsets])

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

    def digit_cuts(self, begin: Offsets, end: Offsets) -> dict[str, Counts]:
        gaps, left, right = self._digit_gaps
        is_edge = np.zeros(len(self.texts.data) + 1, np.bool_)
        is_edge[begin] = is_edge[end] = True
        cut, offsets = is_edge[gaps], np.searchsorted(gaps, self.texts.offsets)
        return {
            "digit_gaps": np.diff(offsets),
            "digit_cuts": count_true(cut, offsets),
            # Threes from either end need the same number of cuts.
            "digit_threes": count_true(right, offsets),
            "digit_left_hits": count_true(cut & left, offsets),
            "digit_right_hits": count_true(cut & right, offsets),
        }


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
