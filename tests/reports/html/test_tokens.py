import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st

import tokwright
from tokwright.reports.html.tokens import pane

PARTS = [
    "a",
    "Tide",
    " ",
    "  ",
    "\n",
    "\t",
    "<",
    "&lt;",
    "灯",
    "数え",
    "e\u0301",
    "👩‍🚀",
    "لأ",
    "ट्रे",
    "ﬁ",
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)


def drawn(tokenizer, text, **options):
    tokens = tokwright.inspect(tokenizer, text, **options).tokens
    return tokens, pane(text, tokens)


def text_of(lines):
    without_chips = re.sub(r'<span class="[^"]*chip">.*?</span>', "", "".join(lines))
    return html.unescape(re.sub("<[^>]*>", "", without_chips))


@settings(max_examples=150)
@given(st.sampled_from(["gpt2", "bert-uncased", "t5"]), TEXTS, st.booleans())
def test_all_of_the_text_and_every_token_is_drawn(published, name, text, template):
    tokens, made = drawn(published(name), text, add_special_tokens=template)
    assert text_of(made.lines) == text
    assert "".join(made.lines).count("<span") == len(made.cells)
    for place, token in enumerate(tokens):
        own = [cell for cell in made.cells if cell[2] <= place < cell[3]]
        assert own[0][0] <= token.begin
        assert own[-1][1] >= token.end


def test_a_split_character_is_one_cell_with_all_of_its_tokens(published):
    tokens, made = drawn(published("gpt2"), "a𓀀b")
    assert made.cells == [(0, 1, 0, 1), (1, 2, 1, len(tokens) - 1), (2, 3, 5, 6)]


def test_a_token_that_spans_lines_leaves_each_line_its_own_direction(published):
    _, made = drawn(published("t5"), "سلام\nif")
    assert [re.match('<div dir="(...)', line)[1] for line in made.lines] == ["rtl", "ltr"]


def test_invisible_characters_are_named_unless_they_join_letters(published):
    _, made = drawn(published("gpt2"), "a\u200db\r\u202e👩‍🚀")
    assert text_of(made.lines) == "aZWJbCRU+202E👩‍🚀"
