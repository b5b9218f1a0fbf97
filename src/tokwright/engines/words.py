"""A corpus as a table of distinct words, which is what trainers start from."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from threading import Lock

import numpy as np

from tokwright.batch import Counts, TextBatch
from tokwright.byte_alphabet import unspell
from tokwright.engines.automatic import is_worth_fast
from tokwright.engines.reference import reference_engine
from tokwright.errors import UnsupportedError
from tokwright.spec import SPACE_MARK, Spec
from tokwright.vocabulary import Vocabulary


class WordCounter:
    """Counts the words that a Spec's normalizers and splitters make, from many threads at once.

    A word is raw bytes: not spelled in the byte alphabet, and with a space for each `▁`.
    Added tokens and the model play no part.
    """

    def __init__(self, spec: Spec, expected_size: int = 0) -> None:
        self._spec = replace(spec, added_tokens=())
        self._reference = reference_engine(spec)
        self._counts: Counter[str] = Counter()
        self._lock = Lock()
        self._tally = None
        # Counting on the reference takes Python several times as long as encoding does.
        if is_worth_fast(4 * expected_size):
            from tokwright.engines.fast.tally import Tally

            with suppress(UnsupportedError):
                self._tally = Tally(self._spec)

    def add(self, batch: TextBatch) -> None:
        done = self._tally.add(batch) if self._tally else 0
        engine, texts = self._reference, batch.slice(done, len(batch)).to_texts()
        words = [word for text in texts for word in engine.split(engine.normalize(text))]
        with self._lock:
            self._counts.update(words)

    def drain(self) -> list[tuple[TextBatch, Counts]]:
        """The words so far and their counts, in parts that can share words. Counting restarts."""
        counts, self._counts = self._counts, Counter()
        words = list(counts)
        if Vocabulary(self._spec).marks_spaces:
            words = [word.replace(SPACE_MARK, " ") for word in words]
        table = unspell(words) if self._spec.byte_level else TextBatch.from_texts(words)
        parts = [(table, np.array(list(counts.values()), np.int64))]
        return parts + (self._tally.drain() if self._tally else [])
