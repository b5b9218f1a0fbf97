import json
from dataclasses import replace

import pytest

import tokwright
from tests.conversion import libraries
from tests.formats import toys
from tests.formats.toys import ids, save
from tokwright.conversion.imitations import imitation
from tokwright.conversion.results import ConversionRefusedError
from tokwright.conversion.targets import TARGETS
from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats import patterns
from tokwright.samples.hard import HARD_TEXTS

TEXTS = [*toys.LINES, toys.TEXT, "we're done.\n  Next: 1234567 naïve <s>x</s> [SEP]<|endoftext|>"]
LIBRARIES = {
    "hf": (libraries.with_tokenizers, libraries.with_transformers),
    "vocab": (libraries.with_transformers,),
    "tiktoken": (libraries.with_tiktoken,),
    "gguf": (libraries.with_llama_cpp,),
}


def causes(result):
    return {cause.cause for cause in result.causes}


@pytest.mark.parametrize(
    ("name", "to"),
    [
        *(("pythia", to) for to in ("hf", "vocab")),
        ("gpt2", "tiktoken"),
        *(("bert-cased", to) for to in ("hf", "vocab")),
        ("mistral-v1", "hf"),
        *(
            pytest.param(name, "gguf", marks=libraries.needs_llama)
            for name in ("gpt2", "mistral-v1")
        ),
    ],
)
def test_the_targets_own_library_gives_the_sources_ids(published, tmp_path, name, to):
    result = tokwright.convert(published(name), tmp_path / "out", to)
    assert result.causes == []
    texts = [*TEXTS, *HARD_TEXTS]
    expected = published(name).encode_batch(texts, parse_special=True).tolist()
    for library in LIBRARIES[to]:
        assert library(tmp_path / "out", texts) == expected


@pytest.fixture(scope="module")
def chat():
    spec = tokwright.load(toys.bpe()).spec
    return replace(spec, roles={"bos": "<s>", "eos": "</s>"}, chat_template="{{ 'é' }}\r\n")


@pytest.mark.parametrize("to", TARGETS)
def test_roles_and_templates_are_carried_along(chat, tmp_path, to):
    tokwright.convert(chat, tmp_path / "out", to)
    copy = tokwright.load(tmp_path / "out")
    assert (copy.spec.roles, copy.spec.chat_template) == (chat.roles, chat.chat_template)
    assert ids(copy, toys.TEXT, add_special_tokens=True) == toys.bpe().encode(toys.TEXT).ids


def test_auto_tokenizer_loads_the_roles_and_templates(chat, tmp_path):
    tokwright.convert(chat, tmp_path / "out", "hf")
    auto = libraries.auto_tokenizer(tmp_path / "out")
    assert (auto.bos_token_id, auto.eos_token_id, len(auto)) == (0, 1, 301)
    assert auto.encode(toys.TEXT) == toys.bpe().encode(toys.TEXT).ids
    assert auto.apply_chat_template([{"role": "user", "content": ""}], tokenize=False) == "é"


@pytest.fixture
def shuffled(tmp_path):
    """The id of `ab` is the lower one, but `bc` merges first: ranks cannot say that."""
    file = json.loads(toys.bpe().to_str())
    vocab = {piece: id_ for piece, id_ in file["model"]["vocab"].items() if id_ < 258}
    file["model"] |= {"vocab": vocab | {"ab": 258, "bc": 259}, "merges": ["b c", "a b"]}
    return save(tmp_path / "source.json", file)


def test_other_ids_are_refused_with_an_example_unless_allowed(shuffled, tmp_path):
    with pytest.raises(ConversionRefusedError, match=r"'abc' is \[66, 259\].*\[258, 68\]"):
        tokwright.convert(shuffled, tmp_path / "out", "tiktoken")
    assert list(tmp_path.iterdir()) == [shuffled]
    result = tokwright.convert(shuffled, tmp_path / "out", "tiktoken", allow_differences=True)
    assert (result.ok, causes(result)) == (False, {"other-ids"})
    assert ids(tokwright.load(tmp_path / "out"), "abc") == [258, 68]


