from dataclasses import replace

import pytest
import sentencepiece
import tokenizers

from tests import real
from tests.formats.sentencepiece_toys import SETTINGS, trained
from tokwright.engines.reference import reference_engine
from tokwright.errors import UnsupportedError
from tokwright.formats import sentencepiece_model, tokenizer_json
from tokwright.formats.sentencepiece_translation import as_sentencepiece, as_tokenizers
from tokwright.samples.generated import generated_texts
from tokwright.samples.hard import HARD_TEXTS

SPACES = [" " * count + word for count in range(36) for word in ("", "a", "\n", "the  end ")]
PIECES = ["a[REFERENCE_DOC_1] b", "[REFERENCE_DOC_10]", "a<sep>b <sep> these(+)", "x <0x41>"]
TEXTS = [
    text
    for text in (*SPACES, *PIECES, *HARD_TEXTS, *generated_texts(300, 0))
    if "▁" not in text and len(text) < 2000
]


def model_bytes(name):
    return trained(name) if name in SETTINGS else real.tokenizer_path(name).read_bytes()


def both(name):
    """sentencepiece's own object, and tokenizers' with our translation."""
    data = model_bytes(name)
    spec = as_tokenizers(sentencepiece_model.read(data)).plain
    return (
        sentencepiece.SentencePieceProcessor(model_proto=data),
        tokenizers.Tokenizer.from_buffer(tokenizer_json.write(spec)),
    )


def ids(tokenizer, text):
    return tokenizer.encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize("name", ["mistral-v1", "mistral-v3", "bpe", "bpe-bytes", "char"])
def test_bpe_keeps_every_id(name):
    original, translated = both(name)
    assert [ids(translated, text) for text in TEXTS] == original.encode(TEXTS)


@pytest.mark.parametrize("name", ["t5-spm", "nfkc", "unigram-bytes", "across-words"])
def test_unigram_differs_only_in_ties_and_in_the_character_map(name):
    original, translated = both(name)
    # tokenizers takes `<0x41>` for the byte where the vocabulary lacks one of its characters.
    texts = [text for text in TEXTS if "<0x" not in text]
    differing = [text for text in texts if ids(translated, text) != original.encode(text)]
    assert len(differing) < len(TEXTS) / 40
    assert not {*SPACES, *PIECES}.intersection(differing)
    for text in differing:
        if translated.normalizer.normalize_str(text) == original.normalize(text):
            assert sorted(ids(translated, text)) == sorted(original.encode(text))


def test_decoding_gives_the_text_back():
    original, translated = both("mistral-v1")
    assert translated.decode_batch(original.encode(TEXTS)) == TEXTS


def test_parsed_control_tokens_cut_the_text_alike(published):
    spec = published("mistral-v3").spec
    texts = ["<s>[INST] hi [/INST]there</s>", "a</s></s> b", "<s>"]
    translated = reference_engine(as_tokenizers(spec)).encode_texts(texts, True)
    assert translated == reference_engine(spec).encode_texts(texts, True)


@pytest.mark.parametrize("name", ["word", "suffix"])
def test_what_tokenizers_has_no_model_for_is_refused(name):
    with pytest.raises(UnsupportedError, match="cannot hold"):
        as_tokenizers(sentencepiece_model.read(trained(name)))


@pytest.mark.parametrize("name", ["mistral-v1", "t5-spm"])
def test_translating_there_and_back_keeps_every_id(name):
    data = model_bytes(name)
    back = as_sentencepiece(as_tokenizers(sentencepiece_model.read(data)))
    expected = sentencepiece.SentencePieceProcessor(model_proto=data).encode(TEXTS)
    assert reference_engine(back).encode_texts(TEXTS, False) == expected


def test_nfkc_becomes_a_character_map(published):
    spec = replace(published("t5").spec, normalizers=({"type": "NFKC"},))
    texts = ["ｆｕｌｌ width ①", " the ﬁrst  one "]
    expected = reference_engine(spec).encode_texts(texts, False)
    assert reference_engine(as_sentencepiece(spec)).encode_texts(texts, False) == expected


def test_other_pipelines_are_refused(published):
    with pytest.raises(UnsupportedError, match="not of that kind"):
        as_sentencepiece(published("gpt2").spec)
    with pytest.raises(UnsupportedError, match="Lowercase"):
        as_sentencepiece(replace(published("t5").spec, normalizers=({"type": "Lowercase"},)))
