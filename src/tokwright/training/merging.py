"""Learning BPE merges from a table of words: the same merges as tokenizers' trainer, ties included.

Most pairs are too rare ever to be merged, so only those that reach a bar are indexed. The bar is
a guess that costs nothing in exactness: if the index runs dry, it is built again with a lower one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts, Offsets, TextBatch, offsets_from
from tokwright.engines.fast.views import aligned, pack
from tokwright.training import merge_loop, neighbours, pair_index
from tokwright.training.layout import lay_out
from tokwright.training.merge_loop import HASH_MASK, Merging, Tokens
from tokwright.training.neighbours import CURSOR, WEIGHT, Side
from tokwright.training.pair_index import (
    BEGIN,
    COUNT,
    GAP,
    POSITIONS_USED,
    RIGHT,
    ROW,
    Index,
    Places,
    Symbols,
    Table,
)

_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)
_BAR_STEP = 4
_SYMBOLS_PER_MERGE_AND_COUNT = 160
"""On real text, the last of m merges over n symbols has a count well above n / (160 m)."""
_PAIRS_PER_MERGE = 5
"""On real text, m more merges reach no pair that is now rarer than the commonest 5 m."""
_ROOM = 1.5
"""The lists are closed up when they take this many places for each symbol."""
_FEW_TOKENS = 512
"""Up to this many, a tally of every possible pair stays in the cache."""
_ROWS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Alphabet:
    """The symbols that words start from. Of two equally common pairs, the earlier symbols win."""

    texts: Sequence[bytes]
    lengths: NDArray[np.integer]
    """What each symbol adds to a token's length."""
    first: NDArray[np.integer]
    """The symbol of each unit at the start of a word; -1 for a unit that is never merged."""
    later: NDArray[np.integer]


@dataclass(frozen=True)
class Merges:
    """Merge i joins the symbols `pairs[i]` into the symbol `len(alphabet.texts) + i`."""

    pairs: NDArray[np.int64]
    savings: Counts
    """How many tokens fewer the words take after each merge."""

    def spell(self, first: Sequence[str], skip: int = 0) -> list[str]:
        """The pieces `first`, then each merge's piece, without `skip` letters of its right part."""
        pieces = list(first)
        for left, right in zip(*self.pairs.T.tolist(), strict=True):
            pieces.append(pieces[left] + pieces[right][skip:])
        return pieces


