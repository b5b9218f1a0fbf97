"""From a file, a folder, a Hub id, an alias or a live object to a Spec."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from tokwright.errors import TokwrightError
from tokwright.formats import (
    bare_ranks,
    hf_config,
    live,
    pack,
    rank_file,
    tekken,
    tokenizer_json,
    utok_pack,
    vocab_files,
)
from tokwright.formats.detection import GGUF_MAGIC, detect_format
from tokwright.formats.downloads import HUB_ID, hub_folder, published_file
from tokwright.formats.families import FAMILIES, Family, family_named, find_family
from tokwright.formats.files import naming, read_bytes, without_mark
from tokwright.formats.folders import FORMS, forms_in
from tokwright.formats.source import Source
from tokwright.formats.validation import validate
from tokwright.spec import Spec

_GGUF_HASHED_BYTES = 64 << 20
_FILE_ENDINGS = (".json", ".model", ".tiktoken", ".txt", ".gguf", ".pack", ".zst")


@dataclass(frozen=True)
class _Hints:
    """What the user says about files that leave it unsaid."""

    family: Family | None
    lowercase: bool | None


def read_source(
    source: object, *, family: str | None = None, lowercase: bool | None = None
) -> Source:
    hints = _Hints(family_named(family) if family else None, lowercase)
    if not isinstance(source, str | os.PathLike):
        read = live.read(source)
        validate(read.spec)
        return read
    path = _locate(os.fspath(source), only_path=not isinstance(source, str))
    return _read_folder(path, hints) if path.is_dir() else _read_file(path, hints, whole=False)


def _locate(name: str, *, only_path: bool) -> Path:
    """What is on disk wins over an alias, and an alias over the Hub."""
    path = os.path.expanduser(name)  # noqa: PTH111  (These two never raise, whatever the name.)
    if os.path.exists(path):  # noqa: PTH110
        return Path(path)
    family = None if only_path else find_family(name)
    if family and family.sha256 and "://" in family.download:
        return published_file(family.download, family.sha256)
    hub_id = HUB_ID.fullmatch(family.download if family else name)
    if hub_id and not only_path and not name.endswith(_FILE_ENDINGS):
        return hub_folder(hub_id[1], hub_id[2])
    raise TokwrightError(
        f"There is no file or folder {name!r}. A tokenizer is a path, a Hub id such as "
        f"openai-community/gpt2, or one of {', '.join(FAMILIES)}."
    )


def _read_folder(folder: Path, hints: _Hints) -> Source:
    groups = forms_in(folder)
    if not groups:
        raise TokwrightError(
            f"{folder} has no tokenizer file ({', '.join(FORMS)}). Name the file itself."
        )
    (best, *rivals), *others = groups
    if rivals:
        names = ", ".join(path.name for path in groups[0])
        raise TokwrightError(f"{folder} has several tokenizers: {names}. Name one of them.")
    source = _read_file(best, hints, whole=True)
    return replace(source, other_forms=tuple(path for group in others for path in group))


def _read_file(path: Path, hints: _Hints, *, whole: bool) -> Source:
    """`whole` says that the folder was asked for, so that its config may add tokens."""
    with naming(path):
        head = _gguf_head(path)
        data = head or read_bytes(path)
        sha256 = hashlib.sha256(data).hexdigest()
        data = without_mark(data)
        format_ = detect_format(data)
        spec = _parse(format_, data, path, sha256, hints)
        if format_ in ("hf", "sentencepiece", "tekken"):
            validate(spec)
            spec = _with_config(spec, format_, path, whole=whole)
            validate(spec, model=False)
        else:
            validate(spec)
    return Source(spec, format_, sha256, path)


def _gguf_head(path: Path) -> bytes | None:
    """The part of a GGUF file that is hashed: all of a vocabulary, and little of any weights."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        magic = file.read(len(GGUF_MAGIC))
        return magic + file.read(_GGUF_HASHED_BYTES - len(magic)) if magic == GGUF_MAGIC else None


def _parse(format_: str, data: bytes, path: Path, sha256: str, hints: _Hints) -> Spec:
    match format_:
        case "hf":
            return tokenizer_json.read(data)
        case "pack":
            return pack.read(data)
        case "tekken":
            return tekken.read(data)
        case "tiktoken":
            return bare_ranks.complete(rank_file.read(data), path, sha256, hints.family)
        case "utok":
            return bare_ranks.complete(utok_pack.read(data), path, sha256, hints.family)
        case "vocab":
            return vocab_files.read(data, path, hints.family, hints.lowercase)
        case "gguf":
            from tokwright.formats import gguf_file

            return gguf_file.read(path)
        case _:
            from tokwright.formats import sentencepiece_model

            return sentencepiece_model.read(data)


def _with_config(spec: Spec, format_: str, path: Path, *, whole: bool) -> Spec:
    """A file that is named by itself keeps its own ids, and takes only roles and templates."""
    if not whole and [path] not in forms_in(path.parent)[: 1 if format_ == "hf" else None]:
        return hf_config.described(spec, hf_config.Config())
    config = hf_config.read_config(path.parent)
    if not whole:
        return hf_config.described(spec, config)
    spec = hf_config.with_added_tokens(spec, config, renumber=format_ == "hf")
    spec = hf_config.described(spec, config)
    return spec if format_ == "hf" else hf_config.with_template_flags(spec, config)
