import pytest

import tokwright
from tests.parity import toys


@pytest.fixture(scope="package")
def toy(tmp_path_factory):
    """The file of `toys.byte_level()`."""
    return toys.saved(toys.byte_level(), tmp_path_factory.mktemp("toy") / "tokenizer.json")


@pytest.fixture(scope="package")
def golden(toy):
    """That tokenizer's default fixtures."""
    path = toy.parent.parent / "toy.fixtures.json"
    tokwright.fixtures(toy, path)
    return path
