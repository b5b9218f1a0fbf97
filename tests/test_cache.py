"""A cache that is empty and shared, or that cannot be written.

One small kernel stands for the engine's, which take too long to compile here again.
"""

import os
import subprocess
import sys

import pytest

import tokwright
from tests import real

JOB = """
import numpy as np
from tokwright.engines.fast.jit import kernel
from tokwright.engines.stored_tables import stored_tables

@kernel
def total(numbers):
    return numbers[0] + numbers[-1]

numbers = stored_tables(lambda: {"numbers": np.arange(1_000_000)}, "numbers")["numbers"]
print(total(numbers), sum(total.stats.cache_hits.values()))
"""


@pytest.fixture
def start(tmp_path):
    """Starts the job from a folder whose `__pycache__` nobody can write, not even root."""
    (tmp_path / "job.py").write_text(JOB)
    (tmp_path / "__pycache__").touch()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda: subprocess.Popen([sys.executable, tmp_path / "job.py"], **pipes)


@pytest.fixture
def no_home(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", os.fspath(tmp_path / "home"))
    for name in ("TOKWRIGHT_CACHE", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)


def test_two_processes_fill_a_cold_cache_at_once(start, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKWRIGHT_CACHE", os.fspath(tmp_path / "cache"))
    for out, err in [process.communicate() for process in [start(), start()]]:
        assert (out.split()[:1], err) == (["999999"], "")
    assert start().communicate() == ("999999 1\n", "")
    assert len(list((tmp_path / "cache" / "tables").iterdir())) == 1


def test_a_job_runs_where_nothing_can_be_written(start, no_home):
    assert start().communicate() == ("999999 0\n", "")


def test_a_downloaded_tokenizer_loads_where_nothing_can_be_written(request):
    tokwright.load(real.HUB["gpt2"])
    request.getfixturevalue("no_home")
    assert tokwright.load(real.HUB["gpt2"]).encode("hello world").tolist() == [31373, 995]
