"""The texts and tokenizer files that the suites share, each made once in the cache folder."""

import hashlib
import json
import random
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import pyarrow as pa

import tokwright
from benchmarks.environments import FOLDER
from tests import real
from tokwright.formats import tokenizer_json
from tokwright.formats.translation import as_tokenizers
from tokwright.outputs import new_file, write_file

UNTUNED = "packages"
"""Documentation and sources of the installed Python packages: text that nothing was tuned on."""

CORPORA = (*real.CORPORA, UNTUNED)

_PACKAGE_FILES = ("METADATA", "*.md", "*.rst", "*.txt", "*.py", "*.h", "*.js", "*.json")
_BYTES_OF_EACH_KIND = 4_000_000
_WARM_UP_BYTES = 4_000_000


def texts(corpus: str) -> list[str]:
    return _package_texts()[0] if corpus == UNTUNED else real.corpus_texts(corpus)


def warm_up_texts() -> list[str]:
    """Over 4 MB that no corpus holds: further package files, and a little of many scripts."""
    return [*_package_texts()[1], *first(real.corpus_texts("udhr")[::20], 300_000)]


def first(documents: Iterable[str], size: float) -> list[str]:
    """The fewest leading documents that make `size` bytes, or all of them."""
    taken = []
    for document in documents:
        taken.append(document)
        size -= len(document.encode())
        if size <= 0:
            break
    return taken


@cache
def _package_texts() -> tuple[list[str], list[str]]:
    """The untuned corpus and the warm-up. They are kept, as the installed packages change."""
    path = FOLDER / "inputs" / "packages.json"
    if not path.exists():
        seen: set[str] = set()
        corpus = [
            text
            for kind in _PACKAGE_FILES
            for text in first(_package_files(kind, seen), _BYTES_OF_EACH_KIND)
        ]
        random.Random(0).shuffle(corpus)
        warm_up = first(_package_files("*.py", seen), _WARM_UP_BYTES)
        write_file(path, json.dumps([corpus, warm_up]), force=True)
    corpus, warm_up = json.loads(path.read_bytes())
    return corpus, warm_up


def _package_files(kind: str, seen: set[str]) -> Iterator[str]:
    paths = sorted(filter(Path.is_file, Path(sysconfig.get_path("purelib")).rglob(kind)))
    random.Random(0).shuffle(paths)
    for path in paths:
        text = path.read_text("utf-8", "replace") if 500 < path.stat().st_size < 200_000 else ""
        if text and text not in seen:
            seen.add(text)
            yield text


def corpus_folder(times: int = 1) -> Path:
    """The five corpora as uncompressed JSONL, each repeated `times` times within its file."""
    folder = FOLDER / "inputs" / f"corpora-x{times}"
    for corpus in real.CORPORA:
        path = folder / f"{corpus}.jsonl"
        if not path.exists():
            with pa.input_stream(real.corpus_path(corpus)) as stream:
                data = stream.read()
            with new_file(path, force=True) as scratch, scratch.open("wb") as file:
                file.writelines([data] * times)
    return folder


@cache
def as_tokenizer_json(name: str) -> Path:
    """A tokenizer of `tests.real` as tokenizer.json: its own file, or what `convert` writes."""
    path: Path = real.tokenizer_path(name)
    if path.name != "tokenizer.json":
        data = tokenizer_json.write(as_tokenizers(tokwright.load(path).spec))
        path = FOLDER / "tokenizers" / hashlib.sha256(data).hexdigest()[:16] / "tokenizer.json"
        if not path.exists():
            write_file(path, data, force=True)
    return path
