"""GGUF, the file of llama.cpp. Only the keys at its start are read, never the tensors."""

import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np

from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats.detection import GGUF_MAGIC
from tokwright.formats.gguf_keys import Keys
from tokwright.formats.gguf_reading import spec_from
from tokwright.formats.tokenizer_json import MAX_IDS
from tokwright.outputs import StrPath
from tokwright.spec import Spec

MAX_KEY_BYTES = 256 << 20
"""The limit on all keys together. The largest published vocabularies take about 15 MB."""
MAX_KEYS = 1 << 16

_STRING, _ARRAY = 8, 9
_NUMBERS = {
    0: "B",
    1: "b",
    2: "H",
    3: "h",
    4: "I",
    5: "i",
    6: "f",
    7: "?",
    10: "Q",
    11: "q",
    12: "d",
}


def read(path: StrPath) -> Spec:
    with Path(path).open("rb") as file:
        if file.read(len(GGUF_MAGIC)) != GGUF_MAGIC:
            raise TokwrightError("This is not a GGUF file: it does not start with GGUF.")
        size = min(file.seek(0, 2), MAX_KEY_BYTES)
        with mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) as data:
            try:
                keys = _Parser(data).keys()
            except (struct.error, OverflowError, ValueError) as error:
                raise TokwrightError(
                    f"This GGUF file is cut short or damaged, or its keys take over "
                    f"{MAX_KEY_BYTES >> 20} MB ({error}). Download it again."
                ) from error
    return spec_from(keys)


def write(spec: Spec, path: StrPath) -> None:
    """Write a file that holds only a vocabulary, as near to the Spec as llama.cpp can come."""
    from gguf import GGUFValueType, GGUFWriter

    from tokwright.formats.gguf_writing import keys_from

    keys = keys_from(spec)
    writer = GGUFWriter(path, "llama")  # An architecture is required, but has no effect on ids.
    for name, value in keys.items():
        if isinstance(value, int) and not isinstance(value, bool):
            writer.add_uint32(name, value)
        elif isinstance(value, bytes):
            writer.add_array(name, value)
        else:
            writer.add_key_value(name, value, GGUFValueType.get_type(value))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
    finally:
        writer.close()


class _Parser:
    """The gguf package's reader takes seconds over a vocabulary, and trusts every length."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        self._position = len(GGUF_MAGIC)
        self._order = ">" if data[4:6] == b"\0\0" else "<"

    def keys(self) -> Keys:
        version, _, count = struct.unpack(f"{self._order}IQQ", self._take(20))
        if version not in (2, 3):
            raise UnsupportedError(f"This is GGUF version {version}. Versions 2 and 3 can be read.")
        if count > MAX_KEYS:
            raise ValueError(f"{count} keys")
        keys = Keys()
        for _ in range(count):
            name = self._strings(1)[0]
            keys[name] = self._value()
        return keys

    def _take(self, size: int) -> bytes:
        if size > len(self._data) - self._position:
            raise ValueError(f"no {size} bytes at {self._position}")
        self._position += size
        return self._data[self._position - size : self._position]

    def _value(self) -> Any:
        (kind,) = struct.unpack(f"{self._order}I", self._take(4))
        if kind == _ARRAY:
            return self._array(*struct.unpack(f"{self._order}IQ", self._take(12)))
        (value,) = self._array(kind, 1)
        return value if kind == _STRING else value.item()

    def _array(self, kind: int, count: int) -> Any:
        if kind == _STRING:
            return self._strings(count)
        if kind not in _NUMBERS:
            raise ValueError(f"a value of type {kind}")
        dtype = np.dtype(self._order + _NUMBERS[kind])
        return np.frombuffer(self._take(count * dtype.itemsize), dtype)

    def _strings(self, count: int) -> list[str]:
        if count > MAX_IDS:
            raise ValueError(f"a list of {count} strings, where the limit is {MAX_IDS}")
        length_at = struct.Struct(f"{self._order}Q").unpack_from
        data, end, size = self._data, self._position, len(self._data)
        strings = []
        for _ in range(count):
            begin = end + 8
            end = begin + length_at(data, end)[0]
            if end > size:
                raise ValueError(f"no {end - begin} bytes at {begin}")
            strings.append(data[begin:end].decode())
        self._position = end
        return strings
