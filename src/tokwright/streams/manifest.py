"""manifest.json and splits.jsonl, which say what a stream holds and how it was made."""

import codecs
import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from tokwright.errors import TokwrightError

VERSION = 1
MANIFEST = "manifest.json"
RECORDS = "splits.jsonl"
MAX_MANIFEST_BYTES = 256 << 20
_SEAL = "manifest_sha256"
_OURS = {_SEAL, "tokenizer_file", "duplicate_ids"}
"""Keys by which a manifest of ours is known even when its `generator` is damaged."""

Natural = Annotated[int, Meta(ge=0, lt=1 << 56)]
TokenId = Annotated[int, Meta(ge=0, lt=1 << 32)]
# No folder part: a manifest must not lead a reader, or `--force`, out of its own folder.
FileName = Annotated[str, Meta(pattern=r"\A[^./\\\x00][^/\\\x00]*\Z", max_length=255)]
Format = Literal["raw", "megatron", "datatrove", "llmc"]
Dtype = Literal["uint16", "uint32", "int32"]


class Record(Struct, gc=False):
    """One line of splits.jsonl."""

    id: str | int
    source: str
    split: str
    split_offset: Natural
    tokens: Natural
    text_sha256: str
    token_sha256: str


class FileEntry(Struct, omit_defaults=True):
    name: FileName
    size: Natural
    sha256: str
    source: str | None = None
    """This and the following are given for files of tokens only."""
    split: str | None = None
    documents: Natural | None = None
    tokens: Natural | None = None


class Options(Struct):
    """Everything but the corpus and the tokenizer that decides a stream's bytes."""

    format: Format
    dtype: Dtype
    bos: str | None
    eos: str | None
    bos_id: TokenId | None
    eos_id: TokenId | None
    parse_special: bool
    source: str | None
    source_field: str | None
    split: dict[str, float] | None
    split_by: str | None
    seed: int
    shard_size: int | None
    shuffle: int | None


class Manifest(Struct):
    version: int
    generator: str
    tokenizer_sha256: str
    tokenizer_file: FileName
    """The stored tokenizer, which loads by itself."""
    vocab_size: Natural
    options: Options
    documents: Natural
    tokens: Natural
    empty_documents: Natural
    duplicate_ids: Natural
    files: list[FileEntry]

    def to_json(self) -> bytes:
        fields = msgspec.to_builtins(self)
        sealed = fields | {_SEAL: _seal(fields)}
        return msgspec.json.format(msgspec.json.encode(sealed), indent=2) + b"\n"


def _seal(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def is_sealed(folder: Path) -> bool:
    """Whether the values in a manifest of ours are still those that were written."""
    fields = msgspec.json.decode(_content(folder / MANIFEST))
    return bool(fields.pop(_SEAL, None) == _seal(fields))


def _content(path: Path) -> bytes:
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise TokwrightError(f"{path} is past the limit of {MAX_MANIFEST_BYTES >> 20} MiB.")
    return path.read_bytes().removeprefix(codecs.BOM_UTF8)


class BareManifest(Struct):
    """What is read of a manifest that another program wrote."""

    tokenizer_sha256: str | None = None
    version: object = None
    generator: object = None


def read_manifest(folder: Path) -> Manifest | BareManifest | None:
    path = folder / MANIFEST
    if not path.is_file():
        return None
    data = _content(path)
    try:
        fields = msgspec.json.decode(data, type=dict)
        bare = msgspec.convert(fields, BareManifest)
        if not str(bare.generator).startswith("tokwright") and not fields.keys() >= _OURS:
            return bare
        if isinstance(bare.version, int) and bare.version > VERSION:
            raise TokwrightError(
                f"{path} has format version {bare.version}, and this release reads up to "
                f"{VERSION}. Upgrade tokwright."
            )
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise TokwrightError(
            f"{path} is not a sound manifest ({error}). Copy or freeze the stream again."
        ) from error
