"""Input that outgrows each buffer and table of a workspace."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from random import Random
from string import ascii_lowercase

import numpy as np
import pytest

from tests.engines.agreement import assert_same_ids
from tests.engines.made_up import bpe, metaspace, replace_step, sentencepiece, unigram, with_added
from tokwright.batch import TextBatch
from tokwright.engines.fast.encoder import FastEncoder
from tokwright.engines.reference import reference_engine
from tokwright.models import WordPiece
from tokwright.spec import Spec

pytestmark = pytest.mark.usefixtures("scratch_tables")

SCORES = {"▁": -2.1, "a": -1.3, "b": -1.7, "aa": -2.6, "ab": -3, "ba": -3, "▁a": -3.4, "aba": -4.3}
SPLIT = ({"type": "WhitespaceSplit"},)
MERGES = bpe(["<unk>", *"ab"], ["a b", "b a", "a a", "ab ab", "aa ba"], unk_token="<unk>")
SPECS = {
    "bpe": Spec(MERGES, (), SPLIT),
    "wordpiece": Spec(WordPiece(["?", "a", "b", "##a", "##b", "##ab"], "?", "##", 999), (), SPLIT),
    "unigram": Spec(unigram({"<unk>": 0, **SCORES}), (), (metaspace(),)),
    "sp-bpe": Spec(sentencepiece("bpe", SCORES, byte_fallback=True)),
    "sp-unigram": Spec(sentencepiece("unigram", SCORES)),
}
each_model = pytest.mark.parametrize("name", SPECS)


def random_text(letters, length, seed=0):
    return "".join(Random(seed).choices(letters, k=length))


@each_model
def test_words_of_every_length(name):
    words = [random_text("ab", length, length) for length in range(300)]
    assert_same_ids(SPECS[name], [*words, " ".join(words), *("中" * size for size in range(70))])


@each_model
def test_one_word_larger_than_the_usual_scratch_space(name):
    assert_same_ids(SPECS[name], ["a b", random_text("ab", 300_000), "a b"])


@each_model
def test_many_documents_that_are_empty_or_tiny(name):
    assert_same_ids(SPECS[name], ["", "a", "", " ", "b a"] * 4_000 + [""] * 10_000)


@pytest.mark.parametrize("name", ["wordpiece", "unigram", "sp-unigram"])
def test_an_entry_of_thousands_of_characters_among_many_that_match(name):
    scores = {"a" * length: -length / 2 - 1 for length in (*range(1, 200), 3_000)}
    model = {
        "wordpiece": WordPiece(["?", *scores], "?", "", 9_000),
        "unigram": unigram({"<unk>": 0, **scores}),
        "sp-unigram": sentencepiece("unigram", {"▁": -1, **scores}),
    }[name]
    assert_same_ids(
        Spec(model), ["a" * length for length in (199, 200, 2_999, 3_000, 3_001, 6_500)]
    )


def test_a_long_word_whose_end_decides_how_its_start_is_merged():
    word = "".join(map(chr, range(0x4E00, 0x4E00 + 10_000)))
    merges = [f"{left} {right}" for left, right in pairwise(word)][::-1]
    assert_same_ids(Spec(bpe(word, merges)), [word, word[:-1], word[:2_000], word[:2_001]])


def test_an_empty_batch():
    assert_same_ids(SPECS["bpe"], [])


def test_long_words_that_differ_in_one_place():
    word = "a" * 100
    assert_same_ids(SPECS["bpe"], [word[:at] + "b" + word[at + 1 :] for at in range(100)])


def test_a_normalizer_that_multiplies_the_text():
    spec = Spec(MERGES, (replace_step("b", "ab " * 1_000),), SPLIT)
    assert_same_ids(spec, ["a", "b" * 400, "ab"])


def test_a_text_of_nothing_but_added_tokens():
    assert_same_ids(with_added(Spec(MERGES), ("b", {})), ["b" * 300_000], parse=True)


@pytest.mark.parametrize("name", ["bpe", "unigram"])
def test_a_very_large_document_and_then_a_small_one(name):
    """Both split at spaces, so the ids of a repeated text are its ids repeated."""
    part = " " + random_text("aab  ", 99_999) + "a"
    encoder, times = FastEncoder(SPECS[name]), 200
    expected = reference_engine(SPECS[name]).encode_text(part)
    assert np.array_equal(encoder.encode_one(part.encode() * times), np.tile(expected, times))
    assert np.array_equal(encoder.encode_one(part.encode()), expected)


@pytest.mark.parametrize("kind", ["bpe", "wordpiece"])
def test_more_distinct_words_than_the_table_holds(kind):
    """With no merges, each letter has an id of its own."""
    letters = np.random.default_rng(0).integers(0, 26, (1_500_000, 7), np.uint8)
    words = np.pad(letters + ord("a"), ((0, 0), (1, 0)), constant_values=ord(" "))
    model = bpe(ascii_lowercase)
    if kind == "wordpiece":
        model = WordPiece([*ascii_lowercase, "?"], "?", "")
    batch = TextBatch(words.ravel(), np.arange(0, words.size + 1, 8_000))
    assert np.array_equal(FastEncoder(Spec(model, (), SPLIT)).encode(batch).ids, letters.ravel())


def test_threads_that_share_an_encoder_while_it_learns_new_clusters():
    marks = [chr(point) for point in range(0x300, 0x330)]
    spec = Spec(bpe([*"aeéè", *marks]), ({"type": "NFC"},), SPLIT)
    encoder, reference = FastEncoder(spec), reference_engine(spec)

    def check(seed):
        texts = [random_text([*"ae " * 10, *marks], 100, seed * 10 + more) for more in range(10)]
        assert_same_ids(spec, texts, encoder=encoder, reference=reference)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(check, range(60)))
