"""What holds for every command, whatever its surroundings."""

import os
import signal
import subprocess
import sys

import pytest

import tokwright
from tests import real
from tokwright.cli.app import COMMANDS, main

COMMAND = [sys.executable, "-m", "tokwright"]


@pytest.fixture(scope="module")
def gpt2():
    return str(real.tokenizer_path("gpt2"))


def test_the_overview_lists_every_command(cli):
    listed = [line.split()[0] for line in cli("--help").out.splitlines() if line.strip()]
    assert [word for word in listed if word in COMMANDS] == list(COMMANDS)
    assert cli("--version").out == f"tokwright {tokwright.__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_help(cli, name):
    run = cli(name, "-h")
    assert (run.status, run.err) == (0, "")
    assert run.out.startswith(f"Usage: tokwright {name} ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Commands:"),
        (["evaluate"], "No such command 'evaluate'"),
        (["eval"], "Missing argument 'TOK...'"),
        (["convert", "gpt2", "out"], "Missing option '--to'"),
        (["count", "gpt2", "hello", "world"], "unexpected extra argument"),
        (["count", "gpt2", "a", "--threads", "0"], "Invalid value for '--threads'"),
        (["diff", "gpt2", "gpt2", "--seed", "x"], "Invalid value for '--seed'"),
    ],
)
def test_wrong_usage_is_status_2(cli, arguments, message):
    run = cli(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_a_text_can_follow_options_or_start_with_a_dash(cli, gpt2):
    assert cli("encode", gpt2, "--parse-special", "<|endoftext|>").out == "50256\n"
    assert cli("encode", gpt2, "--", "-5").out == "12 20\n"


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("uvicorn", "web", ["serve", "TOK"]),
        ("transformers", "transformers", ["count", "transformers:openai-community/gpt2", "a"]),
    ],
)
def test_a_missing_extra_names_its_install_command(
    cli, gpt2, monkeypatch, module, extra, arguments
):
    monkeypatch.setitem(sys.modules, module, None)
    run = cli(*(gpt2 if word == "TOK" else word for word in arguments))
    assert run.status == 2
    assert f'pip install ".[{extra}]"' in run.err


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.parametrize("arguments", [["inspect", "a 世界"], ["decode", "10310", "244"]])
def test_a_terminal_that_is_not_utf8_gets_escapes(gpt2, tmp_path, monkeypatch, arguments, encoding):
    with (
        (tmp_path / "out").open("w", encoding=encoding) as terminal,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", terminal)
        patch.setattr(terminal, "isatty", lambda: True)
        with pytest.raises(SystemExit) as stop:
            main([arguments[0], gpt2, *arguments[1:]])
    assert stop.value.code == 0
    assert "\\u4e16" in (tmp_path / "out").read_text(encoding)


@pytest.mark.parametrize("buffered", [True, False])
@pytest.mark.parametrize("arguments", [["--help"], ["families"], ["families", "--json"]])
def test_a_closed_pipe_is_not_taken_for_a_failed_check(arguments, buffered):
    reader, writer = os.pipe()
    os.close(reader)
    environment = os.environ | {"PYTHONUNBUFFERED": "" if buffered else "1"}
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run(
            [*COMMAND, *arguments], stdout=pipe, stderr=subprocess.PIPE, env=environment
        )
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_leaves_no_output(tmp_path):
    with subprocess.Popen(
        [*COMMAND, "train", "bpe", "--corpus", "-", "--out", tmp_path / "out"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"hello world\n" * 20_000)  # More than a pipe holds: it is reading.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert b"Traceback" not in process.stderr.read()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "rich"}),
        (["count", "TOK", "hello"], {"rich", "pyarrow", "fsspec", "jinja2"}),
        (["inspect", "TOK", "hello"], {"pyarrow", "jinja2"}),
        (["eval", "TOK"], {"jinja2"}),
    ],
)
def test_a_small_job_imports_only_what_it_needs(gpt2, arguments, unwanted):
    words = [gpt2 if word == "TOK" else word for word in arguments]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([*COMMAND, *words], capture_output=True, text=True, env=environment)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "click" in imported) == (0, True)
    assert imported & {"numba", "matplotlib", "transformers", "ray", *unwanted} == set()
