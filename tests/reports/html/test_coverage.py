import tokwright
from tokwright.reports.html import coverage


def test_each_character_has_a_cell_with_its_grade(show, published, misnamed):
    page = show(tokwright.coverage([published("gpt2"), misnamed], range="U+0020-U+007E"))
    gpt2, uncased = page.locator(".grids").all()
    assert "".join(gpt2.locator("i.single").all_text_contents()) == bytes(range(33, 127)).decode()
    assert uncased.get_by_title("U+0041 LATIN CAPITAL LETTER A: changed").text_content() == "A"
    assert "95 of the 95 characters" in page.locator("h1").text_content()


def test_a_large_selection_has_a_cell_for_each_run(show, published, monkeypatch):
    monkeypatch.setattr(coverage, "_MOST_CELLS", 100)
    page = show(tokwright.coverage(published("gpt2"), block="Cyrillic"))
    assert page.locator(".grid i").count() == 2
    assert page.locator(".grid i").last.get_attribute("title") == "U+0480-U+04FF: 128 bytes"


def test_a_corpus_is_graded_by_script_with_its_costliest_characters(show, published, corpus):
    page = show(tokwright.coverage(published("gpt2"), corpus=corpus))
    assert {"Latin", "Han", "Arabic"} <= set(page.locator(".bars td bdi").all_text_contents())
    assert page.get_by_role("row").filter(has_text="U+1F30A").count() == 1


def test_a_selection_without_characters_has_a_report(show, published):
    page = show(tokwright.coverage(published("gpt2"), range="U+D800-U+D810"))
    assert "0 of the 0 characters" in page.locator("h1").text_content()
