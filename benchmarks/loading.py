"""Reading each format, packs against tokenizer.json, and `convert`, all after start-up."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from timeit import repeat

import sentencepiece
import tokenizers

import tokwright
from benchmarks.inputs import as_tokenizer_json
from benchmarks.tables import print_table
from tests import real
from tokwright.engines.fast.encoder import FastEncoder
from tokwright.formats import pack

_TEXT = "Ready for text."
_PACKED = ("gpt2", "llama3", "deepseek", "mbert", "xlmr")
_CONVERTED = (("llama3", "hf"), ("llama3", "gguf"), ("gpt2", "tiktoken"), ("deepseek", "pack"))


def _seconds(work: Callable[..., object], *arguments: object, repeats: int = 3) -> float:
    return min(repeat(lambda: work(*arguments), "gc.enable()", number=1, repeat=repeats))


def _first_ids(path: Path) -> None:
    tokwright.load(path).encode(_TEXT)


def _with_tokenizers(path: Path) -> None:
    tokenizers.Tokenizer.from_file(str(path)).encode(_TEXT)


def _with_sentencepiece(path: Path) -> None:
    sentencepiece.SentencePieceProcessor(model_file=str(path)).encode(_TEXT)


def _fast_engine(path: Path) -> None:
    FastEncoder(tokwright.load(path).spec.plain).encode_one(_TEXT.encode())


def _reading() -> None:
    files = [
        *((name, real.tokenizer_path(name), _with_tokenizers) for name in ("deepseek", "xlmr")),
        ("xlmr-spm", real.tokenizer_path("xlmr-spm"), _with_sentencepiece),
        *((name, real.tokenizer_path(name), None) for name in ("o200k", "tekken")),
        ("deepseek-llm", real.data_folder() / "ggml-vocab/ggml-vocab-deepseek-llm.gguf", None),
    ]
    rows = [
        [
            name,
            tokwright.load(path).source.format,
            path.stat().st_size / 1e6,
            *(_seconds(work, path) for work in (tokwright.load, _first_ids)),
            _seconds(library, path) if library else None,
        ]
        for name, path, library in files
    ]
    header = ["tokenizer", "format", "MB", "read", "to a sentence's ids", "its library alone"]
    print_table("Loading, seconds", header, rows)


def _packs(folder: Path) -> None:
    rows = []
    for name in _PACKED:
        files = as_tokenizer_json(name), folder / f"{name}.pack"
        files[1].write_bytes(pack.write(tokwright.load(files[0]).spec))
        row: list[object] = [name]
        for whole, packed in (
            [file.stat().st_size / 1e6 for file in files],
            *([_seconds(work, file) for file in files] for work in (tokwright.load, _fast_engine)),
        ):
            row += [whole, packed, whole / packed]
        rows.append(row)
    measures = ("MB", "read, s", "fast engine ready, s")
    header = ["tokenizer", *(cell for one in measures for cell in (one, "as a pack", "ratio"))]
    print_table("tokenizer.json against its pack, with tables in the cache", header, rows)


def _converting(folder: Path) -> None:
    rows = []
    for name, to in _CONVERTED:
        arguments = real.tokenizer_path(name), folder / f"{name}-{to}", to
        rows.append([name, to, _seconds(tokwright.convert, *arguments, repeats=1)])
    print_table("Converting, with the check of ids", ["tokenizer", "to", "seconds"], rows)


def run() -> None:
    _reading()
    with tempfile.TemporaryDirectory() as folder:
        _packs(Path(folder))
        _converting(Path(folder))
