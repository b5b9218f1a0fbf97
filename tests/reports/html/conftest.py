import json

import pytest

from tests.chromium import HOSTILE, browser, overflows_sideways, page  # noqa: F401
from tokwright.tokenizer import Tokenizer

SENTENCES = {
    "eng": "The keeper counted {} waves before dawn.",
    "jpn": "灯台守は夜明けまでに波を{}回数えた。",
    "arb": "عدَّ الحارس {} موجة قبل الفجر.",
    HOSTILE: "if waves > {}:\n\tprint('🌊')" + HOSTILE.replace("{", "{{").replace("}", "}}"),
}


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Parallel documents. A group, its text, its ids and the file all have names like markup."""
    path = tmp_path_factory.mktemp("corpus") / "<b class=injected>.jsonl"
    records = [
        {"id": f"{group}{n}", "article": n, "lang": group, "text": sentence.format(7**n)}
        for group, sentence in SENTENCES.items()
        for n in range(12)
    ]
    path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.fixture(scope="session")
def misnamed(published):
    """A lossy tokenizer whose name would be markup."""
    return Tokenizer(HOSTILE, published("bert-uncased").engine, published("bert-uncased").source)


@pytest.fixture
def show(page, tmp_path):  # noqa: F811
    """Open a result's report from its file, and check what must hold of every report."""

    def opened(result):
        result.save_html(tmp_path / "report.html", force=True)
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator(".injected").count() == 0
        assert not {"\u202e", "\x1b"} & set(page.locator("main").text_content())
        assert "tokwright:" in page.locator("footer").text_content()
        page.set_viewport_size({"width": 340, "height": 700})
        assert not overflows_sideways(page)
        page.set_viewport_size({"width": 1280, "height": 800})
        return page

    return opened
