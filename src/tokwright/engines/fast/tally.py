"""Counting distinct words with the kernels that encode."""

from contextlib import suppress
from functools import partial

import numpy as np

from tokwright.batch import Counts, TextBatch, offsets_from
from tokwright.engines.fast.kernels.layout import (
    COUNT,
    DOCUMENT,
    NOTE,
    POSITION,
    RESULT,
    SLOT,
    STORED,
)
from tokwright.engines.fast.plan import Plan
from tokwright.engines.fast.workspace import Workspace
from tokwright.errors import UnsupportedError
from tokwright.spec import Spec


class Tally:
    """Each thread counts in a table of its own, so a word can come out more than once."""

    def __init__(self, spec: Spec) -> None:
        self._plan = Plan(spec, tally=True)
        self._used: set[Workspace] = set()
        self._parts: list[tuple[TextBatch, Counts]] = []

    def add(self, batch: TextBatch) -> int:
        """Returns how many of the texts were counted. The reference must count the rest."""
        workspace = self._plan.borrow()
        self._used.add(workspace)
        workspace.on_full = partial(self._empty, workspace)
        with suppress(UnsupportedError):
            workspace.run(batch.data, batch.offsets, COUNT)
        done, workspace.on_full = int(workspace.state[DOCUMENT]), None
        if workspace.oversized:
            self._empty(workspace)
        self._plan.give_back(workspace)
        return done

    def drain(self) -> list[tuple[TextBatch, Counts]]:
        while self._used:
            self._empty(self._used.pop())
        parts, self._parts = self._parts, []
        return parts

    def _empty(self, workspace: Workspace) -> None:
        slots = workspace.slots.reshape(-1, SLOT)
        used = np.flatnonzero(slots[:, RESULT] & POSITION)
        used = used[np.argsort(slots[used, RESULT])]
        lengths = slots[used, RESULT] & POSITION
        # Words are stored back to back, each padded to four bytes.
        stored = workspace.stored[: workspace.state[STORED]].view(np.uint8)
        padding, is_text = -lengths & 3, np.ones(len(stored), np.bool_)
        ends = np.cumsum(lengths + padding)
        for back in (1, 2, 3):
            is_text[ends[padding >= back] - back] = False
        self._parts.append((TextBatch(stored[is_text], offsets_from(lengths)), slots[used, NOTE]))
        workspace.forget()
