"""The work on one batch of a corpus: labels, hashes and ids. It runs on threads or on Ray."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tokwright.batch import Ragged
from tokwright.corpus.documents import DocumentBatch
from tokwright.engines.engine import Engine, Specials
from tokwright.streams.assignment import Assignment, Labels
from tokwright.streams.framing import Frame
from tokwright.streams.keys import Keys, digest_keys, in_hex, name_keys, text_digests, token_digests


@dataclass(frozen=True)
class Documents:
    """Documents that are ready to be written."""

    ids: list[str]
    labels: Labels
    text_hashes: list[str]
    token_hashes: list[str]
    id_keys: Keys
    tokens: Ragged


@dataclass(frozen=True)
class EncodedBatch:
    documents: Documents
    """Those that were not written before."""
    empty: int
    """How many of them have no text."""
    known: bytes
    """A fingerprint of each document that an interrupted run wrote, which shows any change."""
    new: bytes
    """The same, of the others."""
    last: tuple[int, int]
    """The number of the file, and the last document's position in it."""


@dataclass(frozen=True)
class BatchEncoder:
    engine: Engine
    frame: Frame
    assignment: Assignment
    file_numbers: Mapping[str, int]
    written: tuple[int, int]
    """The `last` of what is already written."""

    def __call__(self, batch: DocumentBatch) -> EncodedBatch:
        digests, id_keys = text_digests(batch.texts), name_keys(batch.ids)
        text_keys = digest_keys(digests)
        labels = self.assignment.labels(batch, text_keys)
        prints = np.stack([id_keys, text_keys, *labels.keys()], axis=1)
        number = self.file_numbers.get(batch.file, 0)
        known = self._known(number, batch)
        texts = batch.texts.slice(known, len(batch))
        tokens = self.engine.encode(texts, Specials(parse=self.assignment.options.parse_special))
        tokens = tokens.wrapped(self.frame.before, self.frame.after)
        documents = Documents(
            batch.ids[known:],
            labels.after(known),
            in_hex(digests[32 * known :]),
            in_hex(token_digests(tokens)),
            id_keys[known:],
            tokens,
        )
        return EncodedBatch(
            documents,
            int(np.count_nonzero(texts.lengths == 0)),
            prints[:known].tobytes(),
            prints[known:].tobytes(),
            (number, int(batch.positions[-1])),
        )

    def _known(self, number: int, batch: DocumentBatch) -> int:
        if number != self.written[0]:
            return len(batch) if number < self.written[0] else 0
        return int(np.searchsorted(batch.positions, self.written[1], "right"))
