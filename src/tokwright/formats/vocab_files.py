"""vocab.txt (WordPiece), and vocab.json with merges.txt (BPE). Their configs tell the rest."""

import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats import hf_config, hf_folder, sidecar, vocab_classes
from tokwright.formats.detection import JSON_OBJECT
from tokwright.formats.families import Family
from tokwright.formats.files import naming, parsing, read_text
from tokwright.formats.tokenizer_json import check_id_range, merge_ids, merge_lines, pieces_by_id
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Bpe, Pieces, WordPiece
from tokwright.spec import Spec

log = logging.getLogger(__name__)

_NOT_SETTINGS = ("pieces", "merges", "aliases")


def read(data: bytes, path: Path, family: Family | None, lowercase: bool | None) -> Spec:
    stated = sidecar.read_beside(path)
    if JSON_OBJECT.match(data[:4096]):
        prefix = stated.model.get("continuing_prefix", "") if stated else ""
        bpe = _read_bpe(data, path, prefix)
        return _as_stated(bpe, stated) if stated else vocab_classes.bpe_spec(bpe, path, family)
    model = WordPiece(_read_lines(data))
    if stated:
        return _as_stated(model, stated)
    config = hf_config.read_config(path.parent)
    if lowercase is None:
        vocab_classes.check_is_bert(path.parent, config)
        lowercase = config.settings.get("do_lower_case")
    if lowercase is None:
        lowercase = _proven_lowercase(model.pieces)
    return vocab_classes.bert_spec(model, config, lowercase=lowercase)


def _as_stated[VocabModel: (Bpe, WordPiece)](model: VocabModel, stated: sidecar.Sidecar) -> Spec:
    with parsing("sidecar"):
        settings = {key: value for key, value in stated.model.items() if key not in _NOT_SETTINGS}
        return stated.around(replace(model, **settings))


def _read_lines(data: bytes) -> Pieces:
    """A token's id is its line. Of two lines alike the later counts, as in tokenizers."""
    data = data.rstrip()
    check_id_range(0, data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n"))
    with parsing("UTF-8 vocab.txt"):
        lines = [line.rstrip().decode() for line in data.splitlines()]
    if "" in lines:
        log.warning("Line %d of the vocabulary is empty, and takes an id.", lines.index("") + 1)
    return pieces_by_id({line: id_ for id_, line in enumerate(lines) if line})[0]


def _proven_lowercase(pieces: Pieces) -> bool:
    """Many capitals prove a cased tokenizer. Thousands of Latin words with no capital and no
    accent among them prove BERT's uncased one."""
    words = [word for piece in pieces if (word := (piece or "").removeprefix("##")).isalpha()]
    capitals = sum(word != word.lower() for word in words)
    if capitals > len(words) / 100:
        return False
    latin = sum(map(str.isascii, words))
    accents = not all(unicodedata.is_normalized("NFD", word) for word in words)
    if not capitals and not accents and latin > max(2000, len(words) * 0.75):
        return True
    raise TokwrightError(
        "Neither the vocabulary nor a tokenizer_config.json beside it shows whether text is "
        "lowercased. Pass --uncased or --cased (in Python, lowercase=True or False)."
    )


def _read_bpe(data: bytes, path: Path, prefix: str) -> Bpe:
    with parsing("vocab.json"):
        vocab = msgspec.json.decode(data, type=dict[str, int])
    names = (path.name.replace("vocab.json", "merges.txt"), "merges.txt", "vocab.bpe")
    merges = next(
        (file for name in names if (file := path.with_name(name)) != path and file.is_file()), None
    )
    if merges is None:
        raise TokwrightError("A vocab.json needs its merges. Put merges.txt beside it.")
    pieces, aliases = pieces_by_id(vocab)
    with naming(merges), parsing("merges.txt"):
        model = Bpe(pieces, merge_ids(_read_merges(merges), vocab, prefix), aliases=aliases)
        _check_whole(model, vocab, merges)
    return model


def _check_whole(model: Bpe, vocab: Mapping[str, int], merges: Path) -> None:
    """A list that was cut at a line end parses, but leaves out many ways to join two tokens."""
    unmade = np.flatnonzero(np.bincount(model.merges[:, 2], minlength=len(model.pieces)) == 0)
    joinable = sum(
        any(piece[:cut] in vocab and piece[cut:] in vocab for cut in range(1, len(piece)))
        for piece in map(model.pieces.__getitem__, unmade.tolist())
        if piece
    )
    if joinable > len(model.pieces) / 10:
        raise ValueError(f"no merge makes {joinable} of the tokens")
    if joinable > len(model.pieces) / 100:
        log.warning("%s may be cut short: no merge makes %d of the tokens.", merges, joinable)


def _read_merges(path: Path) -> Sequence[str]:
    lines = re.split(r"\r\n|\r|\n", read_text(path))
    merges = []
    for number, line in enumerate(lines, 1):
        merge = line.strip(" \t")
        if merge and not merge.startswith("#version"):
            if merge.count(" ") != 1:
                raise TokwrightError(f"Line {number} is not two tokens with a space between them.")
            merges.append(merge)
    return merges


def write(spec: Spec, folder: Path) -> Path:
    """Write the vocabulary and its config, and a sidecar if no class of transformers fits it."""
    spec = as_tokenizers(spec)
    model = spec.model
    if isinstance(model, WordPiece):
        path = folder / "vocab.txt"
        path.write_bytes(_lines(spec.pieces[: len(model.pieces)]))
    elif isinstance(model, Bpe):
        path = folder / "vocab.json"
        _write_bpe(model, path)
    else:
        raise UnsupportedError(f"It is {type(model).__name__}, and not WordPiece or BPE.")
    settings = vocab_classes.fitting_class(spec)
    hf_folder.write_config(spec, folder, settings or {})
    if settings is None:
        sidecar.write_beside(spec, path, _settings(model))
    return path


def _settings(model: Bpe | WordPiece) -> dict[str, Any]:
    return {f.name: getattr(model, f.name) for f in fields(model) if f.name not in _NOT_SETTINGS}


def _lines(pieces: Sequence[str | None]) -> bytes:
    lines = [(piece or "").encode() for piece in pieces]
    for line in lines:
        if line != line.rstrip() or len(line.splitlines()) > 1:
            raise UnsupportedError(f"A line cannot hold its token {line.decode()!r}.")
    return b"\n".join([*lines, b""])


def _write_bpe(model: Bpe, path: Path) -> None:
    vocab: Mapping[str, int] = {p: id_ for id_, p in enumerate(model.pieces) if p is not None}
    path.write_bytes(msgspec.json.encode({**vocab, **model.aliases}))
    if (lines := merge_lines(model)) is None:
        raise UnsupportedError("A line cannot hold a merge whose tokens have spaces in them.")
    path.with_name("merges.txt").write_bytes(_lines(["#version: 0.2", *lines]))
