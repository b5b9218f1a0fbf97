import tokenizers

import tokwright
from tests import real
from tests.chromium import HOSTILE
from tokwright.reports.html.templating import MOST_CHARACTERS

MIXED = "Tide 潮が満ちる 🌊\nمدّ البحر\n\tif x < 1:  pass"


def test_inspect_draws_the_text_and_lists_the_references_ids(show, published, misnamed):
    result = tokwright.inspect(published("gpt2"), MIXED, alongside=[misnamed], stages=True)
    page = show(result)
    expected = tokenizers.Tokenizer.from_file(str(real.tokenizer_path("gpt2"))).encode(MIXED).ids
    assert f"makes {len(expected)} tokens" in page.locator("h1").text_content()
    assert page.locator(".tokens").all_text_contents() == [MIXED] * 2
    ids = page.locator("table").first.locator("td:nth-child(5)").all_text_contents()
    assert list(map(int, ids)) == expected
    assert " 潮が満ちる" in page.locator(".stage code").all_text_contents()


def test_hostile_text_is_inspected_as_text(show, misnamed):
    page = show(tokwright.inspect(misnamed, HOSTILE, stages=True, add_special_tokens=True))
    assert "<script>window.ran=1</script>" in page.locator(".tokens").text_content()
    page.locator(".tokens").press("End")
    assert "[SEP]" in page.locator(".readout").text_content()


def test_a_long_text_is_cut_with_a_notice(show, published):
    page = show(tokwright.inspect(published("gpt2"), "high water\n" * 2_000))
    assert len(page.locator(".tokens").text_content()) == MOST_CHARACTERS
    assert "The first 20,000 characters are drawn" in page.locator(".caution").text_content()


def test_audit_shows_every_check_with_the_gravest_first(show, misnamed):
    result = tokwright.audit(misnamed)
    page = show(result)
    statuses = page.locator("h3 .badge, td .badge").all_text_contents()
    order = ["fail", "warn", "info", "pass", "skipped"]
    assert statuses == sorted((check.status for check in result.checks), key=order.index)
    assert "カス" in page.locator(".card", has_text="normalizer-collisions").text_content()


def test_a_vocabulary_entry_that_is_markup_stays_text(show):
    model = tokenizers.models.WordPiece({"[UNK]": 0, HOSTILE: 1}, unk_token="[UNK]")
    page = show(tokwright.audit(tokenizers.Tokenizer(model), search="script"))
    assert "<script>window.ran=1</script>" in page.locator("tbody").text_content()
