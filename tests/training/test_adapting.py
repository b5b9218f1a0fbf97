import json

import numpy as np
import pytest
import sentencepiece

import tokwright
from tests import real
from tests.training.texts import documents, library, mixed, template, token_count
from tokwright import TokwrightError, extend, prune, train
from tokwright.parity.unmerged import unmerged_entries
from tokwright.samples.hard import HARD_TEXTS


@pytest.fixture(scope="module")
def bases(published, tmp_path_factory):
    """Published tokenizers, and small ones of our own as SentencePiece models and as JSON."""
    folder = tmp_path_factory.mktemp("bases")
    corpus = documents("eng") + documents("tha")
    train("bpe", corpus, folder / "bpe", sentencepiece=True, vocab_size=1500, chat_template="{{1}}")
    train("unigram", corpus, folder / "unigram", vocab_size=1200)
    own = {
        "marked-json": folder / "bpe",
        "marked-model": folder / "bpe/tokenizer.model",
        "unigram-json": folder / "unigram",
        "unigram-model": folder / "unigram/tokenizer.model",
    }
    return lambda name: tokwright.load(own[name]) if name in own else published(name)


def assert_same_special_tokens(base, new):
    assert template(new) == template(base)
    assert new.spec.roles == base.spec.roles
    assert new.spec.chat_template == base.spec.chat_template


@pytest.mark.parametrize(
    "name", ["smollm2", "pythia", "cl100k", "mistral-v1", "marked-json", "marked-model"]
)
def test_extending_keeps_old_ids_and_every_new_token_is_used_or_built_on(bases, tmp_path, name):
    base, out = bases(name), tmp_path / "t"
    corpus = [*documents("jpn"), *["if a:\n        b\n    c"] * 50]
    result = extend(base, corpus, out, add=300, special_tokens=["<|ruby|>"])
    new, size = tokwright.load(out), base.vocab_size
    assert result.vocab_size == new.vocab_size == size + 301
    assert new.spec.pieces[:size] == base.spec.pieces
    assert library(out).encode("<|ruby|>", add_special_tokens=False).ids[-1] == size + 300
    assert_same_special_tokens(base, new)
    assert not [id_ for id_ in unmerged_entries(new.spec) if id_ >= size]

    unseen = [*documents("jpn", seed=1), *documents("eng"), *HARD_TEXTS]
    before, after = base.encode_batch(unseen), new.encode_batch(unseen)
    assert (after.lengths <= before.lengths).all()
    assert after.lengths[:120].sum() < 0.7 * before.lengths[:120].sum()
    origins = json.loads((out / "new_tokens.json").read_bytes())["tokens"]
    old_ids = {entry["id"]: entry["old_ids"] for entry in origins}
    assert list(old_ids) == list(range(size, size + 301))
    assert [
        old for id_ in after.ids.tolist() for old in old_ids.get(id_, [id_])
    ] == before.ids.tolist()


def test_an_extended_sentencepiece_model_agrees_with_its_json(published, tmp_path):
    extend(published("mistral-v1"), mixed(), tmp_path / "t", add=500, special_tokens=["<|x|>"])
    processor = sentencepiece.SentencePieceProcessor(str(tmp_path / "t/tokenizer.model"))
    encodings = library(tmp_path / "t").encode_batch(mixed(1), add_special_tokens=False)
    assert processor.encode(mixed(1)) == [encoding.ids for encoding in encodings]
    assert processor.is_control(32_500)


def test_gpt2_extended_on_japanese_needs_under_half_the_tokens(published, data, tmp_path):
    transformers = pytest.importorskip("transformers")
    japanese = [text[:2000] for text in real.corpus_texts("ja")[:330]]
    extend(published("gpt2"), japanese[30:], tmp_path / "t", add=8000, sample_size=0)
    loaded = transformers.AutoTokenizer.from_pretrained(tmp_path / "t")
    for held_out, share in ((japanese[:30], 0.5), (list(real.corpus_texts("en")[:5]), 1)):
        before = token_count(real.tokenizer_path("gpt2").parent, held_out)
        assert sum(map(len, loaded(held_out)["input_ids"])) <= share * before


def test_special_tokens_alone_need_no_corpus(published, tmp_path):
    extend(published("bert-cased"), None, tmp_path / "t", special_tokens=["[E1]"])
    assert library(tmp_path / "t").encode("[E1]").ids == [101, 28996, 102]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bert-cased", {"add": 5}, "Only byte-level and SentencePiece BPE"),
        ("gpt2", {}, "--add N"),
        ("gpt2", {"add": -1}, "--add is -1"),
        ("gpt2", {"add": 5, "special_tokens": ["hello"]}, "already the token 31373"),
    ],
)
def test_a_bad_extension_is_explained(published, tmp_path, name, options, message):
    with pytest.raises(TokwrightError, match=message):
        extend(published(name), mixed(), tmp_path / "t", **options)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("roberta", 700),
        ("smollm2", 700),
        ("cl100k", 700),
        ("bert-uncased", 2300),
        ("mistral-v1", 700),
        ("marked-json", 700),
        ("unigram-json", 700),
        ("unigram-model", 700),
    ],
)
def test_pruning_keeps_what_is_used_and_loses_no_text(bases, tmp_path, name, size):
    base, out = bases(name), tmp_path / "t"
    corpus = documents("eng")[:8]
    assert prune(base, corpus, out, vocab_size=size).vocab_size == size
    new = tokwright.load(out)
    id_map = json.loads((out / "id_map.json").read_bytes())
    new_to_old = np.array(id_map["new_to_old"])
    assert new.spec.pieces == [base.spec.pieces[old] for old in new_to_old]
    assert [id_map["old_to_new"][old] for old in new_to_old] == list(range(size))
    assert id_map["old_to_new"].count(None) == base.vocab_size - size
    assert_same_special_tokens(base, new)
    assert unmerged_entries(new.spec) == []
    assert new_to_old[new.encode(corpus[0])].tolist() == base.encode(corpus[0]).tolist()
    for text in HARD_TEXTS:
        assert new.decode(new.encode(text)) == base.decode(base.encode(text))


@pytest.mark.parametrize("size", [256, 50_257])
def test_pruning_refuses_a_size_out_of_reach(published, tmp_path, size):
    with pytest.raises(TokwrightError, match="has 50,257 entries, and needs 257"):
        prune(published("gpt2"), mixed(), tmp_path / "t", vocab_size=size)
