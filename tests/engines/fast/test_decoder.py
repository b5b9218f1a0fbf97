from contextlib import suppress
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from tests.engines.agreement import assert_same_text
from tests.engines.made_up import (
    KINDS,
    RandomTokenizer,
    bpe,
    metaspace,
    replace_step,
    sentencepiece,
    with_added,
)
from tokwright.byte_alphabet import ALPHABET, FALLBACK_PIECES
from tokwright.engines.fast.decoder import FastDecoder
from tokwright.engines.reference import reference_engine
from tokwright.errors import UnsupportedError
from tokwright.spec import Spec, byte_level_step

BYTES, FUSE, SPACES = {"type": "ByteFallback"}, {"type": "Fuse"}, replace_step("▁", " ")
STRIP = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
WORDPIECE = {"type": "WordPiece", "prefix": "##", "cleanup": False}
USUAL = [(byte_level_step(),), (WORDPIECE,), (metaspace(),), (SPACES, BYTES, FUSE, STRIP)]
STEPS = (BYTES, FUSE, SPACES, STRIP, WORDPIECE, metaspace("never"), byte_level_step())


def every_short_row(ids):
    return [list(row) for length in range(4) for row in product(ids, repeat=length)]


def decodes_alike(kind, seed):
    """How many of some decoders the fast one takes on for this tokenizer."""
    spec, random, taken = RandomTokenizer(kind, seed).spec, Random(seed), 0
    own_library = kind == "ranks" or kind.startswith("sp-")
    odd = [tuple(random.choices(STEPS, k=random.randint(0, 3))) for _ in range(4)]
    ids = [*range(spec.size), *[*range(spec.size)[:3], *range(spec.size)[-8:]] * (spec.size // 4)]
    rows = [random.choices(ids, k=random.randint(0, 5)) for _ in range(100)]
    for decoders in [()] if own_library else [*USUAL, *odd]:
        with suppress(UnsupportedError):
            assert_same_text(replace(spec, decoders=decoders), rows)
            taken += 1
    return taken


@pytest.mark.parametrize("kind", KINDS)
def test_random_tokenizers_and_decoders_give_the_reference_text(kind):
    assert sum(decodes_alike(kind, seed) for seed in range(20)) >= 8


def test_a_byte_level_tokenizer_that_has_no_decoder_is_left_to_the_reference():
    spec = Spec(bpe(ALPHABET), (), (byte_level_step(),))
    with pytest.raises(UnsupportedError, match="decoder"):
        FastDecoder(spec, reference_engine(spec))


def test_a_decoder_that_replaces_what_byte_tokens_spell_is_left_to_the_reference():
    model = bpe(["a", "▁", *FALLBACK_PIECES], byte_fallback=True)
    spec = Spec(model, (), (metaspace(),), decoders=(BYTES, FUSE, SPACES))
    with pytest.raises(UnsupportedError, match="decoder"):
        FastDecoder(spec, reference_engine(spec))


def test_an_added_token_is_checked_even_if_the_last_piece_is_blank():
    spec = Spec(bpe("a▁"), (), (metaspace(),), decoders=(metaspace(),))
    assert_same_text(with_added(spec, ("x▁y", {})), every_short_row(range(3)))


def test_control_unknown_and_byte_pieces_of_sentencepiece():
    model = sentencepiece("bpe", {"▁": -1, "a": -2, "▁a": -3}, byte_fallback=True)
    spec = with_added(Spec(model), ("<s>", {}))
    pieces = ("<unk>", "<s>", "▁", "a", "▁a", "<0x20>", "<0xC3>", "<0xA9>")
    assert_same_text(spec, every_short_row([spec.piece_ids[piece] for piece in pieces]))


def test_tokens_of_many_blocks():
    model = bpe(["a" * length for length in (1, 31, 32, 33, 64, 1_000)])
    spec = Spec(model, (), (byte_level_step(),), decoders=(byte_level_step(),))
    assert_same_text(spec, every_short_row(range(6)))
