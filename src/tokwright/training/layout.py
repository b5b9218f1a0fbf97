"""Laying a table of words out as the one array of symbols that the merge loop works on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts, Offsets, offsets_from
from tokwright.engines.fast.jit import kernel
from tokwright.engines.fast.views import view_of
from tokwright.errors import TokwrightError
from tokwright.training.pair_index import BLOCK_BITS, Symbols

MAX_POSITIONS = (1 << 32) - 1


@kernel
def _copy_words(
    units: NDArray[Any],
    offsets: Offsets,
    classes: Counts,
    cursors: Offsets,
    numbers: NDArray[np.uint32],
    array: Symbols,
) -> None:
    text, symbols, later = view_of(units), view_of(array), view_of(numbers[1])
    for word in range(len(classes)):
        begin, end = offsets[word], offsets[word + 1]
        to = cursors[classes[word]] - begin
        for at in range(begin, end):
            symbols[to + at] = later[text[at]]
        if begin < end:
            symbols[to + begin] = numbers[0, text[begin]]
        cursors[classes[word]] = to + end + 1


def lay_out(
    units: NDArray[Any], offsets: Offsets, counts: Counts, numbers: NDArray[np.uint32], tokens: int
) -> tuple[Symbols, Counts]:
    """Group words by count, so that a position's block tells its word's count. Returns both.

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
    _copy_words(units, offsets, classes, starts + 1, numbers, symbols)
    return symbols, np.repeat(weights, blocks)
