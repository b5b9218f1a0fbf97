import pytest

from tests.chromium import HOSTILE, browser, page  # noqa: F401
from tokwright.tokenizer import Tokenizer
from tokwright.web.server import serving


@pytest.fixture(scope="session")
def served(published):
    """The tokenizers on the page. The last has a name that would be markup."""
    names = {"gpt2": "gpt2", "bert-uncased": "bert", "t5": HOSTILE}
    return [
        Tokenizer(shown, published(name).engine, published(name).source)
        for name, shown in names.items()
    ]


@pytest.fixture(scope="module")
def address(served):
    with serving(served, port=0) as running:
        yield running
