import pytest

from tests.streams import toys


@pytest.fixture
def files(tmp_path):
    documents = [*toys.DOCUMENTS, {"id": "\x1b[31m[bold]猫", "source": "odd", "text": "a cat"}]
    tokenizer = toys.make_tokenizer(tmp_path / "tokenizer.json")
    return tokenizer, toys.write_jsonl(tmp_path / "corpus.jsonl", documents), tmp_path / "out"


def test_freeze_then_verify(cli, files):
    tokenizer, corpus, out = files
    made = cli("freeze", tokenizer, "--corpus", corpus, "--out", out, "--shuffle", 0)
    assert (made.status, made.err) == (0, "")
    assert "41 documents" in made.out
    checked = cli("verify", out, "--tokenizer", tokenizer, "--corpus", corpus, "--json")
    assert (checked.status, checked.json["ok"], checked.json["documents"]) == (0, True, 41)
    assert cli("freeze", tokenizer, "--corpus", corpus, "--out", out).status == 2


def test_freeze_reads_standard_input(cli, files):
    tokenizer, _, out = files
    made = cli("freeze", tokenizer, "--corpus", "-", "--out", out, "--json", stdin=b"a\nb\n")
    assert made.json["files"] == [
        {
            "name": "stdin.train.bin",
            "source": "stdin",
            "split": "train",
            "documents": 2,
            "tokens": 6,
        }
    ]
    assert cli("verify", out, "--corpus", "-", stdin=b"b\na\n").status == 0


def test_a_failure_exits_with_1_and_shows_its_place_as_plain_text(cli, files):
    tokenizer, corpus, out = files
    cli("freeze", tokenizer, "--corpus", corpus, "--out", out)
    toys.flip(out / "odd.train.bin", 4)
    checked = cli("verify", out, "--corpus", corpus)
    assert checked.status == 1
    assert "[31m[bold]猫, token 1, file position 1:" in checked.out
    assert "\x1b" not in checked.out


def test_bad_usage_exits_with_2(cli, files):
    tokenizer, corpus, out = files
    refused = cli("freeze", tokenizer, "--corpus", corpus, "--out", out, "--eos", "<eos>")
    assert (refused.status, refused.out) == (2, "")
    assert "</s>" in refused.err
    assert cli("verify", out).status == 2
