"""Hashes of documents: SHA-256 for the record, and 64-bit keys for matching many at once.

None depends on the process or on a library's random generator, so streams can be made again.
"""

import hashlib
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Offsets, Ragged, TextBatch, stretches
from tokwright.corpus.options import kernels_are_loaded
from tokwright.id_text import words_at

Keys = NDArray[np.uint64]

_WORTH_LOADING = 1_000_000
_MANY = 2048
_SHORT_BYTES = 256
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def mixed(values: Keys) -> Keys:
    """SplitMix64's scrambling of each value."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * np.uint64(0x94D049BB133111EB)
    return (values ^ values >> 31).view(np.uint64)


def seeded(keys: Keys, seed: int) -> Keys:
    return mixed(keys ^ mixed(np.array([seed % 2**64], np.uint64)))


def name_keys(names: Sequence[str]) -> Keys:
    """A key for each short string: the sum of a scrambled value for each eight of its bytes."""
    batch = TextBatch.from_texts(names)
    counts = batch.lengths // 8 + 1
    places, bounds = stretches(np.zeros_like(counts), counts)
    starts = np.repeat(batch.offsets[:-1], counts) + 8 * places
    left = np.repeat(batch.offsets[1:], counts) - starts
    words = words_at(batch.data, starts) & _LOW_BYTES[np.minimum(left, 8)]
    sums = np.zeros(len(words) + 1, np.uint64)
    # The bytes that are left tell a word's place, and zeros at the end from padding.
    np.cumsum(mixed(words ^ mixed(left.view(np.uint64))), out=sums[1:])
    return np.diff(sums[bounds])


def expect_digests(count: int) -> None:
    """Load the kernel for short strings, if this many would repay it."""
    if count >= _WORTH_LOADING:
        import_module("tokwright.streams.sha256_kernel")


def _digests(data: Bytes, offsets: Offsets) -> bytes:
    if _is_many_and_short(offsets) and kernels_are_loaded():
        from tokwright.streams.sha256_kernel import hash_words

        data = data.view()
        data.flags.writeable = False  # Or the kernel would be compiled for a second type.
        return hash_words(data, offsets).astype(">u4").tobytes()
    sha256, view = hashlib.sha256, data.data
    return b"".join([sha256(view[a:b]).digest() for a, b in pairwise(offsets.tolist())])


def _is_many_and_short(offsets: Offsets) -> bool:
    """One long string would keep all of the kernel's lanes waiting."""
    count = len(offsets) - 1
    short = offsets[-1] <= _SHORT_BYTES * count
    return bool(count >= _MANY and short and np.diff(offsets).max() <= 16 * count)


def text_digests(texts: TextBatch) -> bytes:
    """Each text's SHA-256, back to back."""
    return _digests(texts.data, texts.offsets)


def token_digests(rows: Ragged) -> bytes:
    """The SHA-256 of each row's ids as `<u4`, back to back."""
    return _digests(np.ascontiguousarray(rows.ids, "<u4").view(np.uint8), 4 * rows.offsets)


def digest_keys(digests: bytes) -> Keys:
    """A key for each digest, to which all of its bytes contribute."""
    words = np.frombuffer(digests, "<u8").reshape(-1, 4)
    keys: Keys = words[:, 0] ^ words[:, 1] ^ words[:, 2] ^ words[:, 3]
    return keys


def in_hex(digests: bytes) -> list[str]:
    return digests.hex(" ", 32).split()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
