"""The BPE merge loop over a whole vocabulary at once.

Two neighbouring tokens have the key `values[left] * scales[right] + values[right]`, modulo 2^64.
Rule r applies to the key `keys[r]`, has the priority `priorities[r]` and gives `results[r]`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Offsets
from tokwright.engines.fast.jit import inlined, kernel, routine

Tokens = NDArray[np.int32]
Keys = NDArray[np.uint64]

_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_NONE = -1


class Rules(NamedTuple):
    values: Keys
    scales: Keys
    keys: Keys
    priorities: Tokens
    results: Tokens


@inlined
def _slot(key: np.uint64, keys: Keys, table: Tokens) -> int:
    """Where the rule for a key is, or the free slot where it would be."""
    slot = int((key * _SPREAD) >> np.uint64(32)) & (len(table) - 1)
    while table[slot] != _NONE and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@routine
def _rule(left: int, right: int, rules: Rules, table: Tokens) -> int:
    if left == _NONE or right == _NONE:
        return _NONE
    key = rules.values[left] * rules.scales[right] + rules.values[right]
    return int(table[_slot(key, rules.keys, table)])


@routine
def _merge(word: Tokens, pending: Tokens, rules: Rules, table: Tokens) -> int:
    """Merge a word in place and return its new length. `pending[i]` joins tokens i and i + 1."""
    size = len(word)
    for at in range(size - 1):
        pending[at] = _rule(word[at], word[at + 1], rules, table)
    while True:
        best = _NONE
        for at in range(size - 1):
            if pending[at] != _NONE and (
                best == _NONE or rules.priorities[pending[at]] < rules.priorities[pending[best]]
            ):
                best = at
        if best == _NONE:
            return size
        word[best] = rules.results[pending[best]]
        size -= 1
        for at in range(best + 1, size):
            word[at], pending[at] = word[at + 1], pending[at + 1]
        for at in range(max(best - 1, 0), min(best + 1, size - 1)):
            pending[at] = _rule(word[at], word[at + 1], rules, table)


@kernel
def _merge_all(
    words: Tokens, offsets: Offsets, rules: Rules, table: Tokens, pending: Tokens, merged: Tokens
) -> None:
    for rule in range(len(rules.keys)):
        table[_slot(rules.keys[rule], rules.keys, table)] = rule
    for index in range(len(merged)):
        word = words[offsets[index] : offsets[index + 1]]
        if _merge(word, pending, rules, table) == 1:
            merged[index] = word[0]


def merged_tokens(words: Tokens, offsets: Offsets, rules: Rules) -> Tokens:
    """The one token that each word merges into, or -1. A word's tokens may be -1 for unknown."""
    table = np.full(4 << len(rules.keys).bit_length(), _NONE, np.int32)
    pending = np.empty(np.diff(offsets).max(initial=0), np.int32)
    merged = np.full(len(offsets) - 1, _NONE, np.int32)
    _merge_all(words.copy(), offsets, rules, table, pending, merged)
    return merged
