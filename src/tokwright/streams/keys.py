"""Hashes of documents: SHA-256 for the record, and 64-bit keys for matching many at once.

None depends on the process or on a library's random generator, so streams can be made again.
"""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Offsets, Ragged, TextBatch

Keys = NDArray[np.uint64]


def mixed(values: Keys) -> Keys:
    """SplitMix64's scrambling of each value."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * np.uint64(0x94D049BB133111EB)
    return (values ^ values >> 31).view(np.uint64)


def seeded(keys: Keys, seed: int) -> Keys:
    return mixed(keys ^ mixed(np.array([seed % 2**64], np.uint64)))


def name_keys(names: Sequence[str]) -> Keys:
    """A key for each short string: the sum of a scrambled value for each byte at its place."""
    batch = TextBatch.from_texts(names)
    places = np.arange(len(batch.data)) - np.repeat(batch.offsets[:-1], batch.lengths)
    sums = np.zeros(len(batch.data) + 1, np.uint64)
    np.cumsum(mixed((places << 8 | batch.data).astype(np.uint64)), out=sums[1:])
    return np.diff(sums[batch.offsets])


def _digests(data: memoryview, offsets: Offsets) -> bytes:
    sha256 = hashlib.sha256
    return b"".join([sha256(data[a:b]).digest() for a, b in pairwise(offsets.tolist())])


def text_digests(texts: TextBatch) -> bytes:
    """Each text's SHA-256, back to back."""
    return _digests(texts.data.data, texts.offsets)


def token_digests(rows: Ragged) -> bytes:
    """The SHA-256 of each row's ids as `<u4`, back to back."""
    return _digests(np.ascontiguousarray(rows.ids, "<u4").data, rows.offsets)


def digest_keys(digests: bytes) -> Keys:
    """A key for each digest, to which all of its bytes contribute."""
    words = np.frombuffer(digests, "<u8").reshape(-1, 4)
    return np.bitwise_xor.reduce(words, axis=1)  # type: ignore[no-any-return]


def in_hex(digests: bytes) -> list[str]:
    return digests.hex(" ", 32).split()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
