"""A corpus as a table of distinct words, which is what trainers start from."""

from collections import Counter
from threading import Lock

import numpy as np

from tokwright.batch import Counts, TextBatch
from tokwright.byte_alphabet import unspell
from tokwright.engines.reference import reference_engine
from tokwright.spec import Spec


class WordCounter:
    """Counts the words that a Spec's normalizers and splitters make, from many threads at once.

    A word is raw bytes: not spelled in the byte alphabet, and with a space for each `▁`.
    Added tokens and the model play no part.
    """

    def __init__(self, spec: Spec, expected_size: int = 0) -> None:
        self._spec = spec
        self._reference = reference_engine(spec)
        self._counts: Counter[str] = Counter()
        self._lock = Lock()

    def add(self, batch: TextBatch) -> None:
        engine = self._reference
        words = [word for text in batch.to_texts() for word in engine.split(engine.normalize(text))]
        with self._lock:
            self._counts.update(words)

    @property
    def memory(self) -> int:
        """About how many bytes the table takes."""
        return 150 * len(self._counts)

    def drain(self) -> tuple[TextBatch, Counts]:
        """Each distinct word so far and its count, in no set order. The table starts afresh."""
        counts, self._counts = self._counts, Counter()
        words = list(counts)
        table = unspell(words) if self._spec.byte_level else TextBatch.from_texts(words)
        return table, np.array(list(counts.values()), np.int64)
