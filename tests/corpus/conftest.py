import pytest

from tokwright import Corpus


@pytest.fixture
def saved(tmp_path):
    """`saved("a.txt", content)` writes that file and gives its path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """`read("a.txt", content, **options)` is the texts of such a file."""
    return lambda name, content, **options: list(Corpus(saved(name, content), **options))
