import pytest


@pytest.fixture(scope="session")
def charsmap(published):
    """The precompiled character map that most SentencePiece models have."""
    return published("t5-spm").spec.model.charsmap


@pytest.fixture
def scratch_tables(charsmap, tmp_path_factory, monkeypatch):
    """Keep the tables of made-up tokenizers out of the real cache, where kernels still go."""
    import tokwright.engines.fast.decoder
    import tokwright.engines.fast.encoder  # noqa: F401

    folder = tmp_path_factory.getbasetemp() / "scratch-cache"
    monkeypatch.setenv("TOKWRIGHT_CACHE", str(folder))
    return folder
