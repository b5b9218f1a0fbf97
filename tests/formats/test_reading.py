"""Finding the file that a name means, and what its folder adds."""

import gzip
import hashlib

import pytest

import tokwright
from tests.formats import toys
from tests.formats.sentencepiece_toys import trained
from tests.formats.toys import ids, save
from tokwright.errors import TokwrightError
from tokwright.formats.files import MAX_ENTRIES, MAX_FILE_BYTES


def test_tokenizer_json_wins_in_a_folder_and_gives_the_hash(tmp_path):
    path = save(tmp_path / "tokenizer.json", toys.bpe())
    other = save(tmp_path / "tokenizer.model", trained("bpe"))
    tokenizer = tokwright.load(tmp_path)
    assert (tokenizer.source.path, tokenizer.source.other_forms) == (path, (other,))
    assert tokenizer.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_folder_with_two_rivals_or_with_none_is_refused(tmp_path):
    with pytest.raises(TokwrightError, match="has no tokenizer file"):
        tokwright.load(tmp_path)
    for name in ("source.model", "target.model"):
        save(tmp_path / name, trained("bpe"))
    with pytest.raises(TokwrightError, match=r"source\.model, target\.model"):
        tokwright.load(tmp_path)


def test_a_path_wins_over_an_alias(tmp_path, monkeypatch):
    save(tmp_path / "gpt2" / "tokenizer.json", toys.bpe())
    monkeypatch.chdir(tmp_path)
    assert tokwright.load("gpt2").vocab_size == 301


def test_a_folders_config_gives_roles_templates_and_tokens(tmp_path):
    save(tmp_path / "tokenizer.json", toys.bpe())
    save(tmp_path / "chat_template.jinja", "{{ messages }}")
    config = {
        "eos_token": {"content": "<|end|>"},
        "added_tokens_decoder": {"301": {"content": "<|end|>", "special": True}},
    }
    save(tmp_path / "tokenizer_config.json", config)
    spec = tokwright.load(tmp_path).spec
    assert (spec.role_id("eos"), spec.chat_template) == (301, "{{ messages }}")
    assert tokwright.load(tmp_path / "tokenizer.json").vocab_size == 301


def test_the_template_flags_count_beside_a_sentencepiece_model(tmp_path):
    save(tmp_path / "tokenizer.model", trained("bpe"))
    save(tmp_path / "tokenizer_config.json", {"add_bos_token": False, "add_eos_token": True})
    assert ids(tokwright.load(tmp_path), "", add_special_tokens=True) == [2]


def test_a_broken_config_is_named(tmp_path):
    save(tmp_path / "tokenizer.json", toys.bpe())
    save(tmp_path / "tokenizer_config.json", '{"eos_token": ')
    with pytest.raises(TokwrightError, match=r"tokenizer_config\.json: This is not a whole JSON"):
        tokwright.load(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"Once upon a time.\n", "not a tokenizer"),
        (bytes(range(256)), "not a tokenizer"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"#version: 0.2\na b\n", "Name the vocab.json"),
        (gzip.compress(b"{}", mtime=0), "Unpack it"),
        (b'{"model_type": "gpt2"}', "If it is a config"),
        (b'{"text": "a"}\n{"text": "b"}\n', "not a whole JSON"),
    ],
)
def test_what_is_not_a_tokenizer_is_told_apart(tmp_path, content, message):
    with pytest.raises(TokwrightError, match=f"tokenizer.json: .*{message}"):
        tokwright.load(save(tmp_path / "tokenizer.json", content))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "model.safetensors").open("wb") as file:
        file.truncate(MAX_FILE_BYTES * 100)
    with pytest.raises(TokwrightError, match="larger than 256 MiB"):
        tokwright.load(tmp_path / "model.safetensors")


@pytest.mark.parametrize("name", ["", "gtp2", "out/tokenizer.json", "a/b/c", "x" * 5000, "a\0b"])
def test_a_name_that_means_nothing_lists_what_would(name):
    with pytest.raises(TokwrightError, match=r"There is no file or folder.*qwen3"):
        tokwright.load(name)


@pytest.mark.parametrize(
    ("start", "entry"),
    [
        (b'{"model": {"vocab": [', b"[],"),
        (b"YQ== 0\n", b"= 1\n"),
        (b"\n\x05\n\x01a\x18\x01", b"\n\0"),
    ],
)
def test_a_file_of_countless_entries_is_refused_unparsed(tmp_path, start, entry):
    with pytest.raises(TokwrightError, match="over 16,777,216 lines or values"):
        tokwright.load(save(tmp_path / "endless", start + entry * (MAX_ENTRIES + 1)))
