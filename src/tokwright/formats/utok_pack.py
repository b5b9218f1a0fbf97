"""utok packs: zstd over a magic line, a count, and each rank's length (LEB128) and bytes."""

from tokwright.byte_alphabet import unspell
from tokwright.errors import TokwrightError
from tokwright.formats.files import compress, decompress, parsing
from tokwright.formats.rank_file import from_tokens
from tokwright.formats.tokenizer_json import check_id_range
from tokwright.models import Pieces, Ranks

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAGIC = b"UTOK1\n"


def read(packed: bytes) -> Ranks:
    data = decompress(packed)
    if not data.startswith(_MAGIC):
        raise TokwrightError("This zstd file is not a whole utok pack. Unpack any other tokenizer.")
    at = len(_MAGIC) + 4
    count = int.from_bytes(data[len(_MAGIC) : at], "little")
    check_id_range(0, count - 1)
    tokens = []
    with parsing("utok pack"):
        for _ in range(count):
            length, at = (data[at], at + 1) if data[at] < 0x80 else _long_length(data, at)
            tokens.append(data[at : at + length])
            at += length
        if at != len(data):
            raise ValueError(f"its tokens take {at} bytes of {len(data)}")
    return from_tokens(tokens)


def _long_length(data: bytes, start: int) -> tuple[int, int]:
    length = 0
    for index in range(5):
        length |= (data[start + index] & 0x7F) << 7 * index
        if data[start + index] < 0x80:
            return length, start + index + 1
    raise ValueError("a length has no end")


def write(pieces: Pieces) -> bytes:
    data = bytearray(_MAGIC + len(pieces).to_bytes(4, "little"))
    for token in unspell(pieces).to_bytes():
        length = len(token)
        while length >= 0x80:
            data.append(length & 0x7F | 0x80)
            length >>= 7
        data.append(length)
        data += token
    return compress(bytes(data))
