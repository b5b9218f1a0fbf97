"""Each library's fastest calls. This runs in the peers' environments, so it imports only NumPy.

A call that is timed returns whatever the library returns. `rows` unpacks that afterwards.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Calls:
    encode_batch: Callable[[list[str]], Any]
    rows: Callable[[Any], Sequence[Any]]
    encode: Callable[[str], Any]
    decode_batch: Callable[[Any], list[str]]
    count: Callable[[list[str]], int] | None = None
    """Where there is none, counting costs what `encode_batch` does."""
    decodes_arrays: bool = False
    """Whether `decode_batch` is quicker on NumPy arrays than on lists."""


def _cut(ids: Any, ends: Any) -> list[Any]:
    return np.split(ids, ends[:-1].astype(np.int64))


def _each(decode: Callable[[Any], str]) -> Callable[[Any], list[str]]:
    return lambda rows: list(map(decode, rows))


@cache
def _spec(path: str) -> Any:
    import tokwright

    return tokwright.load(path).spec


def open_tokwright(path: str, threads: int) -> Calls:
    import tokwright

    tok = tokwright.load(_spec(path))
    tok.engine.expect(1 << 30)  # Start-up is not timed, so the warm-up must already be compiled.
    return Calls(tok.encode_batch, list, tok.encode, tok.decode_batch, tok.count, True)


def open_tokenizers(path: str, threads: int) -> Calls:
    import tokenizers

    tok = tokenizers.Tokenizer.from_file(path).compile()
    return Calls(
        partial(tok.encode_batch, add_special_tokens=False),
        lambda encodings: [encoding.ids for encoding in encodings],
        partial(tok.encode, add_special_tokens=False),
        _each(partial(tok.decode, skip_special_tokens=False)),
    )


def open_fastokens(path: str, threads: int) -> Calls:
    import fastokens

    if path.endswith(".json"):
        tok = fastokens.Tokenizer.from_file(path)
    else:
        tok = fastokens.Tokenizer.from_tiktoken(path, encoding="o200k_base")
    return Calls(
        tok.encode_batch_flat,
        lambda flat: _cut(np.frombuffer(flat[0], "<u4"), np.frombuffer(flat[1], "<u8")[1:]),
        tok.encode,
        tok.decode_batch,
    )


def open_gigatoken(path: str, threads: int) -> Calls:
    import awkward
    import gigatoken

    tok = gigatoken.Tokenizer(path)
    return Calls(
        tok.encode_batch,
        lambda rows: _cut(np.asarray(awkward.flatten(rows)), np.cumsum(awkward.num(rows).tolist())),
        tok.backend.encode,
        _each(lambda ids: tok.backend.decode(ids).decode()),
        decodes_arrays=True,
    )


def open_tokie(path: str, threads: int) -> Calls:
    import tokie

    tok = tokie.Tokenizer.from_json(path)
    tok.threads(threads)
    return Calls(
        tok.batch,
        lambda flat: _cut(*flat),
        tok.encode,
        _each(tok.decode),
        lambda texts: sum(tok.count_tokens_batch(texts)),
        decodes_arrays=True,
    )


def open_nanotoken(path: str, threads: int) -> Calls:
    import nanotoken

    tok = nanotoken.Tokenizer(path)
    return Calls(
        partial(tok.encode_batch, add_special_tokens=False),
        list,
        partial(tok.encode, add_special_tokens=False),
        tok.decode_batch,
    )


def open_tiktoken(path: str, threads: int) -> Calls:
    import tiktoken

    file = json.loads(Path(path).read_bytes())
    ranks = {bytes.fromhex(token): rank for token, rank in file["ranks"].items()}
    tok = tiktoken.Encoding("", pat_str=file["pattern"], mergeable_ranks=ranks, special_tokens={})
    return Calls(
        partial(tok.encode_ordinary_batch, num_threads=threads),
        list,
        tok.encode_ordinary,
        _each(tok.decode),
    )


def open_sentencepiece(path: str, threads: int) -> Calls:
    import sentencepiece

    tok = sentencepiece.SentencePieceProcessor(model_file=path, num_threads=threads)
    return Calls(tok.encode, list, tok.encode, tok.decode)
