"""The table of families. Those whose vocabularies are not at hand run over Llama 3's ranks."""

import shutil
from functools import cache

import pytest

import tokwright
from tests import real
from tests.formats import published_patterns, toys
from tests.formats.toys import ids, save
from tokwright.errors import TokwrightError
from tokwright.formats.families import FAMILIES
from tokwright.formats.patterns import patterns_of
from tokwright.samples.hard import HARD_TEXTS

llama3_ranks = cache(lambda: published_patterns.ranks_in(real.tokenizer_path("llama3")))


def assert_runs_as(tokenizer, pattern, nfc=False):
    texts = [text for text in HARD_TEXTS if "<think>" not in text and "<tool_call>" not in text]
    expected = published_patterns.with_tiktoken(llama3_ranks(), pattern, texts, nfc)
    assert tokenizer.encode_batch(texts).tolist() == expected


def test_kimis_folder_is_recognized_and_its_code_is_not_run(tmp_path):
    shutil.copy(real.tokenizer_path("llama3"), tmp_path / "tiktoken.model")
    save(tmp_path / "tokenization_kimi.py", "raise SystemExit")
    named = {128000: "[BOS]", 128001: "[EOS]", 128002: "<|im_end|>", 128255: "[PAD]"}
    config = {
        "auto_map": {"AutoTokenizer": ["tokenization_kimi.TikTokenTokenizer", None]},
        "added_tokens_decoder": {id_: {"content": n, "special": True} for id_, n in named.items()},
        "eos_token": "[EOS]",
    }
    save(tmp_path / "tokenizer_config.json", config)
    tokenizer = tokwright.load(tmp_path)
    assert_runs_as(tokenizer, published_patterns.KIMI)
    text = "<|im_end|><|reserved_token_128003|>"
    assert ids(tokenizer, text, parse_special=True) == [128002, 128003]
    assert (tokenizer.vocab_size, tokenizer.spec.role_id("eos")) == (128256, 128001)


@pytest.mark.parametrize(
    ("family", "pattern", "nfc"),
    [("glm-5", published_patterns.LLAMA3, False), ("qwen3.5", published_patterns.QWEN35, True)],
    ids=["glm-5", "qwen3.5"],
)
def test_a_family_puts_its_pipeline_around_other_ranks(family, pattern, nfc, caplog):
    tokenizer = tokwright.load(real.tokenizer_path("llama3"), family=family)
    assert_runs_as(tokenizer, pattern, nfc)
    assert ids(tokenizer, "<|endoftext|>", parse_special=True) == [128000]
    assert "may get other ids" in caplog.text


@pytest.mark.parametrize(
    ("family", "name"),
    [("gpt2", "gpt2"), ("gpt-neox", "pythia"), ("deepseek-v3", "deepseek"), ("tekken", "tekken")],
)
def test_the_table_agrees_with_the_publishers_file(published, family, name):
    spec, facts = published(name).spec, FAMILIES[family]
    stated = {(token.id, token.special) for token in spec.added_tokens}
    known = {(token.id, token.special) for token in facts.added_tokens()}
    assert stated <= known
    assert [spec.pieces[token.id] for token in facts.added_tokens()[:800]] == [
        token.content for token in facts.added_tokens()[:800]
    ]
    assert len(patterns_of(spec)) == len(facts.patterns)
    assert facts.nfc == bool(spec.normalizers)


@pytest.mark.parametrize(
    ("name", "token", "id_", "size"),
    [
        ("llama3", "<|eot_id|>", 128009, 128256),
        ("llama4", "<|eot|>", 200008, 202048),
        ("qwen", "<|im_end|>", 151645, 151851),
        ("cl100k", "<|endoftext|>", 100257, 100277),
        ("o200k", "<|endofprompt|>", 200018, 200019),
    ],
)
def test_a_known_rank_file_gets_its_special_tokens(published, name, token, id_, size):
    assert ids(published(name), token, parse_special=True) == [id_]
    assert published(name).vocab_size == size


def test_every_family_works_with_any_ranks(tmp_path):
    path = save(tmp_path / "ranks", toys.rank_file())
    for name in FAMILIES:
        tokenizer = tokwright.load(path, family=name.upper())
        assert tokenizer.decode(tokenizer.encode(toys.TEXT)) == toys.TEXT


def test_an_unknown_family_lists_the_known_ones(tmp_path):
    with pytest.raises(TokwrightError, match=r"no family 'llama9'.*llama3"):
        tokwright.load(save(tmp_path / "ranks", toys.rank_file()), family="llama9")
