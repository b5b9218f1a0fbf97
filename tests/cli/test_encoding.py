import gzip
import os
import signal
import subprocess
import sys
import time

import pytest

from tests import real

HELLO_WORLD = [31373, 995]


@pytest.fixture(scope="module")
def gpt2():
    return real.tokenizer_path("gpt2")


def start(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-m", "tokwright", *arguments], **pipes, **options)


def test_one_text(cli, gpt2):
    assert cli("count", gpt2, "hello world").out == "2\n"
    assert cli("count", gpt2, "").out == "0\n"
    assert cli("encode", gpt2, "hello world").out == "31373 995\n"
    assert cli("decode", gpt2, *HELLO_WORLD).out == "hello world\n"
    assert cli("decode", gpt2, HELLO_WORLD, "--json").json["text"] == "hello world"


def test_special_tokens_only_when_asked_for(cli, gpt2):
    assert cli("encode", gpt2, "<|endoftext|>", "--parse-special").out == "50256\n"
    bert = real.tokenizer_path("bert-uncased")
    assert cli("encode", bert, "hello", "--add-special-tokens").out == "101 7592 102\n"


def test_one_line_a_document_and_back(cli, gpt2):
    lines = b'{"text": "hello world"}\n{"text": ""}\n{"text": "hello"}\n'
    command = ["encode", gpt2, "--corpus", "-", "--input-format", "jsonl"]
    ids = cli(*command, stdin=gzip.compress(lines)).out
    assert ids == "31373 995\n\n31373\n"
    assert cli("decode", gpt2, "-", stdin=ids.encode()).out == "hello world\n\nhello\n"
    result = cli(*command, "--json", stdin=lines).json
    assert (result["ids"], result["tokens"]) == ([HELLO_WORLD, [], [31373]], 3)


def test_skipped_records_are_reported_beside_the_total(cli, gpt2):
    run = cli("count", gpt2, "--corpus", "-", "--skip-bad", stdin=b"hello\n\xff\n")
    assert (run.status, run.out) == (0, "1\n")
    assert "Bad records skipped: 1" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["count"], "either a text or --corpus"),
        (["count", "a", "--corpus", "-"], "not both"),
        (["count", "--corpus", "absent.jsonl"], "No file was found at 'absent.jsonl'"),
        (["count", "--corpus", "-"], "no documents"),
        (["encode", "--corpus", "-", "--json"], "no documents"),
        (["count", "--corpus", "-", "--documents", "page"], "line, paragraph, file"),
        (["count", "caf\udce9"], "not Unicode text"),
        (["decode", "one"], "'one' is not a token id"),
        (["decode", "50257"], "50257"),
    ],
)
def test_bad_input_gets_one_message(cli, gpt2, arguments, message):
    run = cli(arguments[0], gpt2, *arguments[1:])
    assert (run.status, run.out) == (2, "")
    assert message in run.err.replace("50,257", "50257")


def test_output_is_utf8_whatever_the_locale(gpt2):
    process = start("decode", gpt2, "33768", "98", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert process.communicate() == ("日\n".encode(), b"")


def test_a_closed_pipe_ends_the_job_quietly(gpt2, tmp_path):
    (tmp_path / "a.txt").write_text("hello world\n" * 20_000)
    with start("encode", gpt2, "--corpus", tmp_path / "a.txt") as process:
        assert process.stdout.readline() == b"31373 995\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c_stops_a_job_that_is_inside_one_long_document(gpt2):
    command = ["count", f"reference:{gpt2}", "--corpus", "-", "--threads", "1"]
    with start(
        *command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write(b"hello world " * 3_000_000)
        process.stdin.close()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stdout.read(), process.stderr.read()) == (130, b"", b"")


def test_many_lines_of_ids_decode_up_to_the_first_bad_one(cli, gpt2):
    lines = b"\xef\xbb\xbf" + b"31373 995\r31373 995\r\n" + b" " * 300_000 + b"31373\n" * 60_000
    text = "hello world\n" * 2 + "hello\n" * 60_000
    assert cli("decode", gpt2, "-", stdin=lines[:-1]).out == text
    run = cli("decode", gpt2, "-", stdin=lines + b"50257\n")
    assert (run.status, run.out) == (2, text)
    assert "Line 60003: 50257" in run.err
