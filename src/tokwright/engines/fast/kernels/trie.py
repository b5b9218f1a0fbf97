"""A vocabulary as a trie of characters in a pair table.

The node at which an entry ends is its id. The root and the other nodes come after the ids.
Most steps miss the cache, so the models take many walks at once, a step of each in turn.
"""

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.jit import inlined, kernel
from tokwright.engines.fast.kernels.layout import FIRST, LAST, Work
from tokwright.engines.fast.kernels.pairs import BITS, NONE, insert, key_of, look_up
from tokwright.engines.fast.kernels.utf8 import decode
from tokwright.engines.fast.views import View, view_of

END_OF_WORD = NONE - 1
"""A character that no node has an edge for."""


@kernel
def grow_trie(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    ids: NDArray[np.int32],
    root: int,
    edges: NDArray[np.int64],
) -> int:
    """Add distinct words, shortest first, from padded data. Returns the last node."""
    text, table, newest = view_of(data), view_of(edges), root
    for word in range(len(ids)):
        node, at = root, offsets[word]
        while at < offsets[word + 1] and newest < NONE:
            point, size = decode(text, at)
            at += size
            child = look_up(table, node, point)
            if child == NONE:
                newest += at < offsets[word + 1]
                child = newest if at < offsets[word + 1] else ids[word]
                insert(table, key_of(node, point) << BITS | child)
            node = child
    return newest


@inlined
def spell(work: Work, lane: int, text: View, at: int, end: int) -> None:
    """Put a word's characters in `work.symbols`, and their places in the text in `work.ranks`.

    They follow the last lane's, from `FIRST` to an `END_OF_WORD` at `LAST`.
    """
    to = work.lanes[FIRST + lane] = work.lanes[LAST + lane - 1] + 1 if lane else 0
    while at < end:
        work.symbols[to], size = decode(text, at)
        work.ranks[to] = at
        at += size
        to += 1
    work.symbols[to], work.ranks[to], work.lanes[LAST + lane] = END_OF_WORD, end, to
