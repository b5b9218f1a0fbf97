import json
import pickle

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import tokwright
from tests.parity import toys
from tokwright.errors import TokwrightError

CUSTOM = """
from transformers import PreTrainedTokenizerFast

class Custom(PreTrainedTokenizerFast):
    def __call__(self, texts, **options):
        if "bad" in texts:
            raise KeyError("no such word")
        return super().__call__([text.lower() for text in texts], **options)
"""


def folder(path, toy, **config):
    toys.saved(toy, path / "tokenizer.json")
    config = {"tokenizer_class": "PreTrainedTokenizerFast"} | config
    (path / "tokenizer_config.json").write_text(json.dumps(config))
    return f"transformers:{path}"


def test_options_are_ours_and_saved_truncation_is_ignored(tmp_path):
    toy = toys.byte_level()
    toy.enable_truncation(2)
    tok = pickle.loads(pickle.dumps(tokwright.load(folder(tmp_path, toy))))
    assert tok.count("a<|end|>") == 8
    assert tok.encode("a<|end|>", parse_special=True).tolist() == [64, 263]
    assert tok.encode("a", add_special_tokens=True).tolist() == [64, 263]
    assert tok.decode(tok.encode("a .")) == "a ."
    assert tokwright.diff(toys.byte_level(), tok, generated=100).differences == []


def test_diff_finds_that_a_class_overrides_the_file(tmp_path):
    name = folder(tmp_path, toys.byte_level(), tokenizer_class="Qwen2Tokenizer")
    result = tokwright.diff(tmp_path / "tokenizer.json", name, generated=100)
    assert {one.cause for one in result.differences} >= {"ignore_merges", "split pattern"}


def test_a_departure_from_its_own_file_is_not_blamed_on_a_harmless_setting(tmp_path):
    """Its Unigram emits a control piece from plain text."""
    toy = Tokenizer(models.Unigram([(piece, -1.0) for piece in ("<unk>", "<s>", *"▁<s>")], 0))
    toy.pre_tokenizer = pre_tokenizers.Metaspace()
    toy.add_special_tokens(["<unk>", "<s>"])
    result = tokwright.diff(toy, folder(tmp_path, toy), generated=0)
    assert {one.cause for one in result.differences} == {"added tokens: matched in plain text"}


def test_a_models_own_code_runs_only_when_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "m"))
    own = {"tokenizer_class": "Custom", "auto_map": {"AutoTokenizer": [None, "custom.Custom"]}}
    name, ran = folder(tmp_path / "model", toys.byte_level(), **own), tmp_path / "ran"
    (tmp_path / "model/custom.py").write_text(f"{CUSTOM}\nopen({str(ran)!r}, 'w').close()\n")
    with pytest.raises(TokwrightError, match="--trust-remote-code"):
        tokwright.load(name)
    assert not ran.exists()
    tok = tokwright.load(name, trust_remote_code=True)
    assert tok.encode("A").tolist() == [64]
    with pytest.raises(TokwrightError, match="input 'bad': it raised KeyError"):
        tok.encode_batch(["a", "b", "bad", "c"])
