"""Counting distinct words with the kernels that encode."""

from contextlib import suppress
from functools import partial

from tokwright.batch import Counts, TextBatch, stretches
from tokwright.engines.fast.kernels.layout import COUNT, DOCUMENT, POSITION, RESULT, SLOT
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
        results, counts = slots[slots[:, RESULT] & POSITION > 0, RESULT:].T
        positions, offsets = stretches(4 * (results >> 32), results & POSITION)
        self._parts.append((TextBatch(workspace.stored.view("u1")[positions], offsets), counts))
        workspace.forget()
