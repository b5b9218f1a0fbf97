"""Timing a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
TOKWRIGHT = (sys.executable, "-m", "tokwright")

# A process inherits its parent's peak memory, so a small parent starts and measures it.
_LAUNCHER = """
import os, signal, sys, time
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[3], sys.argv[3:], os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(int(sys.argv[2]))
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - start
with open(sys.argv[1], "w") as file:
    print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


class ProcessError(Exception):
    """A measured process failed. The message is the end of its standard error."""


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """The resident memory of the largest process, not the sum over its children."""
    output: str


def measure(
    command: Sequence[object],
    *,
    env: Mapping[str, str] | None = None,
    keep_output: bool = True,
    repeats: int = 1,
    statuses: Sequence[int] = (0,),
    patience: int = 0,
) -> Measured:
    """Run a command in the checkout, and return the quickest of `repeats` runs.

    One that takes over `patience` seconds, if that is given, is killed: a `TimeoutError`.
    """
    runs = []
    with tempfile.NamedTemporaryFile("r") as figures:
        for _ in range(repeats):
            start = time.monotonic()
            done = subprocess.run(
                [
                    sys.executable,
                    "-S",
                    "-c",
                    _LAUNCHER,
                    figures.name,
                    *map(str, [patience, *command]),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=CHECKOUT,
                env={**os.environ, **(env or {})},
                encoding="utf-8",
                errors="replace",
                check=False,
            )
            if patience and time.monotonic() - start >= patience:
                raise TimeoutError
            if done.returncode not in statuses:
                raise ProcessError(done.stderr[-2000:].strip() or f"status {done.returncode}")
            seconds, cpu_seconds, peak = map(float, Path(figures.name).read_text().split())
            runs.append(Measured(seconds, cpu_seconds, peak * _PEAK_UNIT / 1e6, done.stdout or ""))
    return min(runs, key=lambda run: run.seconds)
