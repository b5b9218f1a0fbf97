"""From stages of patterns to the tables that the scanning kernel steps through."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.patterns.characters import UNICODE_SIZE, library_version, members
from tokwright.engines.patterns.machine import Machine, compile_machine
from tokwright.engines.patterns.program import Program, characters
from tokwright.engines.patterns.syntax import Character, Dialect, Node
from tokwright.engines.stored_tables import Arrays, stored_tables
from tokwright.errors import UnsupportedError
from tokwright.spec import SPACE_MARK

PASSED_OVER, FIRST_CLASS = 0x80, 0xC0
"""Outside ASCII the tables read a character as `FIRST_CLASS` plus its class, and then pass over
its other bytes."""

MAX_CLASSES = 63
MAX_STEPS = 4_000_000
MAX_SETS = 100
_TABLE_SIZE = 0x200000


@dataclass(frozen=True)
class Stage:
    """Each match of the pattern becomes a piece, and so does each gap between matches."""

    pattern: Node
    drops_gaps: bool = False
    """The reference drops the gaps instead, which is the same only if there can be none."""


def _pattern_tables(stages: Sequence[Stage], dialect: Dialect, marks_spaces: bool) -> Arrays:
    """If `marks_spaces`, the text has a space wherever the reference has `▁`."""

    def make() -> Arrays:
        sets = list(dict.fromkeys(found for stage in stages for found in characters(stage.pattern)))
        classes, held = _partition(sets, dialect)
        count = int(classes.max()) + 1
        programs = [Program(stage.pattern, held, count) for stage in stages]
        for stage, program in zip(stages, programs, strict=True):
            if stage.drops_gaps and program.can_leave_gaps():
                raise UnsupportedError("its split pattern drops the text that it does not match")
        if marks_spaces:
            classes[ord(" ")] = classes[ord(SPACE_MARK)]
        return _tables(compile_machine(programs, count), classes)

    return stored_tables(make, repr((stages, marks_spaces)), library_version(dialect))


def staged_tables(stages: Sequence[Stage], dialect: Dialect, marks_spaces: bool) -> list[Arrays]:
    """One scanner for all the stages or, where their doubts pile up, several that run in turn."""
    for count in range(len(stages), 1, -1):
        with suppress(UnsupportedError):
            first = _pattern_tables(stages[:count], dialect, marks_spaces)
            break
    else:
        count, first = 1, _pattern_tables(stages[:1], dialect, marks_spaces)
    later = stages[count:]
    return [first, *(staged_tables(later, dialect, marks_spaces) if later else ())]


def neighbour_tables(ascii_classes: NDArray[np.uint8], joined: NDArray[np.bool_]) -> Arrays:
    """Cut between characters whose classes are not `joined`. All but ASCII are of class 0."""
    count = len(joined)
    pushes = np.ones((count + 1, count + 1), np.int64)
    pushes[1:, :count] = ~joined
    following = np.broadcast_to(np.r_[1 : count + 1, 0], pushes.shape)
    classes = np.zeros(UNICODE_SIZE, np.uint8)
    classes[:128] = ascii_classes
    return _tables(Machine(following, np.zeros_like(pushes), pushes), classes)


def _partition(
    sets: Sequence[Character], dialect: Dialect
) -> tuple[NDArray[np.uint8], dict[Character, frozenset[int]]]:
    """The coarsest classes that no set divides, and the classes that make up each set."""
    if len(sets) > MAX_SETS:
        raise UnsupportedError(f"its split pattern has over {MAX_SETS} sets of characters")
    classes = np.zeros(UNICODE_SIZE, np.uint8)
    held: list[set[Character]] = [set()]
    for character in sets:
        divided = classes * 2 + members(character, dialect)
        divided[0xD800:0xE000] = divided[0xE000]
        present = np.bincount(divided) > 0
        held = [
            held[part // 2] | {character} if part % 2 else held[part // 2]
            for part in np.flatnonzero(present)
        ]
        if len(held) > MAX_CLASSES:
            raise UnsupportedError(f"its split pattern tells over {MAX_CLASSES} classes apart")
        classes = (np.cumsum(present) - 1).astype(np.uint8)[divided]
    return classes, {
        character: frozenset(number for number, of in enumerate(held) if character in of)
        for character in sets
    }


def _tables(machine: Machine, classes: NDArray[np.uint8]) -> Arrays:
    """Markers, the code points above Unicode, are of the class that ends a text."""
    states, count = machine.following.shape
    if states * (count + 1) ** 2 > MAX_STEPS:
        raise UnsupportedError("its split pattern has too many states")
    # One more class, for the bytes that are passed over, changes nothing.
    following = np.vstack([machine.following.T, np.arange(states)])
    pops, pushes = (np.pad(table.T, ((0, 1), (0, 0))) for table in machine[1:])
    every = np.full(_TABLE_SIZE, count - 1, np.uint8)
    every[:UNICODE_SIZE] = classes
    of_byte = np.full(256, count)
    of_byte[:PASSED_OVER], of_byte[FIRST_CLASS:][:count] = classes[:PASSED_OVER], range(count)

    # Two steps as one, indexed by the second class, the first class and the state.
    second = (np.arange(count + 1)[:, None, None], following)
    kept = pushes * (pops[second] == 0)
    pair_pops = pops + pops[second] - (pushes - kept)
    steps = (kept + pushes[second]) << 48 | (1 - kept) << 40 | pair_pops << 32 | following[second]
    restarts = ((following[second] == following[:, :1, None]) & (pushes[second] == 1)).all(axis=2)
    restarts &= pushes[:, :1] == 1
    rows = (of_byte[:, None] * (count + 1) + of_byte) * (states + 1)
    return {
        "classes": every,
        "states": np.array(states),
        "rows": rows.astype(np.uint32).ravel(),
        "steps": np.dstack([steps, restarts]).ravel(),
    }
