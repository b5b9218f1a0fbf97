"""Texts in the form that the grid's workers read, and what the reference makes of them."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.environments import FOLDER
from benchmarks.grid_worker import id_hashes, text_hashes
from benchmarks.tables import note
from tokwright.batch import Ragged, TextBatch
from tokwright.engines.engine import Specials
from tokwright.outputs import new_file
from tokwright.threads import ordered_map
from tokwright.tokenizer import Tokenizer

_DOCUMENTS_A_TASK = 64


@dataclass(frozen=True)
class Sample:
    name: str
    batch: TextBatch
    path: Path
    """Named after its content, so that nothing cached about other text is taken for it."""

    @property
    def megabytes(self) -> float:
        return len(self.batch.data) / 1e6


def stored(name: str, texts: list[str]) -> Sample:
    batch = TextBatch.from_texts(texts)
    digest = hashlib.sha256(batch.data)
    digest.update(batch.offsets)
    path = FOLDER / "texts" / f"{name}-{digest.hexdigest()[:16]}.npz"
    if not path.exists():
        _save(path, data=batch.data, offsets=batch.offsets)
    return Sample(name, batch, path)


def _save(path: Path, **arrays: np.ndarray) -> None:
    with new_file(path, force=True) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def expected(reference: Tokenizer, sample: Sample, *, decoding: bool = False) -> Path:
    """A file with a hash of each document's ids; for decoding, the ids and their text's hash."""
    path = FOLDER / "expected" / reference.sha256[:16] / sample.path.name
    if path.exists():
        return path
    note(f"asking the reference for the ids of {sample.name}")
    plain = _encode(reference, sample.batch, Specials())
    if decoding:
        decoded = text_hashes(map(reference.engine.decode, plain))
        _save(path, ids=plain.ids, offsets=plain.offsets, decoded=decoded)
        return path
    spelling = _spelling_specials(reference, sample.batch)
    parsed = _encode(reference, sample.batch.take(spelling), Specials(parse=True))
    hashes = id_hashes(plain)
    parsed_hashes = hashes.copy()
    parsed_hashes[spelling] = id_hashes(parsed)
    totals = len(plain.ids) + np.array([0, len(parsed.ids) - plain.lengths[spelling].sum()])
    _save(path, plain=hashes, parsed=parsed_hashes, totals=totals)
    return path


def _encode(reference: Tokenizer, batch: TextBatch, specials: Specials) -> Ragged:
    starts = range(0, len(batch), _DOCUMENTS_A_TASK)
    parts = (batch.slice(start, start + _DOCUMENTS_A_TASK) for start in starts)
    rows = ordered_map(lambda part: reference.engine.encode(part, specials), parts)
    return Ragged.concatenate(list(rows))


def _spelling_specials(reference: Tokenizer, batch: TextBatch) -> np.ndarray:
    """The documents that may spell a special token."""
    starts = {token.content[:5] for token in reference.spec.added_tokens if token.special}
    pattern = re.compile("|".join(map(re.escape, starts)).encode())
    return np.flatnonzero([bool(pattern.search(text)) for text in batch.to_bytes()])
