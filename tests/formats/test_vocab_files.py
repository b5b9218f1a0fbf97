import codecs
import json

import pytest
import tokenizers

import tokwright
from tests import real
from tests.formats import toys
from tests.formats.toys import ids, save
from tokwright.errors import TokwrightError
from tokwright.samples.hard import HARD_TEXTS

VOCAB = "\n".join(toys.WORDS) + "\n"


def bare(name, folder):
    """A published tokenizer, and its vocabulary files as tokenizers saves them."""
    library = tokenizers.Tokenizer.from_file(str(real.tokenizer_path(name)))
    library.model.save(str(folder))
    return library


def assert_same_ids(tokenizer, library):
    ours = tokenizer.encode_batch(HARD_TEXTS, add_special_tokens=True, parse_special=True)
    assert ours.tolist() == [row.ids for row in library.encode_batch_fast(list(HARD_TEXTS))]


@pytest.mark.parametrize("name", ["bert-uncased", "bert-cased", "gpt2"])
def test_bare_files_whose_content_proves_their_pipeline_need_no_option(tmp_path, name):
    library = bare(name, tmp_path)
    assert_same_ids(tokwright.load(tmp_path), library)


def test_the_class_in_a_config_tells_the_pipeline(tmp_path):
    library = bare("roberta", tmp_path)
    save(tmp_path / "config.json", {"model_type": "roberta"})
    assert_same_ids(tokwright.load(tmp_path), library)


def test_casing_that_nothing_proves_must_be_given(tmp_path):
    path = save(tmp_path / "vocab.txt", VOCAB.replace("The", "teh"))
    with pytest.raises(TokwrightError, match="--uncased or --cased"):
        tokwright.load(path)
    assert ids(tokwright.load(path, lowercase=True), "The") == [5]
    assert ids(tokwright.load(path, lowercase=False), "The") == [1]


def test_a_config_gives_the_casing_and_the_added_tokens(tmp_path):
    save(tmp_path / "vocab.txt", VOCAB)
    save(tmp_path / "tokenizer_config.json", {"do_lower_case": True})
    save(tmp_path / "added_tokens.json", {"zorb": 12})
    assert ids(tokwright.load(tmp_path), "The zorb", add_special_tokens=True) == [2, 5, 12, 3]


def test_a_class_with_its_own_word_splitter_is_refused(tmp_path):
    save(tmp_path / "vocab.txt", VOCAB)
    save(tmp_path / "tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"})
    with pytest.raises(TokwrightError, match="prefix transformers:"):
        tokwright.load(tmp_path)


SAVED = [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: text.replace("\n", " \n") + "\n\n",
    lambda text: text.rstrip(),
    lambda text: codecs.BOM_UTF8 + text.encode(),
    lambda text: text.encode("utf-16"),
]


@pytest.mark.parametrize("saved", SAVED)
def test_vocab_txt_reads_alike_however_it_was_saved(tmp_path, saved):
    tokenizer = tokwright.load(save(tmp_path / "vocab.txt", saved(VOCAB)))
    assert tokenizer.spec.pieces == toys.WORDS
    assert ids(tokenizer, "The ferry, 猫") == [6, 7, 8, 10, 11]


@pytest.fixture
def folder(tmp_path):
    toys.bpe().model.save(str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("saved", SAVED)
def test_merges_txt_reads_alike_however_it_was_saved(folder, saved):
    save(folder / "merges.txt", saved((folder / "merges.txt").read_text("utf-8")))
    expected = toys.bpe().encode(toys.LINES[0], add_special_tokens=False).ids
    assert ids(tokwright.load(folder, family="gpt2"), toys.LINES[0]) == expected


def test_the_pattern_of_unknown_merges_is_never_guessed(folder):
    with pytest.raises(TokwrightError, match="Pass --family"):
        tokwright.load(folder)


@pytest.mark.parametrize(
    ("merges", "message"),
    [("#version: 0.2\nh e\nabc\n", r"merges\.txt: Line 3"), ("q q\n", "'qq'"), (None, "needs its")],
)
def test_faulty_merges_name_their_fault(folder, merges, message):
    save(folder / "merges.txt", merges) if merges else (folder / "merges.txt").unlink()
    with pytest.raises(TokwrightError, match=message):
        tokwright.load(folder, family="gpt2")


def test_merges_that_were_cut_at_a_line_end_are_pointed_out(folder, caplog):
    tokwright.load(folder, family="gpt2")
    assert not caplog.text
    lines = (folder / "merges.txt").read_text("utf-8").splitlines(keepends=True)
    save(folder / "merges.txt", "".join(lines[:20]))
    tokwright.load(folder, family="gpt2")
    assert "may be cut short" in caplog.text
    save(folder / "merges.txt", "")
    with pytest.raises(TokwrightError, match=r"not a whole merges\.txt"):
        tokwright.load(folder, family="gpt2")


def test_a_vocabulary_that_is_not_byte_level_is_refused(tmp_path):
    save(tmp_path / "vocab.json", json.dumps({"a": 0, "b</w>": 1, "ab</w>": 2}))
    save(tmp_path / "merges.txt", "a b</w>\n")
    with pytest.raises(TokwrightError, match="not byte-level"):
        tokwright.load(tmp_path, family="gpt2")
