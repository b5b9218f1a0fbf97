import json
import struct
import subprocess
from dataclasses import replace
from functools import cache

import gguf
import pytest

from tests.conversion.libraries import needs_llama
from tokwright.engines.engine import Specials
from tokwright.engines.reference import reference_engine
from tokwright.errors import TokwrightError, UnsupportedError, VocabularyError
from tokwright.formats import gguf_file
from tokwright.formats.gguf_patterns import PRES, pre_name
from tokwright.formats.patterns import byte_level_splitters

WITH_FILES = [
    "bert-bge",
    "deepseek-coder",
    "deepseek-llm",
    "falcon",
    "gpt-2",
    "llama-spm",
    "mpt",
    "phi-3",
    "refact",
    "starcoder",
]
TEXT = (
    "we're done.\nThe  quick brown fox's 1234567 tricks, nhiều!\n\n\tdef f(x):\n        return x\n"
    "吾輩は猫である。Привет, мир! a𓀀b 🙂 <s>old</s> naïve"
)
TOY = {
    "model": "gpt2",
    "pre": "gpt-2",
    "tokens": ["a", "b", "ab", "<end>"],
    "token_type": [1, 1, 1, 3],
    "merges": ["a b"],
    "eos_token_id": 3,
}
TOY_UNIGRAM = {
    "model": "t5",
    "tokens": ["<pad>", "</s>", "<unk>", "▁", "a", "b", "ab"],
    "token_type": [3, 3, 2, 1, 1, 1, 1],
    "scores": [0.0, 0.0, 0.0, -1.0, -2.0, -2.0, -3.0],
}
TOY_BERT = {
    "model": "bert",
    "tokens": ["[UNK]", "[CLS]", "▁a", "b"],
    "token_type": [3, 3, 1, 1],
    "unknown_token_id": 0,
}


