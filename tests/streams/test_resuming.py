import errno
import itertools
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.streams import toys
from tests.streams.toys import DOCUMENTS, contents
from tokwright import TokwrightError, freeze, verify
from tokwright.errors import EngineMismatchError
from tokwright.streams import freeze as freezing
from tokwright.streams import writer
from tokwright.streams.workspace import Workspace
from tokwright.tokenizer import Tokenizer

OPTIONS = {"format": "llmc", "shard_size": 400, "split": "a=0.8,b=0.2"}

# Forks a freeze for each line it is sent, which spares each of them the start-up.
FREEZER = f"""
import os, sys, tokwright
from tokwright.streams import freeze
freeze.CHECKPOINT_SECONDS = 0
tokenizer = tokwright.load(sys.argv[1])
import filelock, pyarrow
tokenizer.encode("warm")
for line in sys.stdin:
    if not (child := os.fork()):
        tokwright.freeze(tokenizer, sys.argv[2], line.strip(), shuffle=1, **{OPTIONS!r})
        os._exit(0)
    print(child, flush=True)
    print(os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT).si_status, flush=True)
"""


@pytest.fixture
def parts(tmp_path, monkeypatch):
    """A corpus of several files, with a checkpoint after each."""
    monkeypatch.setattr(freezing, "CHECKPOINT_SECONDS", 0)
    (tmp_path / "parts").mkdir()
    for start in range(0, len(DOCUMENTS), 10):
        toys.write_jsonl(tmp_path / "parts" / f"{start:02}.jsonl", DOCUMENTS[start : start + 10])
    return tmp_path / "parts"


def interrupt(toy, parts, out, **options):
    calls = itertools.count()

    def progress(done, total):
        if next(calls) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        freeze(toy, parts, out, progress=progress, **options)


def uninterrupted(toy, parts, **options):
    freeze(toy, parts, parts.parent / "whole", **options)
    return contents(parts.parent / "whole")


def test_an_interrupted_freeze_looks_unfinished_and_resumes(toy, parts, out):
    interrupt(toy, parts, out, **OPTIONS)
    assert not out.exists()
    with pytest.raises(TokwrightError, match="unfinished"):
        verify(out)
    assert freeze(toy, parts, out, **OPTIONS).resumed_documents == 20
    assert contents(out) == uninterrupted(toy, parts, **OPTIONS)
    assert not list(out.parent.glob(".*"))


def test_a_stream_stays_whole_until_the_one_that_replaces_it_is(toy, parts, out):
    freeze(toy, parts, out)
    interrupt(toy, parts, out, shuffle=1, force=True)
    assert verify(out).ok
    assert freeze(toy, parts, out, shuffle=1, force=True).resumed_documents == 20
    assert contents(out) == uninterrupted(toy, parts, shuffle=1)


@pytest.mark.parametrize("change", ["text", "source", "shorter", "options", "damage"])
def test_work_that_no_longer_fits_is_not_resumed(toy, parts, out, change):
    interrupt(toy, parts, out)
    options = {"eos": "<sep>"} if change == "options" else {}
    if change in ("text", "source"):
        toys.write_jsonl(parts / "00.jsonl", [DOCUMENTS[0] | {change: "new"}, *DOCUMENTS[1:10]])
    elif change == "shorter":
        for name in ("10", "20", "30"):
            (parts / f"{name}.jsonl").unlink()
    elif change == "damage":
        toys.flip(next(out.parent.glob(".*/*/web.train.bin")), 9)
    assert freeze(toy, parts, out, **options).resumed_documents == 0
    assert contents(out) == uninterrupted(toy, parts, **options)


def test_a_full_disk_is_named_and_the_freeze_resumes(toy, parts, out, monkeypatch):
    append, calls = writer._Appended.append, itertools.count()

    def until_full(self, data):
        if next(calls) == 9:
            append(self, bytes(data)[:5])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        append(self, data)

    monkeypatch.setattr(writer._Appended, "append", until_full)
    with pytest.raises(TokwrightError, match=r"No space left.*same command"):
        freeze(toy, parts, out)
    assert not out.exists()
    assert freeze(toy, parts, out).resumed_documents > 0
    assert contents(out) == uninterrupted(toy, parts)


@pytest.mark.parametrize("replacing", [False, True])
def test_a_stop_at_any_move_into_an_existing_folder_resumes(toy, parts, tmp_path, replacing):
    expected, replace = uninterrupted(toy, parts), Path.replace
    for stop in range(len(expected)):
        out, calls = tmp_path / f"out{stop}", itertools.count()
        out.mkdir()
        if replacing:
            freeze(toy, parts, out, source="old")

        def failing(self, target, out=out, calls=calls, stop=stop):
            if target.parent == out and next(calls) == stop:
                raise KeyboardInterrupt
            return replace(self, target)

        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Path, "replace", failing)
            freeze(toy, parts, out, force=replacing)
        with pytest.raises(TokwrightError, match="unfinished"):
            verify(out)
        freeze(toy, parts, out, force=replacing)
        assert contents(out) == expected


def test_two_freezes_cannot_write_one_folder(toy, corpus, out):
    with Workspace(out, False).locked(), pytest.raises(TokwrightError, match="Another freeze"):
        freeze(toy, corpus, out)


def test_nothing_is_kept_from_an_engine_that_was_caught_out(toy, parts, out):
    calls = itertools.count()

    class WrongAtFirst:
        name, expect = "fast", toy.engine.expect

        def encode(self, batch, specials):
            if (call := next(calls)) == 2:
                raise EngineMismatchError
            return toy.engine.encode(batch, specials).wrapped([9] * (call < 2), [])

    freeze(Tokenizer("toy", WrongAtFirst(), toy.source), parts, out, threads=1)
    assert contents(out) == uninterrupted(toy, parts)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork and waitid")
def test_twenty_kills_at_random_moments_each_resume_to_the_same_bytes(toy, toy_file, parts):
    draw = random.Random(0)
    with subprocess.Popen(
        [sys.executable, "-c", FREEZER, toy_file, parts],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as freezer:

        def run(out, kill_after=None):
            print(out, file=freezer.stdin, flush=True)
            child, start = int(freezer.stdout.readline()), time.monotonic()
            if kill_after is not None:
                time.sleep(kill_after)
                os.kill(child, signal.SIGKILL)
            return int(freezer.stdout.readline()), time.monotonic() - start

        status, seconds = run(parts.parent / "whole")
        assert status == 0
        expected, resumed = contents(parts.parent / "whole"), []
        for attempt in range(500):
            out = parts.parent / f"out{attempt}"
            run(out, draw.uniform(0, seconds))
            if not out.exists():
                resumed.append(freeze(toy, parts, out, shuffle=1, **OPTIONS).resumed_documents)
            assert contents(out) == expected
            if len(resumed) >= 20 and any(resumed):
                return
    pytest.fail(f"Too few kills fell within a freeze: {resumed}")
