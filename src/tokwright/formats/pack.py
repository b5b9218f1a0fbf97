"""Our pack: a whole Spec in one small file that is read without a loop over tokens or merges.

    magic | version (u32) | SHA-256 of the rest | zstd(header size (u32) | JSON header | sections)

A piece that a merge spells is not stored: it is joined again from its two parts.
"""

import hashlib
import struct
from dataclasses import fields
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokwright.errors import TokwrightError
from tokwright.formats.files import (
    MAX_FILE_BYTES,
    check_entries,
    check_version,
    compress,
    decompress,
    parsing,
)
from tokwright.formats.sidecar import Pipeline
from tokwright.formats.tokenizer_json import check_id_range
from tokwright.models import Bpe, Model, Ranks, SentencePiece, Unigram, WordLevel, WordPiece
from tokwright.spec import Spec

MAGIC = b"\x89TOKPACK"
VERSION = 1

_PREFIX = struct.Struct("<8sI32s")
_MODELS: dict[str, type[Model]] = {
    model.__name__: model for model in (Bpe, WordPiece, WordLevel, Unigram, Ranks, SentencePiece)
}
_Parts = list[NDArray[Any]]
_SPELLED, _HOLE, _JOINED = range(3)
_MAX_DEPTH = 64
"""A piece that is more merges deep than this is stored, which bounds the work of reading."""


class _Header(msgspec.Struct):
    model: str
    settings: dict[str, Any]
    separator: str
    sections: dict[str, int]
    """Each section's size in bytes, in the order in which they follow."""
    pipeline: Pipeline


def write(spec: Spec) -> bytes:
    packed = compress(_payload(spec, join=True))
    return _PREFIX.pack(MAGIC, VERSION, hashlib.sha256(packed).digest()) + packed


def digest(spec: Spec) -> str:
    """A hash of everything in a Spec."""
    return hashlib.sha256(_payload(spec, join=False)).hexdigest()


def _payload(spec: Spec, *, join: bool) -> bytes:
    model = spec.model
    settings = {field.name: getattr(model, field.name) for field in fields(model)}
    pieces = np.array([*settings.pop("pieces"), None], object)[:-1]
    states = np.where(np.equal(pieces, None), _HOLE, _SPELLED).astype(np.uint8)  # type: ignore[call-overload]
    if join and isinstance(model, Bpe) and not model.continuing_prefix:
        states[_joinable(pieces, model.merges)] = _JOINED
    spelled = pieces[states == _SPELLED].tolist()
    letters = "".join(spelled)
    separator = next(letter for letter in map(chr, range(0xD800)) if letter not in letters)
    sections = {"states": states.tobytes(), "pieces": separator.join([*spelled, ""]).encode()}
    for name in ("merges", "scores", "kinds", "charsmap"):
        if name in settings:
            sections[name] = _encode(name, settings.pop(name))
    sizes = {name: len(section) for name, section in sections.items()}
    header = _Header(type(model).__name__, settings, separator, sizes, Pipeline.of(spec))
    text = msgspec.json.encode(header)
    return b"".join([len(text).to_bytes(4, "little"), text, *sections.values()])


def _first_merges(merges: NDArray[np.int32], size: int) -> _Parts:
    """For each id, the two parts in the first merge that makes it, or the id itself twice."""
    first = np.arange(len(merges), len(merges) + size)
    np.minimum.at(first, merges[:, 2], np.arange(len(merges)))
    own = np.arange(size)
    return [np.append(merges[:, side], own)[first] for side in (0, 1)]


def _levels(parts: _Parts, known: NDArray[np.bool_]) -> list[NDArray[np.int64]]:
    """The ids that are not known, in groups whose parts are known or in an earlier group."""
    known = known.copy()
    levels: list[NDArray[np.int64]] = []
    waiting = np.flatnonzero(~known)
    left, right = parts
    while (
        len(levels) < _MAX_DEPTH and (ready := known[left[waiting]] & known[right[waiting]]).any()
    ):
        levels.append(waiting[ready])
        known[levels[-1]] = True
        waiting = waiting[~ready]
    return levels


def _joinable(pieces: NDArray[np.object_], merges: NDArray[np.int32]) -> NDArray[np.int64]:
    parts = _first_merges(merges, len(pieces))
    made = np.unique(merges[:, 2])
    stored = np.ones(len(pieces), np.bool_)
    stored[made] = pieces[parts[0][made]] + pieces[parts[1][made]] != pieces[made]
    return np.concatenate([np.zeros(0, np.int64), *_levels(parts, stored)])


