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
from tokwright.training import merge_loop, pair_index
from tokwright.training.layout import lay_out
from tokwright.training.merge_loop import Side, Tokens
from tokwright.training.pair_index import (
    BEGIN,
    COUNT,
    END,
    KEY,
    POSITIONS_USED,
    Index,
    Table,
    Words,
)

_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)
_BAR_STEP = 4
_SYMBOLS_PER_MERGE_AND_COUNT = 160
"""On real text, the last of m merges over n symbols has a count well above n / (160 m)."""
_ROOM = 1.5
"""The lists are closed up when they take this many places for each symbol."""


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
    wanted = min(wanted, len(units))
    first = new = len(alphabet.texts) + 1
    numbers = (np.stack([alphabet.first, alphabet.later]) + 1).astype(np.uint32)
    words = lay_out(units, offsets, counts, numbers, first + wanted)
    tokens = _tokens(alphabet, first + wanted, list(taken), max_length)
    sides = [
        Side(np.zeros((first + wanted, 2), np.int64), np.zeros(first + wanted + 1, np.uint32))
        for _ in range(2)
    ]
    positions = np.empty(int((_ROOM + 1) * len(words.symbols)) + 2, np.uint32)
    floor = max(min_frequency, 1)
    total = int(counts.astype(np.float64) @ np.diff(offsets))
    bar = max(floor, total // (_SYMBOLS_PER_MERGE_AND_COUNT * max(wanted, 1)))
    room = int(_ROOM * len(words.symbols))
    index = _build_index(words, positions, bar, new)
    while True:
        new, reason = merge_loop.merge_pairs(words, index, tokens, *sides, new, bar, room)
        if reason == merge_loop.CROWDED:
            index = _tidied(words, index, bar, new, room)
        elif reason == merge_loop.EXHAUSTED and bar > floor:
            bar = max(floor, bar // _BAR_STEP)
            index = _build_index(words, positions, bar, new)
        else:
            break
    keys, savings = tokens.merges[first:new].T
    return Merges(np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1) - 1, savings)


def _hashes(texts: Sequence[bytes]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each text's polynomial hash, and the base raised to its length, modulo 2 ** 64."""
    table = TextBatch.from_bytes(texts)
    powers = _HASH_BASE ** np.arange(table.lengths.max(initial=0) + 1, dtype=np.uint64)
    behind = np.repeat(table.offsets[1:], table.lengths) - np.arange(1, len(table.data) + 1)
    sums = np.zeros(len(table.data) + 1, np.uint64)
    np.cumsum((table.data + np.uint64(1)) * powers[behind], out=sums[1:])
    return np.diff(sums[table.offsets]).view(np.int64), powers[table.lengths].view(np.int64)


def _tokens(alphabet: Alphabet, size: int, taken: list[bytes], max_length: int | None) -> Tokens:
    traits = np.zeros((size, 3), np.int64)
    traits[1 : len(alphabet.texts) + 1] = np.stack([alphabet.lengths, *_hashes(alphabet.texts)], 1)
    return Tokens(
        traits, np.zeros((size, 2), np.int64), np.sort(_hashes(taken)[0]), max_length or 1 << 62
    )


def _index_of(rows: Table, positions: NDArray[np.uint32], used: int, spare: int) -> Index:
    """An index of these pairs, with room for `spare` more."""
    size = 1 << (2 * (len(rows) + spare)).bit_length()
    sizes = np.array([0, 0, used], np.int64)
    index = Index(
        np.zeros((size, 4), np.int64), positions, np.empty((size // 2, 2), np.int64), sizes
    )
    pair_index.store_all(index, rows)
    return index


def _spare(rows: Table, tokens: int) -> int:
    """One merge adds at most two pairs for each token; more room makes tidying rare."""
    return len(rows) + 2 * (tokens + 1) + (1 << 15)


def _build_index(words: Words, positions: NDArray[np.uint32], bar: int, tokens: int) -> Index:
    fresh = bool(words.spans[:tokens].max() == 1)
    rows, position = np.zeros((0, 4), np.int64), 0
    while position < len(words.symbols) - 1:
        index = _index_of(rows, positions, 0, _spare(rows, tokens))
        position = pair_index.count_pairs(words, index, position, fresh)
        rows = index.pairs.compress(index.pairs[:, KEY] != 0, axis=0)
    within_words = (rows[:, KEY] >> 32 != pair_index.GAP) & (rows[:, KEY] << 32 != pair_index.GAP)
    rows = rows[within_words & (rows[:, COUNT] >= bar)]
    begins = offsets_from(rows[:, END]) + 1
    rows[:, BEGIN] = rows[:, END] = begins[:-1]
    index = _index_of(rows, positions, begins[-1], _spare(rows, 3 * len(words.spans)))
    pair_index.list_positions(words, index, fresh)
    return index


def _tidied(words: Words, index: Index, bar: int, tokens: int, room: int) -> Index:
    """The index without the pairs that have fallen below the bar, and with room to go on."""
    rows = index.pairs.compress(index.pairs[:, COUNT] >= bar, axis=0)
    used = index.sizes[POSITIONS_USED]
    if used > room:
        rows = rows.take(np.argsort(rows[:, BEGIN]), axis=0)
        used = pair_index.compact(words, index.positions, rows)
    return _index_of(rows, index.positions, used, _spare(rows, tokens))
