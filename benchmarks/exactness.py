"""The fast engine's ids against the reference's, on more text than the tests have time for.

The first run takes about a minute for each tokenizer, nearly all of it the reference's. Hashes of
its ids are kept, so a later run takes only the fast engine's time.
"""

import argparse
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

import tokwright
from benchmarks.expected import Sample, expected, stored
from benchmarks.grid_worker import id_hashes
from benchmarks.tables import note, print_table
from tests import real
from tokwright.engines.fast.encoder import FastEncoder
from tokwright.engines.patterns.characters import every_character
from tokwright.samples.generated import generated_texts
from tokwright.samples.hard import HARD_TEXTS
from tokwright.threads import ordered_map

TEXTS = ("generated", "udhr", "planes-0-1", "multi", "code", "zh", "ja", "en", "planes-2-16")

_GENERATED = 30_000
_CONTEXTS = "a{0}B {0}'s 1{0}\n"
_TWO_PLANES = 0x20000 - 0x800
_CHARACTERS_A_TEXT = 64
_DOCUMENTS_A_TASK = 64
_THREADS = 3


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tokenizers", nargs="+", help="names in tests/real.py, or files")
    parser.add_argument("--texts", nargs="+", choices=TEXTS, default=TEXTS)


def run(tokenizers: Sequence[str] | None, texts: Sequence[str]) -> None:
    files = map(str, sorted((real.data_folder() / "ggml-vocab").glob("*.gguf")))
    rows = [_row(name, texts) for name in tokenizers or (*real.NAMES, *files)]
    sizes = [f"{name} ({len(_sample(name).batch):,})" for name in texts]
    print_table("Documents whose ids differ from the reference's", ["tokenizer", *sizes], rows)
    if any(any(row[1:]) for row in rows):
        sys.exit(1)


@cache
def _sample(name: str) -> Sample:
    if name == "generated":
        return stored(name, [*HARD_TEXTS, *generated_texts(_GENERATED)])
    if not name.startswith("planes"):
        return stored(name, real.corpus_texts(name))
    every = every_character()
    chosen = every[:_TWO_PLANES] if name == "planes-0-1" else every[_TWO_PLANES:]
    starts = range(0, len(chosen), _CHARACTERS_A_TEXT)
    runs = (chosen[start : start + _CHARACTERS_A_TEXT] for start in starts)
    return stored(name, ["".join(map(_CONTEXTS.format, run)) for run in runs])


def _row(name: str, texts: Sequence[str]) -> list[str | int]:
    path = real.tokenizer_path(name) if name in real.NAMES else Path(name)
    reference = tokwright.load(f"reference:{path}")
    # Used directly, so that nothing can fall back to the reference unseen.
    encoders = {"plain": FastEncoder(reference.spec.plain), "parsed": FastEncoder(reference.spec)}
    row: list[str | int] = [Path(name).stem]
    for sample in map(_sample, texts):
        with np.load(expected(reference, sample)) as hashes:
            wrong = [_hashes(encoder, sample) != hashes[mode] for mode, encoder in encoders.items()]
        documents = np.flatnonzero(np.any(wrong, axis=0))
        note(f"{row[0]}, {sample.name}: {len(documents)} differ {documents[:5].tolist() or ''}")
        row.append(len(documents))
    return row


def _hashes(encoder: FastEncoder, sample: Sample) -> np.ndarray:
    """A hash of each document's ids, which is spoilt if `count` disagrees with them."""

    def task(start: int) -> np.ndarray:
        batch = sample.batch.slice(start, start + _DOCUMENTS_A_TASK)
        counts, rows = encoder.count(batch), encoder.encode(batch)
        return id_hashes(rows) ^ (counts != rows.lengths)

    starts = range(0, len(sample.batch), _DOCUMENTS_A_TASK)
    return np.concatenate(list(ordered_map(task, starts, _THREADS)))
