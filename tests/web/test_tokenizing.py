import pytest

from tokwright.web import tokenizing
from tokwright.web.tokenizing import Question, answer


@pytest.mark.parametrize("text", ["Tide 潮 🌊🌊\n\nمدّ " * 9, "数え" * 40, "q" * 70, " " * 70, ""])
@pytest.mark.parametrize("style", ["text", "ids"])
def test_the_pages_together_hold_every_token_under_its_own_number(served, monkeypatch, text, style):
    monkeypatch.setattr(tokenizing, "PAGE_CHARACTERS", 16)
    monkeypatch.setattr(tokenizing, "_BREAK_REACH", 4)
    asked = {"tokenizers": [], "text": text, "add_special_tokens": True, "style": style}
    count = answer(served, Question(**asked)).pages
    pages = [answer(served, Question(**asked, page=page)) for page in range(count)]
    assert "".join(text[page.start : page.stop] for page in pages) == text
    for place, tokenizer in enumerate(served):
        rows = {row[:2] for page in pages for row in page.columns[place].pane.rows}
        assert sorted(rows) == list(enumerate(tokenizer.encode(text, add_special_tokens=True)))


def test_the_caret_is_counted_in_utf16_units(served):
    text = "🌊" * (tokenizing.PAGE_CHARACTERS + 1)
    edge = 2 * tokenizing.PAGE_CHARACTERS
    shown = [
        answer(served[1:2], Question(tokenizers=[], text=text, caret=at)) for at in (edge - 2, edge)
    ]
    assert [one.page for one in shown] == [0, 1]


def test_a_tokenizer_that_loses_text_is_never_called_the_shortest(served):
    columns = answer(served, Question(tokenizers=[], text="🌊🌊🌊")).columns
    assert ["loses text" in column.header for column in columns] == [False, True, True]
    assert not any("fewest" in column.header for column in columns)
