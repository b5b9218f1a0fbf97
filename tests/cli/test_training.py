import json

import pytest

from tests.training.texts import documents, library


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language in ("eng", "jpn"):
        (tmp_path / f"{language}.txt").write_text("".join(documents(language)), "utf-8")
    return tmp_path


def test_the_spellings_of_older_scripts_work(cli, folder):
    run = cli(
        *("train", "wordpiece", "--input", "eng.txt", "--output_dir", "t", "--vocab_size", 300),
        *("--min_frequency", 3, "--sample_size", 10, "--json"),
    )
    assert run.json == json.loads((folder / "t/tokenizer_report.json").read_bytes())
    assert (run.json["vocab_size"], run.json["num_special_tokens"]) == (300, 5)
    assert run.json["statistics"]["total_lines_sampled"] == 10
    assert run.json["settings"]["min_frequency"] == 3


def test_lines_keep_their_ends_and_files_take_weights(cli, folder):
    corpus = ("--corpus", "eng.txt", "--corpus", folder / "jpn.txt")
    run = cli("train", "bpe", *corpus, "--weight", f"{folder / 'jpn.txt'}=0", "--out", "t")
    assert "too small" in run.err
    assert "Trained BPE" in run.out
    assert ".Ċ" in library(folder / "t").get_vocab()
    assert len(library(folder / "t").encode("あ")) == 3
    assert str(folder) not in (folder / "t/tokenizer_report.json").read_text("utf-8")


def test_train_then_extend_then_prune(cli, folder):
    (folder / "chat.jinja").write_bytes(b"\xef\xbb\xbf{{ messages }}")
    first = ("--corpus", "eng.txt", "--vocab-size", "400,500", "--chat-template", "chat.jinja")
    assert "held out" in cli("train", "bpe", *first, "--out", "a", "--html", "a.html").out
    assert (
        "500 to 600"
        in cli("extend", "a/500", "--corpus", "jpn.txt", "--add", 100, "--out", "b").out
    )
    assert (
        "600 to 350"
        in cli("prune", "b", "--corpus", "jpn.txt", "--vocab-size", 350, "--out", "c").out
    )
    assert (folder / "c/chat_template.jinja").read_bytes() == b"{{ messages }}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("lzw", "--corpus", "eng.txt"), "no algorithm 'lzw'"),
        (("bpe",), "needs a corpus"),
        (("bpe", "--corpus", "eng.txt", "--weight", "2"), "NAME=2.5"),
        (("bpe", "--corpus", "eng.txt", "--chat-template", "absent"), "absent"),
    ],
)
def test_wrong_usage_exits_with_status_2(cli, folder, arguments, message):
    run = cli("train", *arguments, "--out", "t")
    assert (run.status, run.out) == (2, "")
    assert message in run.err
