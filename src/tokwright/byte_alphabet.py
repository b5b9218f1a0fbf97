"""GPT-2's spelling of the 256 bytes as printable characters, and `<0xNN>` fallback pieces."""

from collections.abc import Sequence

import numpy as np

from tokwright.batch import TextBatch, offsets_from

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_SHIFTED = [byte for byte in range(256) if byte not in _PRINTABLE]

ALPHABET = "".join(
    chr(byte if byte in _PRINTABLE else 256 + _SHIFTED.index(byte)) for byte in range(256)
)
"""`ALPHABET[b]` spells byte b."""

FALLBACK_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))

_BYTE_OF = np.full(ord(max(ALPHABET)) + 2, -1, np.int16)
_BYTE_OF[[ord(letter) for letter in ALPHABET]] = range(256)


def spell(data: bytes) -> str:
    """Bytes as a byte-level piece: `b" the"` is `Ġthe`."""
    return data.decode("latin-1").translate(ALPHABET)


def unspell(pieces: Sequence[str | None]) -> TextBatch:
    """The bytes of each byte-level piece: none for a hole, or a piece in another alphabet."""
    spelled = [piece or "" for piece in pieces]
    lengths = np.fromiter(map(len, spelled), np.int64, len(spelled))
    letters = np.frombuffer("".join(spelled).encode("utf-32-le"), np.uint32)
    data = _BYTE_OF.take(letters, mode="clip")
    foreign = np.zeros(len(lengths), np.bool_)
    foreign[np.searchsorted(np.cumsum(lengths), np.flatnonzero(data < 0), side="right")] = True
    kept = data[np.repeat(~foreign, lengths)].astype(np.uint8)
    return TextBatch(kept, offsets_from(np.where(foreign, 0, lengths)))
