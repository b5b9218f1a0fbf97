"""Each peer in an environment of its own, since their requirements clash with ours."""

import hashlib
import subprocess
import sys
from functools import cache
from pathlib import Path

from benchmarks.tables import note
from tokwright.cache import cache_folder

FOLDER = cache_folder() / "benchmarks"
"""Environments, inputs and reference ids. All of it can be deleted and is then made again."""


@cache
def python_with(*requirements: str) -> Path:
    """The interpreter of an environment with these packages, installed on first use."""
    digest = hashlib.sha256(repr((requirements, sys.version)).encode()).hexdigest()[:8]
    folder = FOLDER / "environments" / f"{requirements[0].partition('=')[0]}-{digest}"
    python, finished = folder / "bin" / "python", folder / "installed"
    if not finished.exists():
        note(f"installing {' '.join(requirements)}")
        _run(sys.executable, "-m", "venv", "--clear", "--without-pip", folder)
        _run(sys.executable, "-m", "pip", "--python", python, "install", "-q", *requirements)
        finished.touch()
    return python


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"A peer could not be installed:\n{done.stderr}")
