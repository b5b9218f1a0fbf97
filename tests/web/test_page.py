import json

import pytest
import tokenizers

from tests import real
from tests.chromium import HOSTILE, overflows_sideways

expect = pytest.importorskip("playwright.sync_api").expect

MIXED = "Tide 潮が満ちる 🌊\nمدّ البحر\n\tif x < 1:  pass"


@pytest.fixture
def playground(page, address):
    page.goto(address)
    settle(page)
    return page


def reference(name):
    return tokenizers.Tokenizer.from_file(str(real.tokenizer_path(name)))


def settle(page):
    expect(page.locator("[role=tabpanel]:visible .output")).to_have_attribute("aria-busy", "false")


def enter(page, text):
    page.get_by_label("Text to tokenize").evaluate(
        """(box, text) => {
            box.value = text;
            box.dispatchEvent(new Event("input", { bubbles: true }));
        }""",
        text,
    )
    settle(page)


def choose(page, label):
    page.locator("form:visible").get_by_text(label, exact=True).click()
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)
    return page.get_by_role("tabpanel")


def shown_ids(page, column=0):
    return list(map(int, page.locator(".tokens").nth(column).locator("span").all_text_contents()))


def test_each_column_shows_the_text_and_the_reference_ids(playground):
    enter(playground, MIXED)
    assert playground.locator(".tokens").all_text_contents() == [MIXED] * 3
    assert playground.locator(".tokens > [dir=rtl]").all_text_contents() == ["مدّ البحر\n"] * 3
    choose(playground, "Ids")
    for column, name in enumerate(["gpt2", "bert-uncased", "t5"]):
        expected = reference(name).encode(MIXED, add_special_tokens=False).ids
        assert shown_ids(playground, column) == expected
        expect(playground.locator(".count b").nth(column)).to_have_text(str(len(expected)))
    expect(playground.locator(".column").nth(2)).to_contain_text("loses text")


def test_the_lines_below_the_fold_of_a_new_text_appear_too(playground):
    enter(playground, "".join(f"line {number}\n" for number in range(100)))
    expect(playground.locator(".tokens > div:not([hidden])")).to_have_count(3 * 100)


def test_the_panes_follow_edits_in_any_line(playground):
    box = playground.get_by_label("Text to tokenize")
    box.fill("same\nsame\nend")
    for key in ["ArrowUp", "x", "Enter", "Control+Home", "Delete", "Control+End", "Backspace"]:
        box.press(key)
        settle(playground)
        assert playground.locator(".tokens").all_text_contents() == [box.input_value()] * 3
    box.fill("")
    expect(playground.locator(".count b")).to_have_text(["0"] * 3)


def test_pointing_describes_a_token_and_lights_the_same_text_elsewhere(playground):
    enter(playground, "é lighthouse")
    playground.locator(".tokens").first.get_by_text("lighthouse").hover()
    id_ = reference("gpt2").token_to_id("Ġlighthouse")
    facts = ["#1", str(id_), "Ġlighthouse", b" lighthouse".hex(" "), "1–12", "2–13"]
    expect(playground.locator(".readout bdi")).to_have_text(facts)
    for column in (1, 2):
        lit = playground.locator(".tokens").nth(column).locator(".lit").all_text_contents()
        assert "".join(lit).strip() == "lighthouse"


def test_the_keyboard_reaches_each_token_in_reading_order_and_each_tab(playground):
    enter(playground, "one two\nשלום")
    playground.get_by_label("Example text").focus()
    number = playground.locator(".readout bdi").first
    steps = [("Tab", 0), ("ArrowRight", 1), ("ArrowDown", 3), ("ArrowLeft", 4), ("Home", 0)]
    for key, expected in steps:
        playground.keyboard.press(key)
        expect(number).to_have_text(f"#{expected}")
    playground.get_by_role("tab", name="Tokenize").press("ArrowRight")
    expect(playground.get_by_label("Token ids")).to_be_visible()


def test_special_tokens_are_text_until_switched_on(playground):
    enter(playground, "<|endoftext|>")
    choose(playground, "Ids")
    assert 50256 not in shown_ids(playground)
    choose(playground, "Parse special tokens")
    choose(playground, "Add BOS/EOS")
    assert shown_ids(playground) == [50256]
    assert shown_ids(playground, 1) == reference("bert-uncased").encode("<|endoftext|>").ids


def test_stages_show_the_normalized_text_and_its_words(playground):
    enter(playground, "Café, NOW")
    choose(playground, "Stages")
    stages = playground.locator(".stages").nth(1)
    expect(stages).to_contain_text("cafe, now")
    expect(stages.locator("code")).to_have_text(["cafe", ",", "now"])


def test_pasted_crlf_keeps_its_tokens_and_copy_gives_the_ids(playground):
    playground.context.grant_permissions(["clipboard-read", "clipboard-write"])
    box = playground.get_by_label("Text to tokenize")
    for text, warned in [("a\r\nb\nc", True), ("a\r\nb", False)]:
        playground.evaluate("text => navigator.clipboard.writeText(text)", text)
        box.press("Control+a")
        box.press("Control+v")
        expect(playground.locator("#line-ends")).to_be_visible(visible=warned)
    playground.get_by_text("Copy ids").first.click()
    expect(playground.get_by_text("Copied", exact=True)).to_be_visible()
    copied = playground.evaluate("navigator.clipboard.readText()")
    assert list(map(int, copied.split())) == reference("gpt2").encode("a\r\nb").ids


