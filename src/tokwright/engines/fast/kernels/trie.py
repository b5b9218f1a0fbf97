"""A vocabulary as a trie of characters in a pair table, and WordPiece's walk through it.

The node at which word i ends is i itself. The root and the other nodes come after the words.
"""

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.jit import kernel, routine
from tokwright.engines.fast.kernels.layout import STORED, Model, Work
from tokwright.engines.fast.kernels.pairs import BITS, EMPTY, NONE, insert, look_up
from tokwright.engines.fast.kernels.utf8 import decode
from tokwright.engines.fast.kernels.word_table import keep
from tokwright.engines.fast.views import View, view_of

TOO_FULL, TOO_MANY_NODES = -1, -2


@kernel
def grow_trie(data: NDArray[np.uint8], offsets: NDArray[np.int64], edges: NDArray[np.int64]) -> int:
    """Add distinct words, shortest first, from padded data. Returns the last node, or an error."""
    text, table = view_of(data), view_of(edges)
    root = newest = len(offsets) - 1
    for word in range(root):
        node, at = root, offsets[word]
        while at < offsets[word + 1]:
            point, size = decode(text, at)
            at += size
            child = look_up(table, node, point)
            if child == NONE:
                newest += at < offsets[word + 1]
                child = newest if at < offsets[word + 1] else word
                if newest == NONE:
                    return TOO_MANY_NODES
                if insert(table, (node << BITS | point) << BITS | child) != EMPTY:
                    return TOO_FULL
            node = child
    return newest


@routine
def longest_matches(model: Model, work: Work, text: View, at: int, end: int, place: int) -> None:
    """WordPiece. A word that is too long, or that has a part with no match, is one unknown."""
    start = to = work.state[STORED]
    root = node = len(model.results)
    characters = 0
    if end - at > model.longest_word:
        for byte in range(at, end):
            characters += text[byte] >> 6 != 2
    while at < end:
        ahead, found = at, NONE
        while ahead < end and node != NONE:
            point, size = decode(text, ahead)
            node = look_up(model.pairs, node, point)
            ahead += size
            if node < root:
                found, at = node, ahead
        if found == NONE or characters > model.longest_word:
            work.stored[start], to = model.unknown, start + 1
            break
        work.stored[to] = model.results[found]
        node, to = model.continuation, to + 1
    keep(work, place, to, 0)
