"""Telling a tokenizer file's format from its content: names like tokenizer.model do not."""

import re

import msgspec

from tokwright.errors import TokwrightError
from tokwright.formats import pack, rank_file, utok_pack
from tokwright.formats.files import check_entries, parsing

GGUF_MAGIC = b"GGUF"

_MAGICS = {GGUF_MAGIC: "gguf", pack.MAGIC: "pack", utok_pack.ZSTD_MAGIC: "utok"}
# The first piece of the protocol buffer: its text, and then the tag of its score or its kind.
_SENTENCEPIECE = re.compile(rb"\n.{1,2}\n.{1,300}?[\x15\x18]", re.DOTALL)
JSON_OBJECT = re.compile(rb'\s*\{\s*"[^\n]*"\s*:')
_UNKNOWN_LINE = re.compile(rb"(?:^|[\r\n])(?:\[UNK\]|<unk>)[ \t]*(?:[\r\n]|$)")
_BYTE = re.compile(r"\(byte (\d+)\)")
_NOT_TOKENIZERS = {
    b"version https://git-lfs": "This is a Git LFS pointer, not the file. Run: git lfs pull",
    b"#version": "This is a list of merges. Name the vocab.json beside it, or their folder.",
    b"<!doctype html": "This is a web page. Download the raw file instead.",
    b"\x1f\x8b": "This is compressed with gzip. Unpack it first.",
}


def detect_format(data: bytes) -> str:
    for magic, format_ in _MAGICS.items():
        if data.startswith(magic):
            return format_
    for start, message in _NOT_TOKENIZERS.items():
        if data[:100].lstrip().lower().startswith(start):
            raise TokwrightError(message)
    check_entries(data)
    if JSON_OBJECT.match(data[:4096]):
        return _json_format(data)
    if _SENTENCEPIECE.match(data):
        return "sentencepiece"
    if rank_file.is_rank_file(data):
        return "tiktoken"
    if _UNKNOWN_LINE.search(data):
        return "vocab"
    if late := JSON_OBJECT.search(data[:200]):
        raise TokwrightError(
            f"The JSON starts only in line {_line(data, data.index(b'{', late.start()))}. "
            "Remove what comes before it."
        )
    raise TokwrightError(
        f"This is {'not a tokenizer' if data else 'empty'}. These can be read: tokenizer.json, a "
        "SentencePiece model, a rank file, tekken.json, GGUF, vocab.txt, vocab.json, a utok pack "
        "and a tokwright pack."
    )


def _line(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def _json_format(data: bytes) -> str:
    with parsing("JSON file"):
        try:
            fields = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        except msgspec.DecodeError as error:
            located = _BYTE.sub(lambda at: f"in line {_line(data, int(at[1]))}", str(error))
            raise ValueError(located) from error

    def starts(key: str) -> bytes:
        return bytes(memoryview(fields.get(key, b""))[:1])

    if starts("model") == b"{" and "pipeline" not in fields:
        return "hf"
    if starts("config") == b"{" and starts("vocab") == b"[":
        return "tekken"
    if all(starts(key).isdigit() for key in list(fields)[:100]):
        return "vocab"
    raise TokwrightError(
        "This JSON is not a tokenizer.json, a tekken.json or a vocab.json. "
        "If it is a config or a sidecar, name the tokenizer beside it."
    )
