import json

import pytest
import tokenizers

import tokwright
from tests import real
from tests.chromium import HOSTILE

PARALLEL = {"by": "lang", "parallel": "article", "baseline": "eng"}


@pytest.fixture(scope="module")
def result(published, misnamed, corpus):
    named = {"gpt2": published("gpt2"), HOSTILE: misnamed}
    return tokwright.evaluate(named, corpus, metrics="all", context=20, **PARALLEL)


def test_the_report_opens_with_the_answer_and_has_every_part(show, result):
    page = show(result)
    assert "fewer tokens (95% interval" in page.locator("h1").text_content()
    assert "<script>window.ran=1</script>" in page.locator("h1").text_content()
    assert page.locator(".plot svg").count() == 2
    assert page.locator(".bars .bar u").count() >= 4
    assert page.locator(".tokens [dir=rtl]").count() == 2
    headings = " ".join(page.locator("thead").all_text_contents())
    assert all(label in headings for label in ("Gini", "digit F1", "over context"))


def test_the_heat_map_holds_the_references_premium(show, result, corpus):
    reference = tokenizers.Tokenizer.from_file(str(real.tokenizer_path("gpt2")))
    tokens = {"eng": 0, "jpn": 0, "arb": 0, HOSTILE: 0}
    for record in map(json.loads, corpus.read_text().splitlines()):
        tokens[record["lang"]] += len(reference.encode(record["text"]))
    heading, gpt2, lossy = show(result).locator(".band [role=row]").all()
    place = heading.locator("bdi").all_text_contents().index("jpn")
    assert (
        gpt2.get_by_role("cell").nth(place).text_content() == f"{tokens['jpn'] / tokens['eng']:.2f}"
    )
    assert gpt2.locator(".lost").count() == 0
    assert "lost" in lossy.get_by_role("cell").nth(place).get_attribute("class")


def test_a_table_sorts_by_value_either_way(show, result):
    table = show(result).locator(".bars table")
    groups = result.tokenizers[0].groups
    expected = sorted(stats.bytes_per_token for stats in groups.values())
    for order in (expected, expected[::-1]):
        table.get_by_role("button", name="gpt2").press("Enter")
        shown = table.locator("td:nth-child(2)").all_text_contents()
        assert [float(cell) for cell in shown] == [round(value, 2) for value in order]


def test_pointing_at_an_example_lights_it_under_the_other_tokenizer(show, result):
    example = show(result).locator(".compare").first
    example.locator(".tokens").first.get_by_text("keeper", exact=True).hover()
    assert "Ġkeeper" in example.locator(".readout").text_content()
    assert example.locator(".lit").all_text_contents() == ["keeper"]


def test_four_hundred_groups_fit_two_screens_and_can_be_searched(show, published):
    names = ["eng", *(f"{n:03}" for n in range(399))]
    records = [
        {"lang": name, "article": 1, "text": "tide " * (1 + n % 40)} for n, name in enumerate(names)
    ]
    page = show(tokwright.evaluate([published("gpt2")] * 2, records, **PARALLEL))
    assert page.locator(".heat [role=row]").count() == 400
    assert page.locator(".heat").bounding_box()["height"] < 1_200
    page.get_by_label("Find groups").fill("ENG, 123")
    assert page.locator(".heat bdi:visible").all_text_contents() == ["123", "eng"]
    assert page.locator(".bars tbody tr:visible").count() == 2


@pytest.mark.parametrize("texts", [[""], ["one"], ["\u200b"]])
def test_a_corpus_with_next_to_nothing_has_a_report(show, misnamed, texts):
    assert "for this text" in show(tokwright.evaluate(misnamed, texts)).locator("h1").text_content()


def test_what_reading_left_out_is_said_once(show, published, tmp_path):
    (tmp_path / "torn.jsonl").write_text('{"text": "whole"}\n{torn\n')
    result = tokwright.evaluate(published("gpt2"), tmp_path / "torn.jsonl", skip_bad=True)
    assert show(result).get_by_text("Bad records skipped: 1").count() == 1
