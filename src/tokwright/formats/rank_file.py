"""tiktoken's rank files: on each line a token in base64, a space and its rank."""

import binascii
import re
from collections.abc import Sequence

import numpy as np

from tokwright.batch import TextBatch
from tokwright.byte_alphabet import ALPHABET, unspell
from tokwright.errors import TokwrightError, VocabularyError
from tokwright.formats.files import parsing
from tokwright.formats.tokenizer_json import MAX_IDS, check_id_range
from tokwright.models import Pieces, Ranks

_LINE = rb"[A-Za-z0-9+/=]++[ \t]++\d{1,18}+[ \t]*+(?:[\r\n]|\Z)\s*+"
_LINES = re.compile(rb"\s*+(?:%b)*+" % _LINE)
_FIRST_LINE = re.compile(rb"\s*+" + _LINE)
_LETTERS = np.array([ord(letter) for letter in ALPHABET], "<u2")


def is_rank_file(data: bytes) -> bool:
    return bool(_FIRST_LINE.match(data))


def read(data: bytes) -> Ranks:
    good = _LINES.match(data)
    if good and good.end() < len(data):
        line = data.count(b"\n", 0, good.end()) + 1
        raise TokwrightError(
            f"Line {line} is not a token in base64 and a rank. Download or save the file again."
        )
    fields = data.split(maxsplit=2 * MAX_IDS)
    check_id_range(0, (len(fields) - 1) // 2)
    with parsing("rank file"):
        tokens = list(map(binascii.a2b_base64, fields[::2]))
    return from_tokens(tokens, list(map(int, fields[1::2])))


def from_tokens(tokens: Sequence[bytes], ranks: Sequence[int] | None = None) -> Ranks:
    """The model of these tokens, ranked by position unless told. An empty token is a hole."""
    table = TextBatch.from_bytes(tokens)
    ended = np.insert(_LETTERS[table.data], table.offsets[1:], 0)
    pieces: list[str | None] = [*ended.tobytes().decode("utf-16-le").split("\0")[:-1]]
    for index in np.flatnonzero(table.lengths == 0).tolist():
        pieces[index] = None
    if ranks is None or ranks == list(range(len(ranks))):
        return Ranks(pieces)
    check_id_range(min(ranks), max(ranks))
    placed: list[str | None] = [None] * (max(ranks) + 1)
    for piece, rank in zip(pieces, ranks, strict=True):
        if placed[rank] is not None:
            raise VocabularyError(
                f"Two tokens have the rank {rank}. The file may have been cut short: "
                "download or save it again."
            )
        placed[rank] = piece
    return Ranks(placed)


def write(pieces: Pieces) -> bytes:
    return b"".join(
        b"%b %d\n" % (binascii.b2a_base64(token, newline=False), rank)
        for rank, token in enumerate(unspell(pieces).to_bytes())
        if token
    )
