"""Tokenizers at the edge of what the kernels assume: each is refused or gives the right ids."""

from contextlib import suppress
from itertools import product

import pytest

from tests.engines.agreement import assert_same_ids
from tests.engines.made_up import (
    bpe,
    metaspace,
    replace_step,
    sentencepiece,
    spelled,
    unigram,
    with_added,
)
from tokwright.byte_alphabet import ALPHABET, FALLBACK_PIECES
from tokwright.errors import UnsupportedError
from tokwright.models import PieceKind, WordPiece
from tokwright.spec import Spec, byte_level_step

pytestmark = pytest.mark.usefixtures("scratch_tables")

BYTES = dict.fromkeys(FALLBACK_PIECES, 0)
PREFIXING = byte_level_step(add_prefix_space=True)
WHITE_SPACE = {"type": "WhitespaceSplit"}
NORMALIZED = {"special": False, "normalized": True}

CORNERS = {
    "a continuing prefix of ▁": (
        Spec(WordPiece(["<unk>", "a", "▁", "▁▁"], "<unk>", "▁"), (), (metaspace("never"),)),
        "a ",
    ),
    "a continuing prefix of a space": (
        Spec(WordPiece(["<unk>", "a", "▁", "▁a", " a"], "<unk>", " "), (), (metaspace("never"),)),
        "a ",
    ),
    "one step that comes twice": (Spec(bpe(ALPHABET), (), (PREFIXING, PREFIXING)), "a "),
    "added tokens that normalize alike": (
        with_added(
            Spec(bpe("ab"), (replace_step("b", "a"),)), ("ab", NORMALIZED), ("ba", NORMALIZED)
        ),
        "ab",
    ),
    "the unknown piece in text that falls back to bytes": (
        Spec(unigram({"<unk>": 0, "a": -1, **BYTES}, byte_fallback=True)),
        ["<unk>", "a", "x"],
    ),
    "the same, where an added token for it is normalized to something else": (
        with_added(
            Spec(
                unigram({"<unk>": 0, "a": -1, **BYTES}, byte_fallback=True),
                ({"type": "Prepend", "prepend": "a"},),
            ),
            ("<unk>", NORMALIZED),
        ),
        ["<unk>", "a", "x"],
    ),
    "unknown characters that together spell a piece": (
        Spec(unigram({"<unk>": 30, "xy": 30, "a": 30})),
        "axy",
    ),
    "text that spells a byte token": (
        Spec(unigram({"<unk>": 0, "a": -1, **BYTES}, byte_fallback=True)),
        ["<0x41>", "a", "A"],
    ),
    "a control piece of one character": (
        Spec(sentencepiece("bpe", {"▁": -1, "a": -2}, {"b": PieceKind.CONTROL})),
        "ab ",
    ),
    "merges that spell a control piece": (
        Spec(sentencepiece("bpe", {"▁": -1, "a": -2, "b": -3}, {"ab": PieceKind.CONTROL})),
        "ab ",
    ),
    "a piece that is listed twice": (
        Spec(WordPiece(["<unk>", "a", "##a", "a", "##a"], "<unk>")),
        "a ",
    ),
    "a word limit of zero": (Spec(WordPiece(["<unk>", "a"], "<unk>", "##", 0)), "a "),
    "tokens that hold part of a white space character": (
        Spec(bpe([*spelled(b"\xc2"), *ALPHABET]), (), (WHITE_SPACE, byte_level_step())),
        "a \u2003\xa0",
    ),
    "no merges and no unknown token": (Spec(bpe("a")), "ab"),
    "merges across a dropped character": (Spec(bpe("ab", ["a b"])), ["a", "b", "x" * 20]),
}


def assert_refused_or_right(spec, parts):
    texts = ["".join(chosen) for length in range(5) for chosen in product(parts, repeat=length)]
    with suppress(UnsupportedError):
        assert_same_ids(spec, [*texts, "".join(texts)])


@pytest.mark.parametrize("name", CORNERS)
def test_a_corner_is_refused_or_right(name):
    assert_refused_or_right(*CORNERS[name])


@pytest.mark.parametrize("piece", ["\u0323", "\u3000", "ﬁ", "a"])
def test_a_user_defined_piece_beside_a_character_map_is_refused_or_right(piece, charsmap):
    scores, kinds = {"▁": -1, "a": -2, "ạ": -3}, {piece: PieceKind.USER_DEFINED}
    spec = Spec(sentencepiece("unigram", scores, kinds, charsmap=charsmap))
    assert_refused_or_right(spec, ["a", "\u0323", " ", piece])
