"""Published tokenizers against their own libraries, and faults that people have hit elsewhere."""

import base64
import json
import pickle
import shutil
import subprocess
import sys

import pytest
import sentencepiece
import tiktoken
import tokenizers

import tokwright
from tests import real
from tests.formats import published_patterns
from tests.formats.toys import ids, save
from tokwright.formats import hf_folder
from tokwright.samples.generated import generated_texts
from tokwright.samples.hard import HARD_TEXTS

TEXTS = [*HARD_TEXTS, *generated_texts(100, seed=3)]
PATTERNS = {
    "llama3": published_patterns.LLAMA3,
    "llama4": published_patterns.O200K,
    "qwen": published_patterns.QWEN2,
    "cl100k": published_patterns.CL100K,
    "o200k": published_patterns.O200K,
}


def from_library(name):
    """The ids of `TEXTS`, and whether the library parses special tokens and adds a template."""
    path = real.tokenizer_path(name)
    if path.name == "tokenizer.json":
        library = tokenizers.Tokenizer.from_file(str(path))
        library.no_padding()
        library.no_truncation()
        return [row.ids for row in library.encode_batch_fast(TEXTS)], True
    if name == "tekken":
        file = json.loads(path.read_bytes())
        vocab = file["vocab"][:130072]
        ranks = {base64.b64decode(one["token_bytes"]): one["rank"] + 1000 for one in vocab}
        return published_patterns.with_tiktoken(ranks, file["config"]["pattern"], TEXTS), False
    if name in PATTERNS:
        ranks = published_patterns.ranks_in(path)
        return published_patterns.with_tiktoken(ranks, PATTERNS[name], TEXTS, name == "qwen"), False
    return sentencepiece.SentencePieceProcessor(model_file=str(path)).encode(TEXTS), False


@pytest.mark.parametrize("name", real.NAMES)
def test_a_published_tokenizer_gives_its_librarys_ids(published, name):
    expected, special = from_library(name)
    ours = published(name).encode_batch(TEXTS, add_special_tokens=special, parse_special=special)
    assert ours.tolist() == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("tekken", "'Some'", [1039, 15057, 1039]),
        ("llama4", "we're done.\n", [900, 5922, 5430, 335]),
        ("llama3", " nhiều", [100937]),
    ],
)
def test_a_known_hard_case_gets_the_right_ids_and_decodes(published, name, text, expected):
    assert ids(published(name), text) == expected
    assert published(name).decode(expected) == text


def test_the_character_map_is_applied(published):
    assert ids(published("t5"), "a\u00a0b ｃ") == [3, 9, 3, 115, 3, 75]


def test_a_declared_class_does_not_override_the_file(tmp_path):
    shutil.copy(real.tokenizer_path("deepseek"), tmp_path)
    save(tmp_path / "tokenizer_config.json", {"tokenizer_class": "LlamaTokenizerFast"})
    assert ids(tokwright.load(tmp_path), "red fox") == [1157, 46012]


def test_the_base_size_and_the_id_space_are_apart(published):
    tokenizer = published("llama3")
    assert (len(tokenizer.spec.model.pieces), tokenizer.vocab_size) == (128_000, 128_256)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [("cl100k", "1234567", [4513, 10961, 22]), ("llama3", " nhiều", [100937])],
)
def test_ranks_keep_their_ids_as_tokenizer_json(published, tmp_path, name, text, expected):
    hf_folder.write(published(name).spec, tmp_path)
    library = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    ours = library.encode_batch_fast([text, *TEXTS], add_special_tokens=False)
    assert ours[0].ids == expected
    plain = published(name).encode_batch(TEXTS, parse_special=True).tolist()
    assert [row.ids for row in ours[1:]] == plain


def test_tiktokens_own_spelling_of_cl100k_cuts_digits_in_tokenizers_too(tmp_path):
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"34": 256, b"45": 257}
    live = tiktoken.Encoding(
        "toy", pat_str=published_patterns.CL100K, mergeable_ranks=ranks, special_tokens={}
    )
    hf_folder.write(tokwright.load(live).spec, tmp_path)
    library = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert library.encode("1234567").ids == live.encode("1234567") == [49, 50, 51, 257, 54, 55]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32-le"])
def test_bytes_in_a_named_encoding_count_as_their_text(published, encoding):
    tokenizer, text = published("gpt2"), "a𓀀b 猫"
    assert ids(tokenizer, text.encode(encoding), encoding=encoding) == ids(tokenizer, text)
    assert tokenizer.count(text.encode(encoding), encoding=encoding) == len(ids(tokenizer, text))


def test_a_used_tokenizer_pickles(published):
    expected = ids(published("bert-uncased"), "hello world")
    assert ids(pickle.loads(pickle.dumps(published("bert-uncased"))), "hello world") == expected


def test_a_small_job_imports_no_heavy_library():
    script = (
        "import sys, tokwright; tokwright.load(sys.argv[1]).count('hello'); "
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    command = [sys.executable, "-c", script, real.tokenizer_path("gpt2")]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "tokenizers" in imported
    assert not {"numba", "pyarrow", "transformers", "tiktoken", "sentencepiece"} & set(imported)
