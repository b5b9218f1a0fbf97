import pytest
from tokenizers import Tokenizer as Reference

import tokwright
from tests import real
from tests.corpus.samples import RECORDS, TEXTS, jsonl
from tokwright import TokwrightError


@pytest.fixture(scope="module")
def expected():
    reference = Reference.from_file(str(real.tokenizer_path("gpt2")))
    return [one.ids for one in reference.encode_batch(TEXTS)]


def test_a_text_some_texts_and_a_corpus(published, expected, tmp_path):
    tok, path = published("gpt2"), tmp_path / "a.jsonl"
    path.write_bytes(jsonl(RECORDS))
    for given in ({"text": TEXTS}, {"text": iter(TEXTS)}, {"corpus": path}):
        assert tokwright.encode(tok, **given).to_dict()["ids"] == expected
    counted = tokwright.count(tok, corpus=path)
    assert (int(counted), counted.documents) == (sum(map(len, expected)), len(TEXTS))
    assert counted.bytes == len("".join(TEXTS).encode())
    assert tokwright.decode(tok, expected[1]).text == TEXTS[1]


def test_a_text_that_spells_a_path_is_text(published):
    tok = published("gpt2")
    for text in (__file__, [__file__]):
        assert tokwright.count(tok, text).bytes == len(__file__.encode())


def test_bytes_in_a_named_encoding(published, expected):
    tok, data = published("gpt2"), TEXTS[1].encode("cp1252")
    for text in (data, [data]):
        assert tokwright.encode(tok, text, encoding="cp1252").ids.tolist() == [expected[1]]
        with pytest.raises(TokwrightError, match="encoding"):
            tokwright.count(tok, text)


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        (
            "gpt2",
            "it ends with <|endoftext|> here",
            [270, 5645, 351, 1279, 91, 437, 1659, 5239, 91, 29, 994],
        ),
        ("mistral-v1", "<s>old</s>", [523, 28713, 28767, 738, 700, 28713, 28767]),
        ("xlmr", "<s>old</s>", [4426, 7, 2740, 18345, 42946, 7, 2740]),
        ("mistral-v1", "a𓀀b", [264, 243, 150, 131, 131, 28726]),
    ],
)
def test_special_tokens_and_rare_characters_in_text_stay_text(published, name, text, ids):
    assert tokwright.encode(published(name), text).ids.tolist() == [ids]
    assert tokwright.decode(published(name), ids).text == text


def test_saved_padding_and_truncation_are_ignored(published):
    rows = tokwright.encode(published("minilm"), ["hello world", "a " * 500]).ids
    assert rows.lengths.tolist() == [2, 500]


def test_half_a_surrogate_pair_in_json(published, tmp_path):
    (tmp_path / "a.jsonl").write_text(r'{"text":"a\ud83db"}')
    result = tokwright.encode(published("llama3"), corpus=tmp_path / "a.jsonl")
    assert (result.ids.tolist(), result.reading.replaced_surrogates) == ([[64, 5809, 65]], 1)


@pytest.mark.parametrize(
    ("name", "text"), [("llama3", " " * 1_000_000 + "x"), ("o200k", "q" * 200_000)], ids=" q"
)
def test_long_runs_round_trip(published, name, text):
    ids = tokwright.encode(published(name), text).ids[0]
    assert tokwright.decode(published(name), ids).text == text
