"""The reports of the jobs that make and compare tokenizers, and every result in a notebook."""

import json

import pytest

import tokwright
from tests import real
from tests.chromium import HOSTILE


@pytest.fixture(scope="module")
def trained(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "<b class=injected>"
    return folder, tokwright.train("bpe", corpus, folder, vocab_size=500)


def test_training_shows_its_curve_and_its_tokens_as_text(show, trained):
    page = show(trained[1])
    assert page.locator("h1").text_content().startswith("A BPE vocabulary of")
    assert page.locator(".plot svg").count() == 1
    assert "灯台守" in "".join(page.locator(".sequence bdi").all_text_contents())


def test_pruning_shows_before_and_after(show, trained, corpus, tmp_path):
    page = show(tokwright.prune(trained[0], corpus, tmp_path / "less", vocab_size=300))
    assert f"from {trained[1].vocab_size} to 300 tokens" in page.locator("h1").text_content()


def test_diff_marks_the_tokens_that_differ(show, trained, tmp_path):
    file = json.loads((trained[0] / "tokenizer.json").read_text())
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    file["added_tokens"].append({"id": trained[1].vocab_size, "content": HOSTILE, **flags})
    (tmp_path / "tokenizer.json").write_text(json.dumps(file))
    page = show(tokwright.diff(trained[0], tmp_path))
    assert "give different ids on" in page.locator("h1").text_content()
    assert any("<script>" in marked for marked in page.locator("mark").all_text_contents())
    assert page.get_by_text("1 token added").is_visible()
    assert "the same ids" in show(tokwright.diff(tmp_path, tmp_path)).locator("h1").text_content()


def test_check_marks_only_the_id_that_differs(show, published, tmp_path):
    cases = [{"text": "Hello world!", "ids": [15496, 0, 0], "count": 3}]
    (tmp_path / "cases.json").write_text(json.dumps({"generator": HOSTILE, "cases": cases}))
    page = show(tokwright.check(published("gpt2"), tmp_path / "cases.json"))
    assert page.locator("mark small").all_text_contents() == ["0", "995"]


def test_every_other_result_opens_with_its_answer(show, trained, corpus, tmp_path):
    tokenizer = tokwright.load(trained[0])
    answers = {
        "in 48 documents": tokwright.count(tokenizer, corpus),
        "in 1 document": tokwright.encode(tokenizer, HOSTILE),
        "characters of": tokwright.decode(tokenizer, tokenizer.encode(HOSTILE)),
        "the same ids on all": tokwright.convert(tokenizer, tmp_path / "copy", to="hf"),
        "The fixtures of": tokwright.fixtures(tokenizer, tmp_path / "cases.json"),
        "holds 48 documents": tokwright.freeze(tokenizer, corpus, tmp_path / "ids", eos="none"),
        "passes verification": tokwright.verify(tmp_path / "ids"),
    }
    for answer, result in answers.items():
        assert answer in show(result).locator("h1").text_content()
    assert show(tokwright.families()).get_by_role("cell", name="gpt2", exact=True).count() == 1


def test_a_view_of_many_documents_ids_holds_only_the_first(show, published):
    page = show(tokwright.encode(published("gpt2"), ["Hello world"] * 500))
    assert page.locator("li code").all_text_contents() == ["15496 995"] * 20
    assert page.get_by_text("Ids of the first 20 documents").is_visible()


def test_views_in_a_notebook_work_together_and_leave_its_style_alone(page, published, tmp_path):
    host = "<meta charset=utf-8><h1 id=own class=note>Notes</h1>"
    views = [tokwright.inspect(published("gpt2"), text)._repr_html_() for text in ("b a", HOSTILE)]
    styles = []
    for content in (host, host + "".join(views)):
        (tmp_path / "notebook.html").write_text(content, "utf-8")
        page.goto((tmp_path / "notebook.html").as_uri())
        styles.append(page.evaluate("[getComputedStyle(own).font, getComputedStyle(own).color]"))
    assert styles[0] == styles[1]
    table = page.locator("table").first
    table.get_by_role("button", name="text").click()
    assert table.locator("td:first-child").all_text_contents() == [" a", "b"]


def test_the_command_writes_a_report_and_replaces_none_unasked(cli, page, tmp_path):
    command = ("inspect", real.tokenizer_path("gpt2"), "Hello", "--html", tmp_path / "r.html")
    assert [cli(*command).status, cli(*command).status] == [0, 2]
    page.goto((tmp_path / "r.html").as_uri())
    assert "makes 1 token of 5 characters" in page.locator("h1").text_content()
