import json

import pyarrow as pa
import pytest

import tokwright
from tests import real
from tests.evaluation import naive
from tests.evaluation.documents import SAMPLE, texts_of

ALIGNED = {"by": "lang", "parallel": "article", "baseline": "eng"}


def tokens(documents, lang):
    return sum(naive.count("gpt2", text) for text in texts_of(documents, lang))


def test_premiums_and_gini_equal_their_naive_versions(published):
    (found,) = tokwright.evaluate(published("gpt2"), SAMPLE, **ALIGNED).tokenizers
    costs = {lang: tokens(SAMPLE, lang) / 8 for lang in found.groups if lang != "code"}
    for lang, cost in costs.items():
        stats = found.groups[lang]
        assert stats.premium == pytest.approx(cost / costs["eng"])
        assert stats.premium_interval[0] <= stats.premium <= stats.premium_interval[1]
    assert found.groups["code"].premium is None
    assert found.total.gini == pytest.approx(naive.gini(list(costs.values())))


def test_a_premium_uses_only_the_documents_that_both_have(published):
    documents = [one for one in SAMPLE if one["id"] not in ("eng/rice", "jpn/bees")]
    shared = [one for one in SAMPLE if one["article"] not in ("rice", "bees")]
    result = tokwright.evaluate(published("gpt2"), documents[::-1], **ALIGNED)
    stats = result.tokenizers[0].groups["jpn"]
    assert (stats.documents, stats.aligned_documents) == (7, 6)
    assert stats.premium == pytest.approx(tokens(shared, "jpn") / tokens(shared, "eng"))
    assert any("only some" in note and "jpn" in note for note in result.notes)


def test_a_language_in_two_scripts_pays_their_mean_and_can_be_split(published):
    names = {"eng": ("eng", "Latn"), "tur": ("two", "Latn"), "rus": ("two", "Cyrl")}
    documents = [
        one | dict(zip(("lang", "script"), names[one["lang"]], strict=True))
        for one in SAMPLE
        if one["lang"] in names
    ]
    latin, cyrillic = (tokens(SAMPLE, lang) / tokens(SAMPLE, "eng") for lang in ("tur", "rus"))
    joined = tokwright.evaluate(published("gpt2"), documents, **ALIGNED)
    assert joined.tokenizers[0].groups["two"].premium == pytest.approx((latin + cyrillic) / 2)
    assert any("two scripts: two." in note for note in joined.notes)

    apart = tokwright.evaluate(published("gpt2"), documents, **ALIGNED | {"by": ["lang", "script"]})
    premiums = {name: stats.premium for name, stats in apart.tokenizers[0].groups.items()}
    assert premiums == pytest.approx({"eng/Latn": 1, "two/Latn": latin, "two/Cyrl": cyrillic})


def test_documents_of_no_language_stay_out_of_the_gini_index(published):
    stray = [{"article": "rice", "text": "word " * 500}]
    clean, mixed = (
        tokwright.evaluate(published("gpt2"), documents, **ALIGNED).tokenizers[0]
        for documents in (SAMPLE, SAMPLE + stray)
    )
    assert mixed.groups["(missing)"].premium is None
    assert mixed.total.gini == clean.total.gini


def test_the_japanese_premiums_of_the_declaration_of_human_rights(data, published):
    with pa.input_stream(real.corpus_path("udhr")) as stream:
        documents = list(map(json.loads, stream.read().splitlines()))
    documents = [one for one in documents if one["lang"] in ("eng", "jpn")]
    options = ALIGNED | {"parallel": "id"}
    result = tokwright.evaluate([published("gpt2"), published("xlmr")], documents, **options)
    premiums = [one.groups["jpn"].premium for one in result.tokenizers]
    assert premiums == [6252 / 1905, 2324 / 2135]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "en"}, "names no single group. Give one such as: eng"),
        ({"baseline": None}, "--parallel and --baseline go together"),
        ({"parallel": "chapter"}, "No document has the field 'chapter'"),
        ({"parallel": "id"}, "No other group shares a value of 'id' with eng"),
        ({"by": "language"}, "No document has the field 'language'"),
        ({"by": ["lang", "script"]}, "No document has the field 'script'"),
    ],
)
def test_a_slip_in_the_fields_is_named(published, options, message):
    with pytest.raises(tokwright.TokwrightError, match=message):
        tokwright.evaluate(published("gpt2"), SAMPLE, **ALIGNED | options)


def test_spaces_around_a_value_do_not_count_and_another_case_is_pointed_out(published):
    def run(**changes):
        return tokwright.evaluate(published("gpt2"), [SAMPLE[0] | changes, *SAMPLE[1:]], **ALIGNED)

    assert run(lang=" eng ", article="library ") == run()
    assert any("'ENG'" in note and "'eng'" in note for note in run(lang="ENG").notes)
