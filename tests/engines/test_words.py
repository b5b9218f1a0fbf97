from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.engines.made_up import RandomTokenizer, bpe, metaspace
from tokwright.batch import TextBatch
from tokwright.engines.words import WordCounter
from tokwright.spec import Spec, byte_level_step

pytestmark = pytest.mark.usefixtures("scratch_tables")

LARGE = 1 << 30
SPLIT = Spec(bpe("a"), (), ({"type": "WhitespaceSplit"},))


def drained(counter):
    counts = Counter()
    for words, numbers in counter.drain():
        for word, number in zip(words.to_bytes(), numbers.tolist(), strict=True):
            counts[word] += number
    return counts


def counted(spec, texts, size):
    counter = WordCounter(spec, size)
    counter.add(TextBatch.from_texts(texts))
    return drained(counter)


@pytest.mark.parametrize("size", [0, LARGE])
@pytest.mark.parametrize(
    ("splitter", "words"),
    [
        ({"type": "Whitespace"}, {"é": 2, "b": 1, "!": 1}),
        (byte_level_step(use_regex=True), {"é": 1, " b": 1, " é": 1, "!": 1}),
        (metaspace(), {" é": 1, " b": 1, " é!": 1}),
    ],
)
def test_words_are_raw_text(splitter, words, size):
    expected = {word.encode(): count for word, count in words.items()}
    assert counted(Spec(bpe("a"), (), (splitter,)), ["é b é!", ""], size) == expected


@pytest.mark.parametrize("kind", ["byte-bpe", "wordpiece", "unigram"])
def test_the_kernels_count_what_the_reference_counts(kind):
    for seed in range(10):
        drawn = RandomTokenizer(kind, seed)
        texts = drawn.texts()
        assert counted(drawn.spec, texts, LARGE) == counted(drawn.spec, texts, 0), seed


def test_threads_lose_no_count_and_draining_starts_afresh():
    counter = WordCounter(SPLIT, LARGE)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(counter.add, [TextBatch.from_texts(["a b a " * 10_000])] * 40))
    assert drained(counter) == {b"a": 800_000, b"b": 400_000}
    assert drained(counter) == {}


def test_one_document_with_more_distinct_words_than_the_table_holds():
    numbers = np.arange(1_500_000)
    digits = (numbers[:, None] // 10 ** np.arange(8) % 10 + ord("0")).astype(np.uint8)
    digits[:, -1] = ord(" ")
    counter = WordCounter(SPLIT, LARGE)
    counter.add(TextBatch(digits.ravel(), np.array([0, digits.size])))
    parts = counter.drain()
    words = np.concatenate([words.data for words, _ in parts]).reshape(-1, 7)
    assert np.array_equal(np.sort((words - ord("0")) @ 10 ** np.arange(7)), numbers)
    assert all((counts == 1).all() for _, counts in parts)
