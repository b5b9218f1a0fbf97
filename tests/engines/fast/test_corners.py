"""Tokenizers at the edge of what the kernels assume: each is refused or gives the right ids."""

from contextlib import suppress
from itertools import product

import pytest

from tests.engines.agreement import assert_same_ids
from tests.engines.made_up import bpe, metaspace, replace_step, sentencepiece, unigram, with_added
from tokwright.byte_alphabet import ALPHABET, FALLBACK_PIECES
from tokwright.errors import UnsupportedError
from tokwright.models import PieceKind, WordPiece
from tokwright.spec import Spec, byte_level_step

pytestmark = pytest.mark.usefixtures("scratch_tables")

BYTES = dict.fromkeys(FALLBACK_PIECES, 0)
PREFIXING = byte_level_step(add_prefix_space=True)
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
    "no merges and no unknown token": (Spec(bpe("a")), "ab"),
    "merges across a dropped character": (Spec(bpe("ab", ["a b"])), ["a", "b", "x" * 20]),
}


@pytest.mark.parametrize("name", CORNERS)
def test_a_corner_is_refused_or_right(name):
    spec, parts = CORNERS[name]
    texts = ["".join(chosen) for length in range(5) for chosen in product(parts, repeat=length)]
    with suppress(UnsupportedError):
        assert_same_ids(spec, [*texts, "".join(texts)])
