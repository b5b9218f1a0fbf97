import json
import os
import subprocess
import sys
from hashlib import sha256

import pytest

import tokwright
from tests.parity import toys
from tokwright.errors import TokwrightError


def cases(path, source):
    return [one for one in json.loads(path.read_text())["cases"] if one["source"] == source]


def test_each_case_has_the_ids_of_the_tokenizers_library(toy, golden):
    file, library = json.loads(golden.read_text("ascii")), toys.byte_level()
    assert file["tokenizer_sha256"] == sha256(toy.read_bytes()).hexdigest()
    assert file["options"] == {"add_special_tokens": False, "parse_special": False}
    assert len(file["cases"]) > 100
    assert file["special_cases"]
    for case in file["cases"] + file["special_cases"]:
        options = file["options"] | case
        library.encode_special_tokens = not options["parse_special"]
        ids = library.encode(case["text"], add_special_tokens=options["add_special_tokens"]).ids
        assert (case["ids"], case["count"]) == (ids, len(ids))


def test_another_process_writes_the_same_bytes(toy, golden, tmp_path):
    command = [sys.executable, "-m", "tokwright", "fixtures", toy, "--out", tmp_path / "again.json"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert (tmp_path / "again.json").read_bytes() == golden.read_bytes()


def test_an_ignore_merges_probe_also_comes_beside_a_rare_character(golden):
    texts = [one["text"] for one in cases(golden, "probes") if "ignore_merges" in one["proves"]]
    assert texts == ["abc", "龘abc", "abc龘"]


def test_the_summary_names_what_is_proven_and_what_is_not(tmp_path):
    result = tokwright.fixtures(toys.byte_level(pattern=toys.PATTERN + "|x"), tmp_path / "f.json")
    proven = {one.feature for one in result.features if one.written}
    assert proven >= {"normalizer: NFC", "prefix space", "split pattern: (?i:'s)", "template"}
    assert "split pattern: x" in result.unproven
    assert not proven & {*result.unproven}


def test_a_json_list_of_strings_is_a_corpus(toy, tmp_path):
    texts = ["first\r\ntext", " second "]
    (tmp_path / "corpus.json").write_text(json.dumps(texts))
    tokwright.fixtures(toy, tmp_path / "f.json", tmp_path / "corpus.json")
    assert [one["text"] for one in cases(tmp_path / "f.json", "corpus")] == texts


def test_a_corpus_is_read_with_the_options_given(toy, tmp_path):
    tokwright.fixtures(toy, tmp_path / "f.json", [{"body": "this field"}], field="body")
    assert [one["text"] for one in cases(tmp_path / "f.json", "corpus")] == ["this field"]


def test_a_large_corpus_is_sampled_and_cut_with_a_message_or_kept_whole(toy, tmp_path, caplog):
    texts = [f"{number} " + "word " * 300 for number in range(300)]
    tokwright.fixtures(toy, tmp_path / "some.json", texts)
    some = [one["text"] for one in cases(tmp_path / "some.json", "corpus")]
    assert (len(some), {len(text) for text in some}) == (200, {1001})
    assert "200 documents of the corpus, each up to its character 1,001" in caplog.text
    tokwright.fixtures(toy, tmp_path / "all.json", texts, corpus_cases="all")
    assert [one["text"] for one in cases(tmp_path / "all.json", "corpus")] == texts


def test_the_options_are_recorded_and_used(toy, tmp_path):
    tokwright.fixtures(toy, tmp_path / "f.json", add_special_tokens=True, parse_special=True)
    assert {one["ids"][-1] for one in cases(tmp_path / "f.json", "hard text")} == {263}
    result = tokwright.check(toy, tmp_path / "f.json")
    assert result.ok and result.add_special_tokens and result.parse_special


def test_the_pair_for_llama_cpp_has_the_plain_cases(toy, golden, tmp_path):
    tokwright.fixtures(toy, tmp_path / "v.gguf.inp")
    texts = (tmp_path / "v.gguf.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    rows = [
        list(map(int, line.split())) for line in (tmp_path / "v.gguf.out").read_text().split("\n")
    ]
    plain = [(one["text"], one["ids"]) for one in json.loads(golden.read_text())["cases"]]
    assert list(zip(texts, rows, strict=True)) == [*plain, ("", [])]


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("f.json", {"probes": "many"}, "Give a count"),
        ("f.json", {"format": "yaml"}, "json or llama.cpp"),
        ("f.inp", {"parse_special": True}, "no special tokens"),
        ("f.inp", {"corpus": ["a\n__ggml_vocab_test__"]}, "ends a case"),
        ("taken.inp", {}, "already exists"),
    ],
)
def test_a_refusal_writes_nothing(toy, tmp_path, out, options, message):
    (tmp_path / "taken.out").write_text("mine")
    with pytest.raises(TokwrightError, match=message):
        tokwright.fixtures(toy, tmp_path / out, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
