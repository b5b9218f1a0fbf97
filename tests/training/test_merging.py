import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokwright.batch import TextBatch
from tokwright.training import merging

BYTES = merging.Alphabet(
    [bytes([byte]) for byte in range(256)], np.ones(256, int), np.arange(256), np.arange(256)
)


def learn(counts, wanted, **limits):
    words = TextBatch.from_texts(counts)
    numbers = np.array(list(counts.values()), np.int64)
    return merging.learn_merges(words.data, words.offsets, numbers, BYTES, wanted, **limits)


def naive(counts, wanted):
    """Count every pair afresh for each merge. Gives each pair with the tokens that it saves."""
    words, merges = [(list(word.encode()), count) for word, count in counts.items()], []
    while len(merges) < wanted:
        pairs = Counter()
        for word, count in words:
            for pair in pairwise(word):
                pairs[pair] += count
        if not pairs:
            break
        best, saved = list(min(pairs, key=lambda pair: (-pairs[pair], pair))), 0
        for word, count in words:
            for at in range(len(word)):
                if word[at : at + 2] == best:
                    word[at : at + 2], saved = [256 + len(merges)], saved + count
        merges.append((best, saved))
    return merges


def listed(merges):
    return list(zip(merges.pairs.tolist(), merges.savings.tolist(), strict=True))


@settings(max_examples=300)
@given(
    st.dictionaries(
        st.text("ab", max_size=40) | st.text("abc"), st.sampled_from([1, 2, 7, 10**5]), min_size=1
    ),
    st.integers(0, 60),
)
def test_overlaps_and_ties_go_as_in_the_plain_algorithm(counts, wanted):
    assert listed(learn(counts, wanted)) == naive(counts, wanted)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("_ROOM", 1.0),
        ("_SYMBOLS_PER_MERGE_AND_COUNT", 1),
        ("_PAIRS_PER_MERGE", 0),
        ("_FEW_TOKENS", 0),
    ],
)
def test_how_the_index_is_built_and_renewed_changes_nothing(monkeypatch, name, value):
    monkeypatch.setattr(merging, "_ROWS_AT_ONCE", 1)
    chance = random.Random(1)
    counts = {"".join(chance.choices("aabc", k=60)): chance.choice([1, 50]) for _ in range(80)}
    monkeypatch.setattr(merging, name, value)
    assert listed(learn(counts, 300)) == naive(counts, 300)


def test_more_than_65536_tokens_start_with_the_same_merges_in_any_word_order():
    chance = random.Random(2)
    counts = {"".join(chance.choices("abcdefghijklmnop", k=40)): 1 for _ in range(9000)}
    many, few = learn(counts, 70_000), learn(dict(sorted(counts.items())), 60_000)
    assert len(set(many.spell(list(map(chr, range(256)))))) == 70_256
    assert listed(many)[:60_000] == listed(few)


def test_counts_past_32_bits():
    assert learn({"ab": 3_000_000_000, "cd": 7}, 2).pairs.tolist() == [[97, 98], [99, 100]]


def test_a_taken_spelling_is_not_made():
    merges = learn({"abc": 9, "ab": 1}, 5, taken=[b"abc"])
    assert merges.spell(list(map(chr, range(256))))[256:] == ["ab"]


def test_a_long_run_of_one_letter_halves_with_each_merge():
    assert learn({"q" * (1 << 20): 1}, 99).savings.tolist() == [1 << n for n in range(19, -1, -1)]
