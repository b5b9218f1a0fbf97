import random

import pytest
import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tests import real
from tests.formats.sentencepiece_toys import SETTINGS, trained
from tokwright.engines.reference import reference_engine
from tokwright.errors import TokwrightError, VocabularyError
from tokwright.formats import sentencepiece_model
from tokwright.samples.hard import HARD_TEXTS

TEXTS = list(HARD_TEXTS)


@pytest.mark.parametrize("name", [*SETTINGS, "mistral-v1", "mistral-v3", "t5-spm", "xlmr-spm"])
def test_a_rewritten_model_encodes_as_the_original(name):
    data = trained(name) if name in SETTINGS else real.tokenizer_path(name).read_bytes()
    original = sentencepiece.SentencePieceProcessor(model_proto=data)
    copy = sentencepiece_model.write(sentencepiece_model.read(data))
    rewritten = sentencepiece.SentencePieceProcessor(model_proto=copy)
    assert rewritten.encode(TEXTS) == original.encode(TEXTS)
    for role in ("unk_id", "bos_id", "eos_id", "pad_id"):
        assert getattr(rewritten, role)() == getattr(original, role)()


@pytest.mark.parametrize("length", [117, 118, 119, 128, 1000])
def test_long_pieces_survive(length):
    file = ModelProto.FromString(trained("bpe"))
    file.pieces.add(piece="x" * length, score=-1.5, type=4)
    copy = sentencepiece_model.write(sentencepiece_model.read(file.SerializeToString()))
    last = ModelProto.FromString(copy).pieces[-1]
    assert (last.piece, last.score, last.type) == ("x" * length, -1.5, 4)


@pytest.mark.parametrize(
    ("name", "template"),
    [("mistral-v1", ((1,), ())), ("t5-spm", ((), (1,))), ("xlmr-spm", ((1,), (2,)))],
)
def test_the_template_is_the_one_that_the_model_is_used_with(published, name, template):
    assert published(name).spec.template == template


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"piece": "a"}, "more than one id"),
        ({"piece": ""}, "empty"),
        ({"piece": "<other>", "type": 2}, "2 unknown pieces"),
        ({"piece": "<0x41>", "type": 6}, "1 byte pieces"),
        ({"piece": "<other>", "score": float("nan")}, "finite"),
    ],
)
def test_a_faulty_vocabulary_names_its_fault(entry, message):
    file = ModelProto.FromString(trained("bpe"))
    file.pieces.add(**entry)
    with pytest.raises(VocabularyError, match=message):
        sentencepiece_model.read(file.SerializeToString())


def test_a_file_cut_anywhere_is_refused():
    data = trained("bpe")
    for size in range(len(data)):
        with pytest.raises(TokwrightError):
            sentencepiece_model.read(data[:size])


@pytest.mark.parametrize("name", ["bpe", "nfkc"])
def test_damaged_files_give_an_error_or_a_tokenizer(name):
    whole, rng, read = trained(name), random.Random(0), 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.randrange(min(len(whole), 8000))] = rng.randrange(256)
        try:
            engine = reference_engine(sentencepiece_model.read(bytes(damaged)))
            engine.decode(engine.encode_text("The ｆox, ガス"))
        except TokwrightError:
            continue
        read += 1
    assert 0 < read < 300
