"""The models that turn a piece of text into ids. A model's class names its reference library.

`pieces[i]` is the spelling of id i as tokenizer.json has it (`Ġthe`, `▁the`, `##ing`), or None
where the id space has a hole.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Pieces = Sequence[str | None]


@dataclass(frozen=True, eq=False)
class Bpe:
    """BPE by a list of merges. Reference: tokenizers."""

    pieces: Pieces
    merges: NDArray[np.int32]
    """Shape (merges, 3): the left, right and resulting id, earliest merge first."""
    unk_token: str | None = None
    byte_fallback: bool = False
    fuse_unk: bool = False
    ignore_merges: bool = False
    continuing_prefix: str = ""
    word_suffix: str = ""
    aliases: Mapping[str, int] = field(default_factory=dict)
    """Further spellings of ids that `pieces` already names."""


@dataclass(frozen=True, eq=False)
class WordPiece:
    """Greedy longest match within a word. Reference: tokenizers."""

    pieces: Pieces
    unk_token: str = "[UNK]"
    continuing_prefix: str = "##"
    max_word_length: int = 100
    aliases: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class WordLevel:
    """One id a word. Reference: tokenizers."""

    pieces: Pieces
    unk_token: str
    aliases: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Unigram:
    """The best-scoring path through a word. Reference: tokenizers."""

    pieces: Pieces
    scores: NDArray[np.float64]
    unk_id: int | None = None
    byte_fallback: bool = False


@dataclass(frozen=True, eq=False)
class Ranks:
    """Byte-level BPE in which a token's id is also its merge priority. Reference: tiktoken.

    Its Spec has one `Split` step (the pattern, as tiktoken reads it) and then `ByteLevel`.
    """

    pieces: Pieces


class PieceKind(IntEnum):
    """SentencePiece's piece types; GGUF numbers its token types the same way."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


@dataclass(frozen=True, eq=False)
class SentencePiece:
    """A whole SentencePiece model, its own normalizer included. Reference: sentencepiece.

    Its Spec has no normalizers, splitters or decoders. Control and unknown pieces are also
    special added tokens there; user-defined pieces are matched by the model itself.
    """

    algorithm: Literal["unigram", "bpe", "word", "char"]
    pieces: Pieces
    scores: NDArray[np.float32]
    kinds: NDArray[np.uint8]
    byte_fallback: bool = False
    charsmap: bytes = b""
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    escape_whitespaces: bool = True
    whitespace_as_suffix: bool = False


Model = Bpe | WordPiece | WordLevel | Unigram | Ranks | SentencePiece
