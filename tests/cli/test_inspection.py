"""`inspect`, `coverage` and `audit` at the command line."""

import json
import os
import subprocess
import sys

import pytest
from rich.cells import cell_len

from tests import real
from tests.inspection import toys

KEYS = """text decoded characters body_tokens characters_per_token unknown_tokens
    byte_fallback_tokens newline_characters roundtrip_exact tokenizer_sha256 input_ids
    hf_default_ids pretraining_bos_eos_ids engines_agree tokens"""


@pytest.fixture
def toy(tmp_path):
    toys.byte_bpe([("h", "i")]).save(str(tmp_path / "toy.json"))
    return tmp_path / "toy.json"


def test_json_has_the_promised_keys_and_notes_go_to_standard_error(cli):
    run = cli("inspect", real.tokenizer_path("gpt2"), "a <|endoftext|>", "--json")
    assert run.status == 0 and set(KEYS.split()) <= set(run.json)
    assert "--parse-special" in run.err


def test_no_broken_or_hidden_character_is_shown(cli, toy):
    out = cli("inspect", toy, "hi 鱼e\u0301\t\x1b[2J[red]\u202e\n", "--stages").out
    assert "hi|·|鱼|e\u0301|→|\\x1b|[|2|J|[|r|e|d|]|\\u202e|↵" in out
    assert "split:      hi | ·鱼e" in out
    assert not set(out) & set("\ufffd\x1b\u202e\t")


def test_wide_characters_line_up(cli, toy):
    rows = [
        row for row in cli("inspect", toy, "a鱼🙂b").out.splitlines() if row[:5].strip().isdigit()
    ]
    assert len(rows) == 9
    assert len({cell_len(row[: row.index(":")]) for row in rows}) == 1


def test_a_long_text_is_shown_in_part_and_says_so(cli, toy):
    out = cli("inspect", toy, "--file", "-", stdin=b"a" * 1500).out
    assert "first 1,000 of 1,500 tokens" in out


def test_a_file_in_another_encoding(cli, toy, tmp_path):
    (tmp_path / "a.txt").write_bytes("猫です".encode("shift_jis"))
    run = cli("inspect", toy, "--file", tmp_path / "a.txt")
    assert run.status == 2 and "--encoding" in run.err
    options = ("--encoding", "shift_jis", "--span", "1:", "--json")
    assert cli("inspect", toy, "--file", tmp_path / "a.txt", *options).json["text"] == "です"


def test_a_stream_that_differs_gives_status_1(cli, toy, tmp_path):
    corpus, stream = tmp_path / "c.jsonl", tmp_path / "stream"
    corpus.write_text(json.dumps({"id": 7, "text": "hi"}))
    assert cli("freeze", toy, "--corpus", corpus, "--out", stream).status == 0
    command = ("inspect", toy, "--corpus", corpus, "--doc", 7, "--stream", stream, "--json")
    run = cli(*command)
    assert (run.status, run.json["source_id"], run.json["full_record_tokens"]) == (0, "7", 1)
    corpus.write_text(json.dumps({"id": 7, "text": "ho"}))
    run = cli(*command)
    assert (run.status, run.json["full_record_matches_saved_pretraining_stream"]) == (1, False)


def test_a_bad_span_is_explained(cli, toy):
    run = cli("inspect", toy, "abc", "--span", "1-2")
    assert run.status == 2 and "10:80" in run.err


def test_the_hiragana_listing_is_the_published_one(cli, data):
    run = cli("coverage", real.tokenizer_path("pythia"), "--block", "Hiragana", "--list")
    assert run.out.encode() == (data / "hiragana-gpt-neox.txt").read_bytes()


def test_a_listing_has_one_line_for_each_code_point(cli, toy):
    lines = cli("coverage", toy, "--range", "0-FF", "--list").out.splitlines()
    assert len(lines) == 257 and lines[11] == "U+000a \\n [1] 198"


def test_coverage_of_a_corpus_side_by_side(cli, toy):
    bert = real.tokenizer_path("bert-uncased")
    out = cli("coverage", toy, bert, "--corpus", "-", stdin="a𓀀\n".encode()).out
    assert out.count("U+13000 EGYPTIAN HIEROGLYPH A001") == 2 and "unknown" in out


def test_audit_status(cli, toy, tmp_path):
    assert cli("audit", toy, "--strict").status == 0
    toys.byte_bpe(extra=["zorb"]).save(str(toy))
    assert (cli("audit", toy).status, cli("audit", toy, "--strict").status) == (0, 1)
    toys.byte_bpe(alphabet=toys.LETTERS).save(str(toy))
    run = cli("audit", toy)
    assert run.status == 1 and "fail     byte-alphabet" in run.out and "Remedy:" in run.out
    assert {"id", "status", "message", "examples"} <= set(
        cli("audit", toy, "--json").json["checks"][0]
    )
    assert cli("audit", tmp_path / "absent.json").status == 2


def test_audit_lists_entries(cli, toy):
    lines = cli("audit", toy, "--tokens", "--min-length", 2).out.splitlines()
    assert [line.split() for line in lines[1:]] == [["256", "2", "word", "Latin", "hi", "hi"]]


def test_a_terminal_that_is_not_utf8(toy):
    done = subprocess.run(
        [sys.executable, "-m", "tokwright", "inspect", toy, "鱼 a"],
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    assert b"\\u9c7c" in done.stdout