def learn_merges(
    units: NDArray[Any],
    offsets: Offsets,
    counts: Counts,
    alphabet: Alphabet,
    wanted: int,
    *,
    min_frequency: int = 1,
    max_length: int | None = None,
    taken: Iterable[bytes] = (),
) -> Merges:
    """Up to `wanted` merges over the words `units[offsets[i]:offsets[i + 1]]`.

    No merge makes a token longer than `max_length`, or one whose text is in `taken`.
    """
    first = len(alphabet.texts) + 1
    wanted = min(wanted, len(units))
    numbers = (np.stack([alphabet.first, alphabet.later]) + 1).astype(np.uint32)
    tokens = _tokens(alphabet, first + wanted, list(taken), max_length)
    floor = max(min_frequency, 1)
    total = int((counts * np.diff(offsets)).sum(dtype=np.float64))
    bar = max(floor, total // (_SYMBOLS_PER_MERGE_AND_COUNT * max(wanted, 1)))
    merger = _Merger(*lay_out(units, offsets, counts, numbers, first + wanted), tokens, first)
    made = slice(first, merger.run(bar, floor))
    keys = np.asarray(tokens.keys)[made]
    return Merges(np.stack([keys >> 32, keys & RIGHT], 1) - 1, np.asarray(tokens.savings)[made])


def _hashes(texts: Sequence[bytes]) -> tuple[Table, Table]:
    """Each text's polynomial hash, and the base raised to its length."""
    table = TextBatch.from_bytes(texts)
    powers = _HASH_BASE ** np.arange(table.lengths.max(initial=0) + 1, dtype=np.uint64)
    behind = np.repeat(table.offsets[1:], table.lengths) - np.arange(1, len(table.data) + 1)
    sums = np.zeros(len(table.data) + 1, np.uint64)
    np.cumsum((table.data + np.uint64(1)) * powers[behind], out=sums[1:])
    hashes = np.diff(sums[table.offsets]).view(np.int64) & HASH_MASK
    return hashes, powers[table.lengths].view(np.int64)


def _tokens(alphabet: Alphabet, size: int, taken: list[bytes], max_length: int | None) -> Tokens:
    columns = np.zeros((5, size), np.int64)
    columns[:3, 1 : len(alphabet.texts) + 1] = [alphabet.lengths, *_hashes(alphabet.texts)]
    return Tokens._make([*columns, np.sort(_hashes(taken)[0]), max_length or 1 << 62])


class _Merger:
    """Holds the arrays that the kernels work on, and renews the index whenever they stop."""

    def __init__(self, symbols: Symbols, weights: Counts, tokens: Tokens, first: int) -> None:
        self._symbols, self._tokens, self._size = symbols, tokens, len(tokens.keys)
        self._first = self._new = first
        self._room = int(_ROOM * len(symbols))
        lists = np.empty(self._room + len(symbols) + 2, np.uint32)
        self._places = Places(weights, np.ones(self._size, np.uint32), lists)
        self._before, self._after = (
            Side(np.zeros(2 * self._size, np.int64), np.zeros(self._size + 1, np.uint32))
            for _ in range(2)
        )

    def run(self, bar: int, floor: int) -> int:
        """Merge no pair rarer than `floor`, and return the number of the next token."""
        (rows, used), guessing = self._listed(bar), True
        while True:
            likely = _PAIRS_PER_MERGE * (self._size - self._new) + 1
            if guessing and likely < len(rows):
                bar = int(np.partition(rows[:, COUNT], -likely)[-likely])
                rows = rows.compress(rows[:, COUNT] >= bar, axis=0)
            if used > self._room:
                rows = rows.take(np.argsort(rows[:, BEGIN]), axis=0)
                used = pair_index.compact(pack(self._places), self._symbols, rows)
            reason, rows, used = self._merge(rows, used, bar)
            if reason == merge_loop.EXHAUSTED and bar > floor:
                bar, guessing = max(floor, bar // _BAR_STEP), False
                rows, used = self._listed(bar)
            elif reason != merge_loop.CROWDED:
                return self._new

    def _listed(self, bar: int) -> tuple[Table, int]:
        """The rows of the pairs that reach the bar, and the places that their lists take."""
        width = self._new if self._new <= _FEW_TOKENS else 0
        tally = np.zeros((width * width or self._new, 2), np.int64)
        sorting = (pack(self._places), tally, self._symbols, width, self._new == self._first)
        neighbours.sort_positions(*sorting, False)
        tally[GAP] = 0
        keys = np.flatnonzero(tally[:, WEIGHT] >= bar)
        counts, sizes = tally[keys].T
        starts = offsets_from(sizes) + (1 if width else 1 + sizes.max(initial=0))
        tally[:] = 0
        tally[keys, WEIGHT], tally[keys, CURSOR] = 1, starts[:-1]
        neighbours.sort_positions(*sorting, True)
        pairs = keys // width << 32 | keys % width if width else keys
        rows = np.stack([pairs, counts, starts[:-1], starts[1:]], axis=1)
        return (rows, int(starts[-1])) if width else self._split(rows, bar)

    def _split(self, tokens: Table, bar: int) -> tuple[Table, int]:
        """From the rows of tokens to those of the pairs that they begin."""
        places, side = pack(self._places), pack(self._after)
        rows = np.empty((self._size + _ROWS_AT_ONCE, ROW), np.int64)
        parts, used = [rows[:0]], 1
        while len(tokens):
            done, found, used = neighbours.list_pairs(
                places, side, self._symbols, tokens, rows, used, bar
            )
            tokens = tokens[done:]
            parts.append(rows[:found].copy())
        return np.concatenate(parts), used

    def _merge(self, rows: Table, used: int, bar: int) -> tuple[int, Table, int]:
        """Index these pairs and merge. Returns why it stopped, the pairs left and places used."""
        # One merge adds at most two pairs for each token; more room makes stops rare.
        most = len(rows) + max(len(rows) // 2, 2 * (self._size + 1))
        pairs = aligned(ROW << (2 * most).bit_length()).reshape(-1, ROW)
        pairs[:] = 0
        index = Index(pairs, np.empty(len(pairs), np.int64), np.array([0, 0, used], np.int64))
        pair_index.store_all(pack(index), rows)
        job = Merging(self._places, index, self._tokens, self._before, self._after, bar, self._room)
        self._new, reason = merge_loop.merge_pairs(pack(job), self._symbols, self._new)
        return reason, pairs.compress(pairs[:, COUNT] >= bar, axis=0), index.sizes[POSITIONS_USED]
