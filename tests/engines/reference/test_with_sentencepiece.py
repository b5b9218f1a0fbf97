import pickle
from dataclasses import replace

import pytest
import sentencepiece

from tests import real
from tokwright.engines.engine import Specials
from tokwright.engines.reference import reference_engine
from tokwright.spec import AddedToken


@pytest.fixture(scope="module")
def mistral(published):
    return reference_engine(published("mistral-v1").spec)


@pytest.fixture(scope="module")
def library():
    return sentencepiece.SentencePieceProcessor(model_file=str(real.tokenizer_path("mistral-v1")))


def test_the_spelling_of_a_control_token_is_ordinary_text(mistral):
    assert mistral.encode_text("<s>old</s>").tolist() == [523, 28713, 28767, 738, 700, 28713, 28767]


def test_an_unknown_character_falls_back_to_bytes_and_decodes(mistral):
    ids = mistral.encode_text("a𓀀b")
    assert ids.tolist() == [264, 243, 150, 131, 131, 28726]
    assert mistral.decode(ids) == "a𓀀b"


def test_each_part_between_parsed_tokens_is_encoded_alone(mistral, library):
    ids = mistral.encode_text("<s>cat</s> dog", Specials(parse=True))
    assert ids.tolist() == [1, *library.encode("cat"), 2, *library.encode(" dog")]
    assert mistral.decode(ids) == "<s>cat</s> dog"


def test_an_ordinary_added_token_always_matches(mistral, library):
    added = (*mistral.spec.added_tokens, AddedToken(32000, "zorb", special=False))
    engine = reference_engine(replace(mistral.spec, added_tokens=added))
    ids = engine.encode_text("a zorb rolls")
    assert ids.tolist() == [*library.encode("a "), 32000, *library.encode(" rolls")]
    assert engine.decode(ids) == "a zorb rolls"


def test_the_engine_pickles(mistral, library):
    mistral.encode_text("loaded")
    assert pickle.loads(pickle.dumps(mistral)).encode_text("hi").tolist() == library.encode("hi")