def test_an_example_can_be_undone(playground):
    box = playground.get_by_label("Text to tokenize")
    box.fill("my own words")
    playground.get_by_label("Example text").select_option("Emoji")
    expect(playground.locator(".tokens").first).to_contain_text("🙂")
    box.press("Control+z")
    expect(playground.locator(".tokens").first).to_have_text("my own words")


def test_a_megabyte_is_counted_whole_and_shown_in_pages(playground):
    text = "".join(f"Line {n} of the tide table: {'high water, ' * 20}🌊\n" for n in range(3_700))
    assert len(text.encode()) > 1_000_000
    enter(playground, text)
    count = len(reference("gpt2").encode(text).ids)
    expect(playground.locator(".count b").first).to_have_text(f"{count:,}")
    expect(playground.locator(".pager")).to_contain_text(f"of {len(text):,}")
    pane = playground.locator(".tokens").first
    last = pane.text_content()
    playground.get_by_text("Previous").click()
    settle(playground)
    assert len(pane.text_content()) > 5_000
    assert text.endswith(pane.text_content() + last)


def test_text_over_the_limit_is_refused_and_no_old_count_stays(playground):
    playground.route("**/api/tokenize", lambda route: route.continue_(post_data="x" * (9 << 20)))
    enter(playground, "stands for a long text")
    expect(playground.get_by_role("alert")).to_contain_text("limit of 8 MiB")
    expect(playground.locator(".count").first).to_be_hidden()


def test_a_tokenizer_can_be_left_out(playground):
    playground.locator("#tokenizers input").first.uncheck()
    expect(playground.locator(".column")).to_have_count(2)
    expect(playground.locator(".column h2").first).to_have_text("bert")


def test_hostile_text_stays_text(playground):
    enter(playground, HOSTILE)
    shown = HOSTILE.replace("\u202e", "U+202E").replace("\x1b", "U+001B")
    assert playground.locator(".tokens").all_text_contents() == [shown, shown, f"▁{shown}"]
    for label in ("Stages", "Pieces"):
        choose(playground, label)
        playground.locator(".tokens span").first.hover()
        assert playground.locator(".injected").count() == 0
    panel = open_tab(playground, "Decode")
    panel.get_by_label("Token ids").fill(str(reference("gpt2").encode(HOSTILE).ids))
    expect(panel.locator(".decoded").first).to_contain_text("<script>window.ran=1</script>")


def test_decode_explains_an_id_that_one_tokenizer_lacks(playground):
    panel = open_tab(playground, "Decode")
    panel.get_by_label("Token ids").fill("[15496, 995, 50256]")
    expect(panel.locator(".decoded")).to_have_text(["Hello world<|endoftext|>"])
    expect(panel.locator(".caution").first).to_contain_text("50256")
    panel.get_by_label("Token ids").fill("12 twelve")
    expect(panel.get_by_role("alert")).to_contain_text("'twelve' is not a token id")


def test_the_vocabulary_is_searched_by_text_or_id(playground):
    panel = open_tab(playground, "Vocabulary")
    first_row = panel.locator("tbody tr").first
    panel.get_by_role("searchbox").fill("lighthouse")
    expect(first_row).to_contain_text(str(reference("gpt2").token_to_id("Ġlighthouse")))
    panel.get_by_role("searchbox").fill("15496")
    expect(first_row).to_contain_text("Hello")


def test_coverage_and_audit_are_shown_and_can_be_saved(playground):
    panel = open_tab(playground, "Coverage")
    expect(panel.locator(".grid i[class]")).to_have_count(3 * 93)
    panel = open_tab(playground, "Audit")
    expect(panel.locator("h1")).to_contain_text("gpt2 passes")
    with playground.expect_download() as download:
        panel.get_by_text("Save this report").click()
    assert "gpt2</bdi> passes" in download.value.path().read_text()


def drop(page, name, content):
    page.evaluate(
        """([name, content]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([content], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [name, content],
    )
    settle(page)
    return page.get_by_role("tabpanel")


def test_a_file_dropped_anywhere_is_evaluated_under_its_own_name(playground):
    texts = [MIXED, HOSTILE]
    records = "\n".join(json.dumps({"text": text, "id": HOSTILE}) for text in texts)
    panel = drop(playground, "<b class=injected>潮.jsonl", records)
    count = sum(len(reference("gpt2").encode(text).ids) for text in texts)
    expect(panel.locator("tbody tr").first.locator("td").nth(2)).to_have_text(str(count))
    expect(panel.locator(".report")).to_contain_text("<b class=injected>潮.jsonl")
    assert "dropped.jsonl" not in panel.inner_html()


def test_a_bad_file_gets_its_name_and_line(playground):
    panel = drop(playground, "tides.jsonl", '{"text": "fine"}\n{broken\n')
    expect(panel.get_by_role("alert")).to_contain_text("tides.jsonl, line 2")
    assert "tokwright-" not in panel.get_by_role("alert").text_content()


def test_every_tab_fits_a_narrow_screen(playground):
    playground.set_viewport_size({"width": 340, "height": 700})
    enter(playground, MIXED + "x" * 300)
    for name in playground.get_by_role("tab").all_text_contents():
        open_tab(playground, name)
        assert not overflows_sideways(playground), name


def test_the_theme_follows_the_system_until_one_is_chosen(playground):
    def paper():
        return playground.evaluate("getComputedStyle(document.body).backgroundColor")

    light = paper()
    playground.emulate_media(color_scheme="dark")
    assert paper() != light
    playground.get_by_label("Theme").select_option("light")
    playground.reload()
    assert paper() == light
