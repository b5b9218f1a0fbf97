import numpy as np
import pytest

import tokwright
from tests.evaluation import naive
from tests.evaluation.documents import SAMPLE, texts_of


def naive_interval(above, below):
    draws = np.random.default_rng(1).integers(len(above), size=(2000, len(above)))
    return np.percentile(above[draws].sum(axis=1) / below[draws].sum(axis=1), [2.5, 97.5])


@pytest.mark.parametrize("copies", [1, 30], ids=["a bucket a document", "shared buckets"])
def test_intervals_match_a_plain_paired_bootstrap_over_documents(published, copies):
    texts = texts_of(SAMPLE)
    more, fewer = (
        np.tile([naive.count(name, text) for text in texts], copies) for name in ("gpt2", "mbert")
    )
    sizes = np.tile([len(text.encode()) for text in texts], copies)
    named = {name: published(name) for name in ("gpt2", "mbert")}
    result = tokwright.evaluate(named, texts * copies)
    (comparison,) = result.comparisons
    assert (comparison.fewer, comparison.more, comparison.distinguishable) == (
        "mbert",
        "gpt2",
        True,
    )
    assert comparison.ratio == fewer.sum() / more.sum()
    for found, expected in (
        (comparison.interval, naive_interval(fewer, more)),
        (result.tokenizers[1].total.relative_tokens_interval, naive_interval(fewer, more)),
        (
            result.tokenizers[0].groups["texts"].bytes_per_token_interval,
            naive_interval(sizes, more),
        ),
    ):
        assert found == pytest.approx(expected, abs=0.1 * (expected[1] - expected[0]))


def test_the_seed_alone_moves_an_interval(published):
    def interval(seed):
        result = tokwright.evaluate(published("gpt2"), SAMPLE, seed=seed)
        return result.tokenizers[0].total.bytes_per_token_interval

    assert interval(0) == interval(0) != interval(1)


def test_close_tokenizers_are_said_to_be_indistinguishable(published):
    result = tokwright.evaluate([published("gpt2"), published("pythia")], texts_of(SAMPLE, "eng"))
    assert result.comparisons[0].ratio < 1
    assert not result.comparisons[0].distinguishable
    assert "cannot be told apart" in result.summary


def test_too_few_documents_give_no_interval_and_no_verdict(published):
    result = tokwright.evaluate(
        [published("gpt2"), published("mbert")], texts_of(SAMPLE, "hin")[:4]
    )
    assert (result.comparisons[0].interval, result.comparisons[0].distinguishable) == (None, False)
    assert "whether that is chance" in result.summary