def cases(data, name):
    stem = data / "ggml-vocab" / f"ggml-vocab-{name}.gguf"
    texts = stem.with_suffix(".gguf.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    lines = stem.with_suffix(".gguf.out").read_text().splitlines()
    assert len(texts) - 1 == len(lines) > 40
    return texts[:-1], [[int(id_) for id_ in line.split()] for line in lines]


def ids_of(spec, text, **specials):
    return reference_engine(spec).encode_text(text, Specials(**specials)).tolist()


def llama_ids(path, text, *options):
    command = ["llama-tokenize", "-m", path, "--ids", "--stdin", "--no-escape", "--log-disable"]
    done = subprocess.run(
        [*command, *options], input=text.encode(), capture_output=True, check=True
    )
    return json.loads(done.stdout)


def toy(path, settings=TOY, order=gguf.GGUFEndian.LITTLE, **changes):
    writer = gguf.GGUFWriter(path, "llama", endianess=order)
    for name, value in (settings | changes).items():
        if isinstance(value, int) and not isinstance(value, bool):
            writer.add_uint32(f"tokenizer.ggml.{name}", value)
        elif value is not None:
            writer.add_key_value(
                f"tokenizer.ggml.{name}", value, gguf.GGUFValueType.get_type(value)
            )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


@pytest.fixture(scope="module")
def written(published, tmp_path_factory):
    @cache
    def write(name):
        path = tmp_path_factory.mktemp("gguf") / f"{name}.gguf"
        gguf_file.write(published(name).spec, path)
        return path

    return write


@pytest.mark.parametrize("name", WITH_FILES)
def test_published_vocabularies_give_llama_cpps_expected_ids(data, name):
    spec = gguf_file.read(data / "ggml-vocab" / f"ggml-vocab-{name}.gguf")
    texts, expected = cases(data, name)
    assert reference_engine(spec).encode_texts(texts, False) == expected


@pytest.mark.parametrize(
    ("name", "source"), [("llama-bpe", "llama3"), ("qwen2", "qwen"), ("roberta-bpe", "roberta")]
)
def test_cases_without_a_file_match_on_the_source(data, published, name, source):
    texts, expected = cases(data, name)
    assert published(source).encode_batch(texts).tolist() == expected


@needs_llama
@pytest.mark.parametrize("name", ["baichuan", "gpt-neox", "phi-3", "bert-bge"])
def test_control_tokens_and_the_template_follow_llama_cpp(data, name):
    path = data / "ggml-vocab" / f"ggml-vocab-{name}.gguf"
    text = TEXT + "<|user|>\n hi [MASK]<|end|> <|endoftext|> x"
    assert ids_of(gguf_file.read(path), text, add=True, parse=True) == llama_ids(path, text)


@needs_llama
@pytest.mark.parametrize(
    "name",
    ["smollm2", "llama3", "mistral-v3", "t5-spm", "bert-uncased"],
)
def test_llama_cpp_loads_what_we_write_and_gives_the_sources_ids(published, written, name):
    source, copy = published(name).spec, gguf_file.read(written(name))
    # llama-tokenize applies the template only where it starts with a token.
    expected = ids_of(source, TEXT, add=bool(source.template[0]), parse=True)
    assert llama_ids(written(name), TEXT) == expected
    assert ids_of(copy, TEXT, add=True, parse=True) == ids_of(source, TEXT, add=True, parse=True)


@needs_llama
def test_llama_4_keeps_its_contractions(written):
    assert llama_ids(written("llama4"), "we're done.\n", "--no-bos") == [900, 5922, 5430, 335]


def test_a_cased_vocabulary_stays_cased(published, written):
    spec = gguf_file.read(written("bert-cased"))
    assert ids_of(spec, TEXT) == ids_of(published("bert-cased").spec, TEXT)


def test_roles_and_the_chat_template_are_carried(published, written):
    source, spec = published("smollm2").spec, gguf_file.read(written("smollm2"))
    assert spec.chat_template == source.chat_template is not None
    assert spec.roles == source.roles


def test_each_name_is_found_again_from_its_patterns(tmp_path):
    for name, pre in PRES.items():
        spec = gguf_file.read(toy(tmp_path / f"{name}.gguf", pre=name))
        found = PRES[pre_name(spec, pre.ignore_merges)]
        assert (found.patterns, found.ignore_merges) == (pre.patterns, pre.ignore_merges)


def test_a_pattern_that_llama_cpp_has_no_name_for_is_refused(tmp_path):
    spec = gguf_file.read(toy(tmp_path / "toy.gguf"))
    with pytest.raises(UnsupportedError, match="no name for"):
        gguf_file.write(replace(spec, splitters=byte_level_splitters(r"\w+")), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("order", list(gguf.GGUFEndian))
def test_both_byte_orders_are_read(tmp_path, order):
    spec = gguf_file.read(toy(tmp_path / "toy.gguf", order=order))
    assert ids_of(spec, "abb<end>", parse=True) == [2, 1, 3]
    assert (len(spec.model.pieces), spec.size, spec.roles) == (3, 4, {"eos": "<end>"})


def test_tensors_are_not_read(tmp_path):
    path = toy(tmp_path / "toy.gguf")
    with path.open("r+b") as file:
        file.truncate(1 << 36)
    assert gguf_file.read(path).size == 4


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"pre": "next-year"}, UnsupportedError, "next-year"),
        ({"model": "rwkv"}, UnsupportedError, "rwkv"),
        ({"model": None}, TokwrightError, "no vocabulary"),
        ({"tokens": ["a", "b", "ab", "a"]}, VocabularyError, "more than one id"),
        ({"tokens": [1, 2]}, TokwrightError, "wrong type"),
        ({"token_type": [1]}, VocabularyError, "1 entries for 4"),
        ({"merges": None}, VocabularyError, "lacks its merges"),
        ({"merges": ["b a"]}, VocabularyError, "'ba'"),
        ({"merges": ["ab"]}, VocabularyError, "not two tokens"),
    ],
)
def test_a_faulty_file_names_its_fault(tmp_path, changes, error, message):
    with pytest.raises(error, match=message):
        gguf_file.read(toy(tmp_path / "toy.gguf", **changes))


@pytest.mark.parametrize("value", [(9, 8, 1 << 60), (9, 6, 1 << 60), (9, 9, 1), (8, 1 << 31, 0)])
def test_absurd_lengths_are_refused(tmp_path, value):
    path = tmp_path / "absurd.gguf"
    path.write_bytes(b"GGUF" + struct.pack("<IQQQ1sIIQ", 3, 0, 1, 1, b"k", *value))
    with pytest.raises(TokwrightError, match="cut short or damaged"):
        gguf_file.read(path)


@pytest.mark.parametrize("settings", [TOY, TOY_UNIGRAM, TOY_BERT])
def test_a_file_cut_anywhere_is_refused(tmp_path, settings):
    path = toy(tmp_path / "toy.gguf", settings)
    whole = path.read_bytes()
    assert gguf_file.read(path).size == len(settings["tokens"])
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(TokwrightError):
            gguf_file.read(path)


def test_an_added_token_that_looks_like_a_byte_decodes_as_text(tmp_path):
    path = toy(tmp_path / "toy.gguf", tokens=["a", "b", "ab", "ö"], token_type=[1, 1, 1, 4])
    engine = reference_engine(gguf_file.read(path))
    assert engine.decode(engine.encode_text("abö")) == "abö"
