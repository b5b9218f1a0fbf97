import os
import shutil

import pytest

import tokwright
from tests.parity import toys
from tokwright.engines.engine import PLAIN
from tokwright.errors import TokwrightError
from tokwright.formats.patterns import LLAMA3


@pytest.fixture(scope="module")
def program():
    found = shutil.which(os.environ.get("TOKWRIGHT_LLAMA_TOKENIZE") or "llama-tokenize")
    return found or pytest.skip("needs llama.cpp's llama-tokenize on PATH")


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    path = tmp_path_factory.mktemp("gguf") / "toy.gguf"
    tokwright.convert(toys.byte_level(pattern=LLAMA3, nfc=False), path, to="gguf")
    return path


@pytest.mark.parametrize("name", ["gpt-2", "llama-spm", "bert-bge"])
def test_it_passes_its_own_published_cases(program, data, name):
    model = data / f"ggml-vocab/ggml-vocab-{name}.gguf"
    result = tokwright.check(f"llama.cpp:{model}", f"{model}.inp")
    assert (result.differences, result.cases) == ([], 46)


def test_texts_sent_together_get_the_ids_that_they_get_alone(program, gguf):
    tok = tokwright.load(f"llama.cpp:{gguf}")
    texts = ["abc", "", " a\n", "a\0b", "\\n", "a<|end|>b", "abc"]
    assert tok.encode_batch(texts).tolist() == [tok.engine.run(text, PLAIN) for text in texts]
    assert tok.encode("a<|end|>b", parse_special=True).tolist() == [64, 263, 65]


def test_a_plain_token_that_it_takes_for_a_control_token_stays_text(program, tmp_path):
    toy = toys.byte_level(pattern=LLAMA3, nfc=False, more=["</s>"])
    toy.add_tokens(["<|im_end|>", "<|other|>"])
    tokwright.convert(toy, tmp_path / "toy.gguf", to="gguf")
    tok = tokwright.load(f"llama.cpp:{tmp_path / 'toy.gguf'}")
    texts = ["a<|im_end|>", "a<|other|>", "</s>", "a"]
    assert tok.encode_batch(texts).tolist() == [tok.engine.run(text, PLAIN) for text in texts]


def test_diff_finds_that_it_does_not_normalize(program, gguf):
    source = toys.byte_level(pattern=LLAMA3, nfc=True)
    result = tokwright.diff(source, f"llama.cpp:{gguf}", generated=0, skip_specials=True)
    assert {one.cause for one in result.differences} == {"normalizer: NFC"}


def test_a_crash_in_a_batch_is_traced_to_its_text(program, gguf, tmp_path, monkeypatch):
    wrapper = tmp_path / "crashing"
    wrapper.write_text(
        f'#!/bin/sh\ncat > "$0.in"\ngrep -q bad "$0.in" && exit 7\nexec "{program}" "$@" <"$0.in"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("TOKWRIGHT_LLAMA_TOKENIZE", str(wrapper))
    with pytest.raises(TokwrightError, match=r"input 'too bad': it crashed \(exit status 7\)"):
        tokwright.load(f"llama.cpp:{gguf}").encode_batch(["a", "b", "too bad", "c"])


def test_a_file_that_it_cannot_load_is_explained(program, tmp_path):
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(TokwrightError, match="--to gguf"):
        tokwright.load(f"llama.cpp:{tmp_path / 'tokenizer.json'}")


def test_a_missing_program_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKWRIGHT_LLAMA_TOKENIZE", str(tmp_path / "absent"))
    with pytest.raises(TokwrightError, match=r"Install llama\.cpp"):
        tokwright.load("llama.cpp:model.gguf")
