"""The corpus reader alone, by input format: MB of text a second, from the page cache."""

import tempfile
import time
from pathlib import Path

import tokwright
import tokwright.engines.fast.jit  # As in any bulk job, so that the reader uses its kernel.
from benchmarks import inputs
from benchmarks.environments import FOLDER
from benchmarks.sizes import short_lines
from benchmarks.tables import print_table
from tests import real
from tests.corpus.samples import COMPRESSORS, WRITERS
from tokwright.corpus.mapping import map_batches

_BYTES_OF_EACH_CORPUS = 8e6
_FORMATS = {
    "JSONL": ("a.jsonl", ""),
    "JSONL, all \\u escapes": ("ESCAPED.JSONL", ""),
    "JSONL, zstd": ("a.jsonl", ".zst"),
    "JSON array": ("array.json", ""),
    "CSV": ("a.csv", ""),
    "Parquet": ("a.parquet", ""),
    "Arrow": ("a.arrow", ""),
    "SQLite": ("a.db", ""),
}


def run() -> None:
    starts = [inputs.first(inputs.texts(name), _BYTES_OF_EACH_CORPUS) for name in real.CORPORA]
    shapes = [text for start in starts for text in start], inputs.first(short_lines(), 10e6)
    rows = [[label] for label in _FORMATS]
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        for texts in shapes:
            records = [{"id": number, "text": text} for number, text in enumerate(texts)]
            for row, (name, suffix) in zip(rows, _FORMATS.values(), strict=True):
                path = Path(folder, name + suffix)
                path.write_bytes(COMPRESSORS.get(suffix, bytes)(WRITERS[name](records)))
                row += [max(_rate(path, threads) for _ in range(2)) for threads in (1, None)]
    header = ["format", "documents, 1 thread", "all threads", "five words, 1 thread", "all threads"]
    print_table("Reading a corpus, MB of text a second", header, rows)


def _rate(path: Path, threads: int | None) -> float:
    corpus, start = tokwright.Corpus(path), time.perf_counter()
    size = sum(map_batches(lambda batch: len(batch.texts.data), corpus, threads=threads))
    return size / 1e6 / (time.perf_counter() - start)
