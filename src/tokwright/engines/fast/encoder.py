"""A Spec run by our own kernels."""

import numpy as np

from tokwright.batch import Counts, Ids, Ragged, TextBatch
from tokwright.engines.fast.kernels.layout import COUNT, ENCODE
from tokwright.engines.fast.plan import Plan
from tokwright.spec import Spec


class FastEncoder:
    """Gives the reference's ids with special tokens parsed, and without the template."""

    def __init__(self, spec: Spec) -> None:
        self._plan = Plan(spec)

    def encode(self, batch: TextBatch) -> Ragged:
        workspace = self._plan.borrow()
        workspace.run(batch.data, batch.offsets, ENCODE)
        offsets = np.concatenate(([0], workspace.ends[: len(batch)]))
        ids = workspace.take_ids(offsets[-1])
        self._plan.give_back(workspace)
        return Ragged(ids, offsets)

    def encode_one(self, text: bytes) -> Ids:
        workspace = self._plan.borrow()
        workspace.one_text[1] = len(text)
        workspace.run(np.frombuffer(text, np.uint8), workspace.one_text, ENCODE)
        ids = workspace.take_ids(workspace.ends[0])
        self._plan.give_back(workspace)
        return ids

    def count(self, batch: TextBatch) -> Counts:
        workspace = self._plan.borrow()
        workspace.run(batch.data, batch.offsets, COUNT)
        ends = workspace.ends[: len(batch)]
        counts = ends.copy()
        counts[1:] -= ends[:-1]
        self._plan.give_back(workspace)
        return counts