def _encode(name: str, value: Any) -> bytes:
    """Numbers go a byte plane at a time, and those that mostly count up as differences."""
    if name == "merges":
        columns = np.array(value.T, "<i4", order="C")
        columns[2, 1:] = np.diff(columns[2])
        return _planes(columns)
    if name == "scores":
        return _planes(np.diff(value.astype("<f8").view("<i8"), prepend=0))
    return bytes(value) if name == "charsmap" else bytes(value.astype(np.uint8).tobytes())


def _planes(numbers: NDArray[Any]) -> bytes:
    return numbers.reshape(-1).view(np.uint8).reshape(-1, numbers.itemsize).T.tobytes()


def _from_planes(section: bytes, dtype: str) -> NDArray[Any]:
    planes = np.frombuffer(section, np.uint8).reshape(np.dtype(dtype).itemsize, -1)
    return np.stack(list(planes), axis=1).view(dtype).reshape(-1)


def read(data: bytes) -> Spec:
    _, version, checksum = _PREFIX.unpack_from(data.ljust(_PREFIX.size))
    if len(data) > _PREFIX.size:
        check_version(version, VERSION, "pack")
    packed = memoryview(data)[_PREFIX.size :]
    if hashlib.sha256(packed).digest() != checksum:
        raise TokwrightError("The pack's checksum is wrong: it is damaged or cut. Copy it again.")
    payload = decompress(packed)
    with parsing("pack"):
        at = 4 + int.from_bytes(payload[:4], "little")
        check_entries(payload[4:at])
        header = msgspec.json.decode(payload[4:at], type=_Header)
        sections = {}
        for name, size in header.sections.items():
            sections[name], at = payload[at : at + size], at + size
        return header.pipeline.around(_model(header, sections))


def _model(header: _Header, sections: dict[str, bytes]) -> Model:
    kind, values = _MODELS[header.model], header.settings
    if kind is Bpe:
        left, right, steps = _from_planes(sections["merges"], "<i4").reshape(3, -1)
        values["merges"] = np.stack([left, right, np.cumsum(steps, dtype=np.int32)], axis=1)
    if kind in (Unigram, SentencePiece):
        scores = np.cumsum(_from_planes(sections["scores"], "<i8")).view(np.float64)
        with np.errstate(all="ignore"):
            values["scores"] = scores if kind is Unigram else scores.astype(np.float32)
    if kind is SentencePiece:
        values["kinds"] = np.frombuffer(sections["kinds"], np.uint8).copy()
        values["charsmap"] = sections["charsmap"]
    states = np.frombuffer(sections["states"], np.uint8)
    check_id_range(0, len(states) - 1)
    spelled = sections["pieces"].decode().split(header.separator, len(states))[:-1]
    if len(spelled) != np.count_nonzero(states == _SPELLED):
        raise ValueError("it has the wrong number of pieces")
    if kind is not Bpe and len(spelled) == len(states):
        return kind(**values, pieces=spelled)
    pieces = np.full(len(states), None, object)
    pieces[states == _SPELLED] = spelled
    if kind is Bpe:
        unused = _join(pieces, states, values["merges"])
        if not values.get("continuing_prefix") and not values.get("aliases"):
            _check_spellings(pieces, states, unused)
    return kind(**values, pieces=pieces.tolist())


def _join(
    pieces: NDArray[np.object_], states: NDArray[np.uint8], merges: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Spell the pieces that were left out. Gives the merges that took no part in that."""
    parts, stored = _first_merges(merges, len(states)), states == _SPELLED
    lengths = np.zeros(len(states), np.int64)
    lengths[stored] = list(map(len, pieces[stored]))
    levels = _levels(parts, stored)
    if sum(map(len, levels)) != np.count_nonzero(states == _JOINED) or _HOLE in states[merges]:
        raise ValueError("a merge names a piece that is not there")
    for ids in levels:
        left, right = parts[0][ids], parts[1][ids]
        lengths[ids] = lengths[left] + lengths[right]
        # Each level can double a piece's length.
        if lengths.sum() > MAX_FILE_BYTES // 4:
            raise ValueError("its pieces are far too long")
        pieces[ids] = pieces[left] + pieces[right]
    left, right, made = merges.T
    unused: NDArray[np.int32] = merges[
        stored[made] | (parts[0][made] != left) | (parts[1][made] != right)
    ]
    return unused


def _check_spellings(
    pieces: NDArray[np.object_], states: NDArray[np.uint8], merges: NDArray[np.int32]
) -> None:
    """The fast engine merges ids and the reference merges spellings, so the two must agree."""
    left, right, made = pieces[merges.T]
    if (left + right != made).any():
        raise ValueError("a merge does not spell the piece that it makes")
    if len({None, *pieces.tolist()}) <= np.count_nonzero(states != _HOLE):
        raise ValueError("a piece has more than one id")
