import io
import json
import sys
from dataclasses import dataclass
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

import tokwright
from tests import real
from tokwright.cli.app import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of outside corpora and fixtures."""
    if real.data_folder() is None:
        pytest.skip("needs the outside test data: set TOKWRIGHT_TEST_DATA to its folder")
    return real.data_folder()


@pytest.fixture(scope="session")
def published():
    """`published("llama3")` is that tokenizer, loaded once. `real.NAMES` has the names."""
    return cache(lambda name: tokwright.load(real.tokenizer_path(name)))


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """`cli("count", tok, "hello")` runs the command line in this process."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
