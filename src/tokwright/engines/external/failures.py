"""How an outside program fails, and how long it is given."""

import math
import os
import signal
from typing import Annotated

import msgspec

from tokwright.errors import TokwrightError

Id = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]
"""What counts as an id in data from outside."""

_DEFAULT_TIMEOUT = "30"
_SHOWN = 300


class InputFailedError(TokwrightError):
    """An outside engine crashed, hung or answered with rubbish when it was given `text`."""

    def __init__(self, engine: str, text: str, what: str) -> None:
        super().__init__(engine, text, what)
        self.engine, self.text, self.what = engine, text, what

    def __str__(self) -> str:
        return f"{self.engine} failed on the input {excerpt(self.text)}: it {self.what}"


def excerpt(text: str) -> str:
    return repr(text[:_SHOWN]) + ("..." if len(text) > _SHOWN else "")


def timeout() -> float:
    """The seconds that a program may take over one answer, its start-up included."""
    value = os.environ.get("TOKWRIGHT_TIMEOUT") or _DEFAULT_TIMEOUT
    try:
        seconds = float(value)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < 1e6:
        raise TokwrightError(f"TOKWRIGHT_TIMEOUT is {value!r}. Set it to a number of seconds.")
    return seconds


def hung(seconds: float) -> str:
    return f"hung: no answer in {seconds:g} s (TOKWRIGHT_TIMEOUT sets the limit)"


def crashed(status: int, errors: bytes) -> str:
    """Describe a program's end by its exit status and the last of its standard error."""
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    last = errors.decode(errors="replace").strip()[-_SHOWN:]
    return f"crashed ({how})" + (f", saying {last!r}" if last else "")
