"""`exec:COMMAND`: a tokenizer in any language, asked over JSON lines."""

import json
import os
import shlex
import signal
import subprocess
import tempfile
import weakref
from contextlib import suppress
from threading import Event, Lock, Thread
from time import monotonic
from typing import IO, Any, cast

import msgspec

from tokwright.batch import Ids, Ragged, TextBatch
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.engines.external import failures
from tokwright.engines.external.failures import InputFailedError
from tokwright.errors import TokwrightError, UnsupportedError

_ANSWER_BYTES_PER_CHARACTER = 512
"""With a fixed allowance, this bounds an answer, so that endless output is cut off."""
_ANSWER_ALLOWANCE = 1 << 20


class _Answer(msgspec.Struct):
    ids: list[failures.Id] | None = None
    error: str | None = None


_read_answer = msgspec.json.Decoder(_Answer).decode


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End the whole group: a wrapper script's child would otherwise hold the pipes open."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


def _close(process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
    with suppress(OSError), errors, process:
        with suppress(OSError, subprocess.TimeoutExpired):
            cast(IO[bytes], process.stdin).close()
            process.wait(1)
        _kill(process)


class _Child:
    """One run of the program. After a failure it is of no further use."""

    def __init__(self, command: str) -> None:
        self._name = f"exec:{command}"
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                shlex.split(command) or [command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._errors.close()
            raise TokwrightError(
                f"{self._name} cannot be started ({error}). Give a program and its arguments."
            ) from error
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._waiting_since = 0.0
        self._hung: float | None = None
        self.close = weakref.finalize(self, _close, self._process, self._errors)

    def ask(self, texts: list[str], specials: Specials) -> list[list[int]]:
        """Requests go out while answers come in: otherwise a full pipe would block both sides."""
        done, self._waiting_since = Event(), monotonic()
        threads = [
            Thread(target=self._watch, args=(done, failures.timeout()), daemon=True),
            Thread(target=self._send, args=(texts, specials), daemon=True),
        ]
        for thread in threads:
            thread.start()
        try:
            rows = [self._receive(text) for text in texts]
            threads[1].join()
        except BaseException:
            _kill(self._process)
            raise
        finally:
            done.set()
        return rows

    def _send(self, texts: list[str], specials: Specials) -> None:
        options = {"add_special_tokens": specials.add, "parse_special": specials.parse}
        # If the program has gone, the reader finds that out and reports it.
        with suppress(OSError, ValueError):
            for text in texts:
                self._input.write(json.dumps({"text": text, **options}).encode() + b"\n")
            self._input.flush()

    def _watch(self, done: Event, seconds: float) -> None:
        while not done.wait(self._waiting_since + seconds - monotonic()):
            if monotonic() >= self._waiting_since + seconds:
                self._hung = seconds
                _kill(self._process)
                return

    def _receive(self, text: str) -> list[int]:
        line = self._output.readline(_ANSWER_ALLOWANCE + _ANSWER_BYTES_PER_CHARACTER * len(text))
        self._waiting_since = monotonic()
        if not line or self._hung:
            raise InputFailedError(self._name, text, self._ending())
        try:
            answer = _read_answer(line)
        except msgspec.MsgspecError, UnicodeDecodeError, RecursionError:
            answer = _Answer()
        if answer.error is not None:
            raise InputFailedError(self._name, text, f"refused: {failures.excerpt(answer.error)}")
        if answer.ids is None:
            shown = failures.excerpt(line.decode(errors="replace").rstrip("\r\n"))
            raise InputFailedError(self._name, text, f'printed {shown}, not {{"ids": [...]}}')
        return answer.ids

    def _ending(self) -> str:
        status = self._process.wait()
        if self._hung:
            return failures.hung(self._hung) + "; does it flush each line?"
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - 4096, 0))
        return failures.crashed(status, self._errors.read())


class ProgramEngine(Engine):
    """Keeps the program running between calls, and starts it afresh after a failure."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._child: _Child | None = None
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._command,)

    @property
    def name(self) -> str:
        return "exec"

    def encode(self, batch: TextBatch, specials: Specials = PLAIN) -> Ragged:
        with self._lock:
            child, self._child = self._child or _Child(self._command), None
            try:
                rows = child.ask(batch.to_texts(), specials)
            except BaseException:
                child.close()
                raise
            self._child = child
        return Ragged.from_lists(rows)

    def decode(self, ids: Ids) -> str:
        raise UnsupportedError("An exec: program only encodes. Decode with the tokenizer's file.")
