"""The work on one batch of the corpus: keys of each document's id, text and ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import TextBatch
from tokwright.corpus.documents import DocumentBatch
from tokwright.engines.engine import Engine, Specials
from tokwright.streams.differences import expected_ids
from tokwright.streams.framing import Frame
from tokwright.streams.keys import Keys, digest_keys, name_keys, text_digests, token_digests

SUMMARY = np.dtype(
    [
        ("file", "i4"),
        ("position", "i8"),
        ("named", "?"),  # It has an id of its own, and not only its place.
        ("empty", "?"),
        ("sampled", "?"),
        ("id_key", "u8"),
        ("text_key", "u8"),
        ("keys", "u8", 2),  # Of its ids, under each reading of special tokens.
        ("reference_keys", "u8", 2),  # The same by the reference engine, if it is sampled.
    ]
)
Summaries = NDArray[Any]

LONGEST_SAMPLED = 1 << 20


@dataclass(frozen=True)
class Summarizer:
    engine: Engine
    reference: Engine
    readings: list[Specials]
    is_special: NDArray[np.bool_]
    frame: Frame
    share: float
    """Of the documents that the reference encodes too. Their texts decide which."""
    file_numbers: Mapping[str, int]

    def __call__(self, batch: DocumentBatch) -> Summaries:
        found, texts = np.zeros(len(batch), SUMMARY), batch.texts
        found["file"], found["position"] = self.file_numbers.get(batch.file, 0), batch.positions
        found["named"], found["empty"] = list(map(bool, batch.fields["id"])), texts.lengths == 0
        found["id_key"], found["text_key"] = name_keys(batch.ids), digest_keys(text_digests(texts))
        found["keys"] = self._keys(self.engine, texts)
        drawn = (found["text_key"] >> 11) / 2**53 < self.share
        found["sampled"] = drawn & (texts.lengths <= LONGEST_SAMPLED)
        if len(sample := np.flatnonzero(found["sampled"])):
            found["reference_keys"][sample] = self._keys(self.reference, texts.take(sample))
        return found

    def _keys(self, engine: Engine, texts: TextBatch) -> Keys:
        first, *others = self.readings
        rows = engine.encode(texts, first)
        keys = digest_keys(token_digests(rows.wrapped(self.frame.before, self.frame.after)))
        both = np.stack([keys, keys], axis=1)
        for other in others:
            # Only a text that gave a special token can be read in another way.
            places = np.flatnonzero(self.is_special[rows.ids])
            again = np.unique(np.searchsorted(rows.offsets, places, "right") - 1)
            plain = expected_ids(engine, texts.take(again), other, self.frame)
            both[again, 1] = digest_keys(token_digests(plain))
        return both
