import pytest
import sentencepiece
import tiktoken
from tokenizers import pre_tokenizers

import tokwright
from tests.conversion.libraries import auto_tokenizer
from tests.formats import toys
from tests.formats.sentencepiece_toys import trained
from tests.formats.toys import TEXT, ids
from tokwright.errors import TokwrightError


@pytest.mark.parametrize("make", [toys.bpe, toys.wordpiece, toys.unigram])
def test_a_tokenizers_object(make):
    expected = make().encode(TEXT).ids
    padded = make()
    padded.enable_padding(length=99)
    assert ids(tokwright.load(padded), TEXT, add_special_tokens=True) == expected


def test_a_transformers_object_keeps_its_additions_roles_and_template(tmp_path):
    toys.save(tmp_path / "tokenizer.json", toys.bpe())
    toys.save(tmp_path / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"})
    live = auto_tokenizer(tmp_path)
    live.add_special_tokens({"pad_token": "<fill>"})
    live.chat_template = "{{ messages }}"
    tokenizer = tokwright.load(live)
    text = TEXT + "<fill>"
    assert ids(tokenizer, text, add_special_tokens=True, parse_special=True) == live.encode(text)
    assert tokenizer.spec.role_id("pad") == live.pad_token_id
    assert (tokenizer.name, tokenizer.spec.chat_template) == (str(tmp_path), "{{ messages }}")


def test_a_tiktoken_object():
    ranks = {token: rank for rank, token in enumerate(toys.TOKENS)}
    live = tiktoken.Encoding(
        "toy", pat_str=toys.PATTERN, mergeable_ranks=ranks, special_tokens={"<tool>": 270}
    )
    tokenizer = tokwright.load(live)
    assert ids(tokenizer, TEXT) == live.encode_ordinary(TEXT)
    assert ids(tokenizer, TEXT, parse_special=True) == live.encode(TEXT, allowed_special="all")
    assert (tokenizer.name, tokenizer.vocab_size) == ("toy", 271)


def test_a_sentencepiece_object():
    live = sentencepiece.SentencePieceProcessor(model_proto=trained("nfkc"))
    assert ids(tokwright.load(live), TEXT) == live.encode(TEXT)


def test_a_step_written_in_python_is_refused():
    live = toys.bpe()
    live.pre_tokenizer = pre_tokenizers.PreTokenizer.custom(object())
    with pytest.raises(TokwrightError, match="written in Python"):
        tokwright.load(live)


@pytest.mark.parametrize("other", [None, 7, b"gpt2", {"model": {}}])
def test_any_other_object_is_refused(other):
    with pytest.raises(TokwrightError, match="is not a tokenizer"):
        tokwright.load(other)
