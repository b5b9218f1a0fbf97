import pytest

from tests.parity import toys


@pytest.fixture
def pair(tmp_path):
    """A tokenizer, and the same without `ignore_merges`."""
    return [
        toys.saved(toys.byte_level(ignore_merges=flag), tmp_path / str(flag) / "tokenizer.json")
        for flag in (True, False)
    ]


def test_fixtures_then_check(cli, pair, tmp_path):
    out = tmp_path / "f.json"
    written = cli("fixtures", pair[0], "--out", out, "--probes", "all")
    assert written.status == 0
    assert "ignore_merges 'abc' 1 3" in " ".join(written.out.split())
    assert cli("fixtures", pair[0], "--out", out).status == 2
    assert cli("check", pair[0], out).status == 0
    failed = cli("check", pair[1], out, "--json")
    assert failed.status == 1
    assert failed.json["cases"] > 100
    wanted = {"text": "abc", "expected": [258], "actual": [64, 256], "cause": "ignore_merges"}
    assert wanted.items() <= failed.json["differences"][0].items()
    assert cli("check", pair[0], tmp_path / "absent.json").status == 2


def test_diff_shows_the_cause_and_each_token(cli, pair, tmp_path):
    assert cli("diff", pair[0], pair[0], "--json").json["differences"] == []
    run = cli("diff", *pair, "--corpus", "-", "--html", tmp_path / "d.html", stdin=b"abc\nxyz\n")
    assert run.status == 1
    words = " ".join(run.out.split())
    assert "corpus 2 1 50.00%" in words
    assert "Likely cause: ignore_merges" in words
    assert "A 258 'abc' B 64 'a' 256 'bc'" in words
    assert "ignore_merges" in (tmp_path / "d.html").read_text("utf-8")


def test_text_from_a_program_cannot_steer_the_terminal(cli, pair, tmp_path):
    port = toys.program(tmp_path, "if '\\x1b' in text: print(text)", pair[0])
    run = cli("diff", pair[0], port, "--generated", 0)
    assert "exec printed '\\x1b[31mred" in run.out
    assert "\x1b" not in run.out + run.err
