"""A 64-bit number for each text, from which every seeded choice is made.

A choice that depends only on a text and the seed is the same on any number of threads or
machines, wherever the batches were cut.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Offsets, TextBatch
from tokwright.engines.fast.intrinsics import load_64
from tokwright.engines.fast.jit import inlined, kernel

Fingerprints = NDArray[np.uint64]
Draws = NDArray[np.float64]

_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@inlined
def _stir(state: np.uint64) -> np.uint64:
    state *= _MIXERS[0]
    return state ^ state >> np.uint64(29)


@kernel
def _fingerprint(data: Bytes, offsets: Offsets, found: Fingerprints) -> None:
    for text in range(len(found)):
        at, end = offsets[text], offsets[text + 1]
        state = _stir(np.uint64(end - at + 1))
        while at + 8 <= end:
            state = _stir(state ^ np.uint64(load_64(data, at)))
            at += 8
        rest = np.uint64(0)
        for place in range(at, end):
            rest = rest << np.uint64(8) | data[place]
        found[text] = _stir(state ^ rest)


def fingerprints(texts: TextBatch) -> Fingerprints:
    found = np.empty(len(texts), np.uint64)
    _fingerprint(read_only(texts.data), read_only(texts.offsets), found)
    return found


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Numba would compile a kernel twice: for arrays that can be written, and for others."""
    view = array.view()
    view.flags.writeable = False
    return view


def draws(keys: Fingerprints, seed: int, purpose: str) -> Draws:
    """An even draw from [0, 1) for each key, independent of those for other purposes."""
    salt = hashlib.sha256(f"{seed} {purpose}".encode()).digest()[:8]
    mixed = keys ^ np.uint64(int.from_bytes(salt, "little"))
    for mixer in _MIXERS:
        mixed = (mixed ^ mixed >> np.uint64(30)) * mixer
    return (mixed >> np.uint64(11)) / float(1 << 53)
