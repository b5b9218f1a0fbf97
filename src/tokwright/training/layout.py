"""Laying a table of words out as the one array of symbols that the merge loop works on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts, Offsets, offsets_from
from tokwright.engines.fast.jit import kernel
from tokwright.errors import TokwrightError
from tokwright.training.fingerprints import read_only
from tokwright.training.pair_index import BLOCK_BITS, Words

MAX_POSITIONS = (1 << 32) - 1


@kernel
def _copy_words(
    units: NDArray[Any],
    offsets: Offsets,
    classes: Counts,
    cursors: Offsets,
    numbers: NDArray[np.uint32],
    symbols: NDArray[Any],
) -> None:
    for word in range(len(classes)):
        begin, end = offsets[word], offsets[word + 1]
        to = cursors[classes[word]] - begin
        for at in range(begin, end):
            symbols[np.uint64(to + at)] = numbers[1, units[np.uint64(at)]]
        if begin < end:
            symbols[to + begin] = numbers[0, units[begin]]
        cursors[classes[word]] = to + end + 1


def lay_out(
    units: NDArray[Any], offsets: Offsets, counts: Counts, numbers: NDArray[np.uint32], tokens: int
) -> Words:
    """Group words by count, so that a position tells its word's count with no table of words.

    `numbers[0, unit]` is a unit's symbol at the start of a word, and `numbers[1, unit]` further
    in. `tokens` is how many symbols there can come to be.
    """
    weights = np.unique_counts(counts).values
    classes = np.searchsorted(weights, counts)
    sizes = np.bincount(classes, np.diff(offsets) + 1).astype(np.int64)
    blocks = (sizes >> BLOCK_BITS) + 1
    starts = offsets_from(blocks) << BLOCK_BITS
    if starts[-1] >= MAX_POSITIONS:
        raise TokwrightError("The distinct words exceed 4 GB. Give a smaller --memory.")
    symbols = np.zeros(starts[-1] + 1, np.uint16 if tokens <= 1 << 16 else np.uint32)
    _copy_words(read_only(units), read_only(offsets), classes, starts + 1, numbers, symbols)
    return Words(symbols, np.repeat(weights, blocks), np.ones(tokens, np.uint32))
