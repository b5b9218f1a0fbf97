import pytest

import tokwright
from tests.streams import toys


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    return toys.make_tokenizer(tmp_path_factory.mktemp("toy") / "tokenizer.json")


@pytest.fixture(scope="session")
def other_file(tmp_path_factory):
    """The same tokenizer with fewer merges."""
    return toys.make_tokenizer(tmp_path_factory.mktemp("other") / "tokenizer.json", size=280)


@pytest.fixture(scope="session")
def toy(toy_file):
    return tokwright.load(toy_file)


@pytest.fixture(scope="session")
def rows(toy_file):
    """The reference's ids for `toys.DOCUMENTS`, with BOS and EOS."""
    return toys.reference_rows(toy_file)


@pytest.fixture
def corpus(tmp_path):
    return toys.write_jsonl(tmp_path / "corpus.jsonl", toys.DOCUMENTS)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def frozen(toy, corpus, out):
    tokwright.freeze(toy, corpus, out)
    return out
