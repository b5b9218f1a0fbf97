"""One automaton that makes every stage's cuts, in one pass and without backtracking.

A backtracking matcher tries one reading of the text after another. The automaton follows all of
them at once, in that order of preference, and keeps a stack of cuts. Reading a character pops the
cuts that no surviving reading makes, and then may push a cut before that character. So for
`\\s*[\\r\\n]+|\\s+`, a newline followed by a space gets a cut, which a second newline takes back.

A reading of one stage carries the readings of the next stage within it, and the innermost
carry the cuts that they make: a bit for each stack entry that is still in doubt.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.patterns.program import END, Program
from tokwright.errors import UnsupportedError

MAX_STATES = 3_000
MAX_DOUBTFUL_CUTS = 8

Readings = int | tuple[tuple[int, "Readings"], ...]
"""Pairs of a step and the next stage's readings, best first; after the last stage, the cuts."""

_GAP = -1
"""The step of a reading that is passing over text which the pattern does not match."""


class Machine(NamedTuple):
    """Tables indexed by state and class. State 0 starts a text; the last class ends it."""

    following: NDArray[np.int64]
    pops: NDArray[np.int64]
    pushes: NDArray[np.int64]


def compile_machine(stages: Sequence[Program], classes: int) -> Machine:
    states: list[Readings] = [_restart(stages, 0)]
    numbers: dict[Readings, int] = {}
    rows = []
    for number, state in enumerate(states):
        depth = max(_cuts(state)).bit_length()
        row = []
        for next_class in range(classes):
            read = _read(stages, state, next_class, 1 << depth)
            # Every reading cuts at the start of the text.
            after, pops, push = _settle(read if number else _changed(read, lambda _: 1), depth)
            if after not in numbers:
                numbers[after] = len(states)
                states.append(after)
            row.append((numbers[after], pops, push))
        row.append((0, *_settle(_finish(stages, state) | 1 << depth, depth)[1:]))
        rows.append(row)
        if len(states) > MAX_STATES or depth > MAX_DOUBTFUL_CUTS:
            raise UnsupportedError("its split pattern looks too far ahead")
    return _minimized(np.array(rows, np.int64))


def _restart(stages: Sequence[Program], cuts: int) -> Readings:
    return ((_GAP, _restart(stages[1:], cuts)),) if stages else cuts


def _finish(stages: Sequence[Program], readings: Readings) -> int:
    """The cuts of the best reading, if the text ends here."""
    if isinstance(readings, int):
        return readings
    ended = (inner for step, inner in readings if step == _GAP or stages[0].moves(step, END))
    return _finish(stages[1:], next(ended))


def _read(stages: Sequence[Program], readings: Readings, next_class: int, cut: int) -> Readings:
    """The readings after one more character. `cut` is the bit for a cut before it."""
    if isinstance(readings, int):
        return readings
    program, later = stages[0], stages[1:]
    survivors: dict[int, Readings] = {}
    for step, inner in _options(stages, readings, next_class, cut):
        if step not in survivors:
            survivors[step] = _read(later, inner, next_class, cut)
            if step != _GAP and program.is_sure(step):
                break
    return tuple(survivors.items())


def _options(
    stages: Sequence[Program], readings: tuple[tuple[int, Readings], ...], next_class: int, cut: int
) -> Iterator[tuple[int, Readings]]:
    program, later = stages[0], stages[1:]
    for step, inner in readings:
        for move in (None,) if step == _GAP else program.moves(step, next_class):
            if move is not None:
                yield move, inner
                continue
            # This reading can stop here, so the ones that rank below it can never win.
            fresh = _restart(later, _finish(later, inner) | cut)
            for first in program.moves(program.start, next_class):
                if first is not None:
                    yield first, fresh
            yield _GAP, inner if step == _GAP else fresh
            return


def _cuts(readings: Readings) -> list[int]:
    if isinstance(readings, int):
        return [readings]
    return [cuts for _, inner in readings for cuts in _cuts(inner)]


def _changed(readings: Readings, change: Callable[[int], int]) -> Readings:
    if isinstance(readings, int):
        return change(readings)
    return tuple((step, _changed(inner, change)) for step, inner in readings)


def _settle(readings: Readings, depth: int) -> tuple[Readings, int, bool]:
    """Pop the cuts that no reading makes, push the new one if any does, and forget sure ones."""
    in_some, in_all = 0, -1
    for cuts in _cuts(readings):
        in_some, in_all = in_some | cuts, in_all & cuts
    old = (1 << depth) - 1
    kept = (in_some & old).bit_length()
    if in_some & old != (1 << kept) - 1:
        raise UnsupportedError("its split pattern takes back cuts out of order")

    def restacked(cuts: int) -> int:
        return cuts & old | cuts >> depth << kept

    sure = (~restacked(in_all) & restacked(in_all) + 1).bit_length() - 1
    return _changed(readings, lambda cuts: restacked(cuts) >> sure), depth - kept, in_some > old


def _minimized(table: NDArray[np.int64]) -> Machine:
    """Join the states that act alike on every text."""
    following, actions = table[..., 0], table[..., 1:].reshape(len(table), -1)
    groups = np.zeros(len(table), np.int64)
    while True:
        numbers: dict[bytes, int] = {}
        rows = np.hstack([groups[:, None], actions, groups[following]])
        refined = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
        if (refined == groups).all():
            chosen = table[np.unique(groups, return_index=True)[1]]
            return Machine(groups[chosen[..., 0]], chosen[..., 1], chosen[..., 2])
        groups = refined
