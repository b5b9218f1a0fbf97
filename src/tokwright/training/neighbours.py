"""Kernels that sort a list of positions by the token beside each, to list the pairs they form.

The tallies are small dense arrays, so the hash table of pairs is touched once for each kind of
neighbour and not once for each occurrence.
"""

from typing import NamedTuple

from tokwright.engines.fast.jit import inlined, kernel
from tokwright.engines.fast.views import I64, U32, View, unpacker, view_of
from tokwright.training.pair_index import (
    BEGIN,
    BLOCK_BITS,
    COUNT,
    END,
    GAP,
    KEY,
    ROW,
    Places,
    Symbols,
    Table,
    position_at,
)

WEIGHT, CURSOR = range(2)


class Side(NamedTuple):
    """The neighbours on one side of some positions."""

    tally: I64
    """Two items for each token: its sum of word counts and its occurrences.

    Once lists are handed out, they are the step through the token's list and the place in it.
    """
    seen: U32
    """The tokens that have a tally."""


_unpack_places, _unpack_side = unpacker(Places), unpacker(Side)


@inlined
def note(side: Side, kinds: int, token: int, weight: int) -> int:
    """Tally a neighbour, and return how many kinds there now are."""
    side.seen[kinds] = token
    kinds += side.tally[2 * token + CURSOR] == 0
    side.tally[2 * token + WEIGHT] += weight
    side.tally[2 * token + CURSOR] += 1
    return kinds


@inlined
def hand_out(side: Side, token: int, begin: int, bar: int) -> int:
    """Give a neighbour a list from `begin` on if it reaches the bar, and return the list's end."""
    listed = (side.tally[2 * token + WEIGHT] >= bar) & (token != GAP)
    end = begin + side.tally[2 * token + CURSOR] * listed
    side.tally[2 * token + WEIGHT], side.tally[2 * token + CURSOR] = listed, begin * listed
    return end


@inlined
def append(lists: View, tally: View, token: int, position: int) -> None:
    """A neighbour with no list has a step of zero, and writes to the spare place."""
    cursor = tally[2 * token + CURSOR]
    tally[2 * token + CURSOR] = cursor + tally[2 * token + WEIGHT]
    lists[cursor] = position


@inlined
def clear(side: Side, kinds: int) -> None:
    for at in range(kinds):
        side.tally[2 * side.seen[at] + WEIGHT] = side.tally[2 * side.seen[at] + CURSOR] = 0


@kernel
def sort_positions(
    packed: Table, table: Table, array: Symbols, width: int, fresh: bool, listing: bool
) -> None:
    """Tally every pair in `table` or, once lists are handed out, list it.

    It goes under `left * width + right` or, with a width of 0, under its left token. Before any
    merge, the words are `fresh`, and the next token's position need not wait for a read.
    """
    places, tally, symbols = _unpack_places(packed, 0), view_of(table), view_of(array)
    position = 0
    while position < len(symbols) - 1:
        left = symbols[position]
        following = position + (1 if fresh else places.spans[left])
        right = symbols[following]
        key = (left * width + right if width else left) * ((left != GAP) & (right != GAP))
        if listing:
            append(places.lists, tally, key, position)
        else:
            tally[2 * key + WEIGHT] += places.weights[position >> BLOCK_BITS]
            tally[2 * key + CURSOR] += 1
        position = following


@kernel
def list_pairs(
    packed: Table, packed_side: Table, array: Symbols, tokens: Table, table: Table, used: int,
    bar: int,
) -> tuple[int, int, int]:  # fmt: skip
    """Split the lists in the rows of `tokens` into those of the pairs that reach the bar.

    Their rows go to `table`, while it has room. Returns the numbers of tokens done, of rows and
    of places used. The tokens' lists must lie far enough on not to be overtaken by the new ones.
    """
    places, after = _unpack_places(packed, 0), _unpack_side(packed_side, 0)
    symbols, rows = view_of(array), view_of(table)
    done = row = 0
    while done < len(tokens) and row + ROW * len(places.spans) <= len(rows):
        left, begin, end = tokens[done, KEY], tokens[done, BEGIN], tokens[done, END]
        span, kinds = places.spans[left], 0
        for at in range(begin, end):
            position = position_at(places, symbols, at, end)
            weight = places.weights[position >> BLOCK_BITS]
            kinds = note(after, kinds, symbols[position + span], weight)
        for at in range(kinds):
            right = after.seen[at]
            rows[row + KEY], rows[row + COUNT] = left << 32 | right, after.tally[2 * right + WEIGHT]
            rows[row + BEGIN] = used
            rows[row + END] = used = hand_out(after, right, used, bar)
            row += ROW * (used > rows[row + BEGIN])
        for at in range(begin, end):
            position = position_at(places, symbols, at, end)
            append(places.lists, after.tally, symbols[position + span], position)
        clear(after, kinds)
        done += 1
    return done, row // ROW, used
