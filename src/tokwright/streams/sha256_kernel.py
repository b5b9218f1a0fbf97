"""SHA-256 of many short strings at once, where a call into hashlib costs more than the hashing.

Each lane works through a string of its own. The state is rows of `_LANES` words, so that every step
of FIPS 180-4 is a loop over lanes, which LLVM turns into vector instructions.
"""

import numpy as np

from tokwright.batch import Bytes, Ids, Offsets
from tokwright.engines.fast.intrinsics import load_32_big
from tokwright.engines.fast.jit import inlined, kernel, routine

_LANES = 32
_BLOCK = 64
_ROUNDS = 64
_PRIMES = np.array([n for n in range(2, 312) if all(n % d for d in range(2, n))])
_ROUND_CONSTANTS = (np.cbrt(_PRIMES) % 1 * 2**32).astype(np.uint32)
_INITIAL = (np.sqrt(_PRIMES[:8]) % 1 * 2**32).astype(np.uint32)

# First rows. A round makes only a new `a` and `e`: `b`, `c`, `d`, `f`, `g`, `h` are earlier ones.
_SCHEDULE = 0
_A = _SCHEDULE + _ROUNDS
_E = _A + 4 + _ROUNDS
_HASH = _E + 4 + _ROUNDS
_ROWS = _HASH + 8
_HOMES = np.array([_A + 3, _A + 2, _A + 1, _A, _E + 3, _E + 2, _E + 1, _E])
"""The rows of `a` to `h` before the first round."""

word = np.uint32


@inlined
def _at(row: int, lane: int) -> np.uint64:
    return np.uint64(row * _LANES + lane)


@inlined
def _turned(value: word, places: int) -> word:
    return word(value >> word(places) | value << word(32 - places))


@routine
def _compress(state: Ids) -> None:
    """Add the block in each lane's schedule to its hash."""
    for row in range(_SCHEDULE + 16, _SCHEDULE + _ROUNDS):
        for lane in range(_LANES):
            far, near = state[_at(row - 15, lane)], state[_at(row - 2, lane)]
            low = _turned(far, 7) ^ _turned(far, 18) ^ far >> word(3)
            high = _turned(near, 17) ^ _turned(near, 19) ^ near >> word(10)
            earlier = state[_at(row - 16, lane)] + state[_at(row - 7, lane)]
            state[_at(row, lane)] = earlier + low + high
    for index in range(8):
        home = _HOMES[index]
        for lane in range(_LANES):
            state[_at(home, lane)] = state[_at(_HASH + index, lane)]
    for turn in range(_ROUNDS):
        for lane in range(_LANES):
            at_a, at_e = _A + turn, _E + turn
            d, c = state[_at(at_a, lane)], state[_at(at_a + 1, lane)]
            b, a = state[_at(at_a + 2, lane)], state[_at(at_a + 3, lane)]
            h, g = state[_at(at_e, lane)], state[_at(at_e + 1, lane)]
            f, e = state[_at(at_e + 2, lane)], state[_at(at_e + 3, lane)]
            first = (_turned(e, 6) ^ _turned(e, 11) ^ _turned(e, 25)) + (g ^ e & (f ^ g))
            first += h + _ROUND_CONSTANTS[turn] + state[_at(_SCHEDULE + turn, lane)]
            second = (_turned(a, 2) ^ _turned(a, 13) ^ _turned(a, 22)) + (a & b | c & (a | b))
            state[_at(at_a + 4, lane)], state[_at(at_e + 4, lane)] = first + second, d + first
    for index in range(8):
        home = _HOMES[index] + _ROUNDS
        for lane in range(_LANES):
            state[_at(_HASH + index, lane)] += state[_at(home, lane)]


@inlined
def _load(state: Ids, lane: int, data: Bytes, at: int, left: int, size: int) -> None:
    """The next block of a padded string, of which `left` bytes remain: under 0 past its end."""
    whole = min(max(left, 0) >> 2, 16)
    for index in range(whole):
        state[_at(_SCHEDULE + index, lane)] = load_32_big(data, at + 4 * index)
    for index in range(whole, 16):
        state[_at(_SCHEDULE + index, lane)] = 0
    if 0 <= left < _BLOCK:
        tail = 0x80 << 24 - 8 * (left & 3)
        for index in range(left & 3):
            tail |= int(np.int64(data[at + 4 * whole + index])) << 24 - 8 * index
        state[_at(_SCHEDULE + whole, lane)] = tail
    if left < _BLOCK - 8:
        state[_at(_SCHEDULE + 14, lane)] = size >> 29
        state[_at(_SCHEDULE + 15, lane)] = size << 3


@kernel
def hash_words(data: Bytes, offsets: Offsets) -> Ids:
    """The eight words of each string's hash, back to back."""
    count = len(offsets) - 1
    out, state = np.empty(8 * count, np.uint32), np.zeros(_ROWS * _LANES, np.uint32)
    items, places = np.full(_LANES, -1), np.zeros(_LANES, np.int64)
    started = finished = 0
    while finished < count:
        for lane in range(_LANES):
            if items[lane] < 0 and started < count:
                items[lane], places[lane] = started, offsets[started]
                started += 1
                for index in range(8):
                    state[_at(_HASH + index, lane)] = _INITIAL[index]
            if items[lane] >= 0:
                start, end = offsets[items[lane]], offsets[items[lane] + 1]
                _load(state, lane, data, places[lane], end - places[lane], end - start)
                places[lane] += _BLOCK
        _compress(state)
        for lane in range(_LANES):
            if items[lane] >= 0 and places[lane] > offsets[items[lane] + 1] + 8:
                for index in range(8):
                    out[np.uint64(8 * items[lane] + index)] = state[_at(_HASH + index, lane)]
                items[lane] = -1
                finished += 1
    return out
