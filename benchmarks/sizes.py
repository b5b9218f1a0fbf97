"""Corpora of each size and shape that the bulk commands must cope with."""

import json
from collections.abc import Callable, Iterable
from itertools import chain, cycle, islice
from pathlib import Path

from benchmarks import inputs
from benchmarks.environments import FOLDER
from tests import real
from tokwright.outputs import new_file

SENTENCE = "The quick brown fox jumps over the lazy dog."
_LINES = 5_000_000


def _mixed() -> Iterable[str]:
    """Documents of the five corpora in turn, without end."""
    return chain.from_iterable(
        zip(*(cycle(inputs.texts(name)) for name in real.CORPORA), strict=False)
    )


def short_lines() -> Iterable[str]:
    words = " ".join(inputs.texts("en")).split()
    lines = [" ".join(words[start : start + 5]) for start in range(0, len(words), 5)]
    return islice(cycle(lines), _LINES)


def _jsonl(name: str, texts: Callable[[], Iterable[str]]) -> Path:
    path = FOLDER / "inputs" / f"{name}.jsonl"
    if not path.exists():
        with new_file(path, force=True) as scratch, scratch.open("w", encoding="utf-8") as file:
            encode = json.JSONEncoder(ensure_ascii=False).encode
            file.writelines(f'{{"text": {encode(text)}}}\n' for text in texts())
    return path


SIZES: dict[str, Callable[[], Path]] = {
    "sentence": lambda: _jsonl("sentence", lambda: [SENTENCE]),
    "1MB": lambda: _jsonl("1MB", lambda: inputs.first(_mixed(), 1e6)),
    "150MB": inputs.corpus_folder,
    "1.5GB": lambda: inputs.corpus_folder(10),
    "lines": lambda: _jsonl("lines", short_lines),
    "document": lambda: _jsonl("document", lambda: ["\n".join(inputs.first(_mixed(), 200e6))]),
}
"""`lines` is five million documents of five words, and `document` is one of 200 MB."""
