"""Each metric against its naive version."""

import pytest
import tokenization_scorer
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

import tokwright
from tests import real
from tests.evaluation import naive
from tests.evaluation.documents import AWKWARD, SAMPLE, texts_of
from tokwright.evaluation import cutting, measuring

DOCUMENTS = SAMPLE + [{"lang": "awkward", "text": text} for text in AWKWARD]


def total(tokenizer, texts, **options):
    return tokwright.evaluate(tokenizer, texts, **options).tokenizers[0].total


@pytest.mark.parametrize("name", ["gpt2", "smollm2", "mbert", "xlmr"])
def test_every_metric_equals_its_naive_version_in_each_group_and_in_total(published, name):
    result = tokwright.evaluate(published(name), DOCUMENTS, by="lang", metrics="all", context=40)
    (found,) = result.tokenizers
    assert len(found.groups) == 15
    for lang, stats in [*found.groups.items(), (None, found.total)]:
        expected = naive.stats(name, texts_of(DOCUMENTS, lang), context=40)
        assert {key: getattr(stats, key) for key in expected} == pytest.approx(expected), lang


def test_renyi_efficiency_is_that_of_tokenization_scorer(published):
    texts = texts_of(SAMPLE)
    lines = "\n".join(" ".join(map(str, naive.encode("gpt2", text).ids)) for text in texts)
    expected = tokenization_scorer.score(lines, metric="renyi", power=2.5, vocab=50257)
    assert total(published("gpt2"), texts).renyi_efficiency == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("name", ["mbert", "bert-cased", "xlmr"])
def test_characters_lost_equal_the_offsets_of_unknowns_on_real_text(data, published, name):
    texts = [*real.corpus_texts("ja")[:2], *real.corpus_texts("zh")[:3]]
    expected = sum(naive.unknown_characters(name, text) for text in texts)
    assert total(published(name), texts).unknown_characters == expected > 0


def test_one_unknown_that_swallows_a_long_word_loses_all_of_it(published):
    stats = total(published("bert-uncased"), ["a " + "x" * 500 + " b"])
    assert (stats.tokens, stats.unknown_tokens, stats.unknown_characters) == (3, 1, 500)


def test_a_word_is_not_cut_at_a_clause_mark_that_the_splitter_keeps_in_it():
    words = Tokenizer(models.WordLevel({"?": 0, "あ" * 30: 1, "。": 2}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    assert total(words, ["あ" * 30 + "。"]).unknown_characters == 31


def test_an_unknown_runs_over_spaces_where_the_splitter_does_not_cut_at_them():
    clauses = Tokenizer(models.WordLevel({"?": 0, "yes": 1, ",": 2}, "?"))
    clauses.pre_tokenizer = pre_tokenizers.Punctuation()
    text = "yes," + "no no " * 50 + "no,yes"
    assert clauses.encode(text).offsets[2] == (4, 306)
    assert total(clauses, [text]).unknown_characters == 302


def test_byte_fallback_counts_as_byte_tokens_and_a_split_character(published):
    stats = total(published("mistral-v1"), ["a𓀀b"], metrics="all")
    assert (stats.tokens, stats.byte_token_rate) == (6, 4 / 6)
    assert (stats.character_split_rate, stats.roundtrip_rate, stats.unknown_tokens) == (1, 1, 0)


def test_a_whole_replacement_character_is_no_byte_token(published):
    assert naive.count("gpt2", "\ufffd") == 1
    assert total(published("gpt2"), ["\ufffd"]).byte_token_rate == 0


@pytest.mark.parametrize(
    ("name", "scheme"), [("mistral-v1", "single"), ("cl100k", "left-3"), ("gpt2", "irregular")]
)
def test_the_digit_scheme_is_named(published, name, scheme):
    numbers = [f"It cost {7**power}." for power in range(1, 30)]
    assert total(published(name), numbers, metrics="digits").digit_scheme == scheme


def test_threes_from_the_right_score_one():
    threes = Tokenizer(models.WordLevel({str(n): n for n in range(1000)}, "0"))
    threes.pre_tokenizer = pre_tokenizers.Split(Regex(r"\d{1,3}(?=(?:\d{3})*$)"), "isolated")
    stats = total(threes, ["1234567", "12345"], metrics="digits")
    assert (stats.digit_boundary_f1, stats.digit_scheme) == (1, "right-3")


def test_numbers_that_fit_two_schemes_name_none(published):
    assert total(published("cl100k"), ["123456 789"], metrics="digits").digit_scheme is None


def test_ratios_of_nothing_are_null(published):
    stats = total(published("gpt2"), [""], metrics="all")
    assert (stats.documents, stats.tokens, stats.roundtrip_rate) == (1, 0, 1)
    undefined = ("bytes_per_token", "fertility", "unknown_rate", "renyi_efficiency", "digit_scheme")
    assert [getattr(stats, key) for key in undefined] == [None] * 5


def test_costly_metrics_are_measured_only_on_request(published):
    stats = total(published("gpt2"), ["naïve 12345"], metrics="roundtrip_rate, digits")
    assert stats.roundtrip_rate == 1
    assert stats.digit_boundary_f1 is not None
    assert stats.continued_word_rate is stats.character_split_rate is None


def test_the_template_counts_as_tokens_but_not_against_the_text(published):
    texts = [*texts_of(SAMPLE, "kor"), "this comes back"]
    bare = total(published("mbert"), texts, metrics="all")
    added = total(published("mbert"), texts, metrics="all", add_special_tokens=True)
    assert added.tokens == bare.tokens + 2 * len(texts)
    for key in ("roundtrip_rate", "continued_word_rate", "unknown_characters"):
        assert getattr(added, key) == getattr(bare, key) > 0


@pytest.mark.parametrize("name", ["gpt2", "mbert"])
def test_a_very_long_document_in_pieces_gives_the_same_figures(published, monkeypatch, name):
    texts = ["short", "\n".join(texts_of(SAMPLE)), ""]
    whole = total(published(name), texts, metrics="all")
    monkeypatch.setattr(measuring, "LONGEST_WHOLE_BYTES", 1000)
    monkeypatch.setattr(measuring, "PART_BYTES", 500)
    monkeypatch.setattr(cutting, "PART_BYTES", 500)
    assert total(published(name), texts, metrics="all") == whole


TEXTS = st.lists(
    st.lists(st.sampled_from([*"  \n、。，.ab17é漢のな𓀀𩸽🦩", "the", "000", "x" * 70])).map(
        "".join
    ),
    min_size=1,
    max_size=5,
)


@pytest.mark.parametrize("name", ["gpt2", "mbert"])
@settings(max_examples=25)
@given(texts=TEXTS)
def test_generated_texts_give_the_naive_figures(published, name, texts):
    texts = [*texts, "one word at least"]
    stats, expected = (
        total(published(name), texts, metrics="all", context=9),
        naive.stats(name, texts, 9),
    )
    assert {key: getattr(stats, key) for key in expected} == pytest.approx(expected)