def test_two_merges_out_of_order_among_thousands_are_refused(published, tmp_path):
    """The ids of two added entries say one order, and their merges another."""
    file = json.loads(published("gpt2").source.path.read_bytes())
    file["model"]["vocab"] |= {"qj": 50257, "jz": 50258}
    file["model"]["merges"] += ["j z", "q j"]
    source = save(tmp_path / "source.json", file)
    with pytest.raises(ConversionRefusedError, match=r"'qjz' is \[80, 50258\].*\[50257, 89\]"):
        tokwright.convert(source, tmp_path / "out", "tiktoken")


def test_a_token_that_merging_never_reaches_stays_out_of_reach(shuffled, tmp_path):
    file = json.loads(shuffled.read_text())
    file["model"]["merges"] = ["b c"]
    result = tokwright.convert(save(shuffled, file), tmp_path / "out", "tiktoken")
    assert libraries.with_tiktoken(tmp_path / "out", ["ab", "bc"]) == [[66, 67], [259]]
    assert "never reaches" in result.notes[0]


def test_what_the_library_cannot_help_is_reported_and_not_refused(published, tmp_path):
    result = tokwright.convert(published("t5-spm"), tmp_path / "out", "hf")
    assert result.ok
    assert causes(result) >= {"unigram-tie", "character-map"}
    for cause in result.causes:
        texts = [example.text for example in cause.examples]
        actual = [example.actual for example in cause.examples]
        assert libraries.with_tokenizers(tmp_path / "out", texts) == actual


def test_tiktoken_matches_added_tokens_unless_they_overlap(tmp_path):
    source = toys.bpe()
    tokwright.convert(source, tmp_path / "out", "tiktoken")
    expected = source.encode(toys.TEXT, add_special_tokens=False).ids
    assert libraries.with_tiktoken(tmp_path / "out", [toys.TEXT]) == [expected]
    source.add_tokens([" " * 2, " " * 4])
    with pytest.raises(ConversionRefusedError, match="tokens that overlap"):
        tokwright.convert(source, tmp_path / "runs", "tiktoken")


def test_a_cased_wordpiece_is_refused_as_gguf(tmp_path):
    with pytest.raises(ConversionRefusedError, match="recent builds"):
        tokwright.convert(toys.wordpiece(lowercase=False), tmp_path / "out", "gguf")


@libraries.needs_llama
@pytest.mark.parametrize("name", ["bert-uncased", "o200k-pattern"])
def test_llama_cpps_approximations_are_foreseen(published, tmp_path, name):
    if name == "bert-uncased":
        spec, cause = published(name).spec, "approximate-normalizer"
    else:
        splitters = patterns.byte_level_splitters(patterns.O200K)
        spec, cause = replace(published("gpt2").spec, splitters=splitters), "approximate-pattern"
    result = tokwright.convert(spec, tmp_path / "out", "gguf")
    assert result.ok
    assert causes(result) == {cause}
    texts = [example.text for example in result.causes[0].examples] + ["한국어 मैं éÉ", "a" * 200]
    _, imitated = imitation(tokwright.load(tmp_path / "out").spec, "gguf")
    assert libraries.with_llama_cpp(tmp_path / "out", texts) == imitated.encode_texts(texts, False)


@pytest.mark.parametrize(
    ("make", "to", "message"),
    [
        (toys.wordpiece, "tiktoken", "not plain byte-level BPE"),
        (toys.unigram, "utok", "not plain byte-level BPE"),
        (toys.unigram, "vocab", "not WordPiece or BPE"),
        (toys.tekken, "gguf", "llama.cpp has no name"),
    ],
)
def test_what_a_format_cannot_express_is_refused_even_if_allowed(tmp_path, make, to, message):
    source = save(tmp_path / "source", make())
    with pytest.raises(UnsupportedError, match=message):
        tokwright.convert(source, tmp_path / "out", to, allow_differences=True)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("taken", ["out", "out.json"])
def test_nothing_is_overwritten_unasked(chat, tmp_path, taken):
    mine = save(tmp_path / taken, "mine")
    with pytest.raises(TokwrightError, match="already exists"):
        tokwright.convert(chat, tmp_path / "out", "tiktoken")
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "mine")


def test_force_replaces_the_tokenizer_and_keeps_the_folders_other_files(chat, tmp_path):
    tokwright.convert(chat, tmp_path / "out", "hf")
    weights = save(tmp_path / "out" / "model.safetensors", "weights")
    tokwright.convert(toys.wordpiece(), tmp_path / "out", "hf", force=True)
    assert tokwright.load(tmp_path / "out").spec.chat_template is None
    assert weights.read_text() == "weights"
