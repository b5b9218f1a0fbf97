import codecs
import json

import pytest
import tokenizers

import tokwright
from tests.formats import toys
from tests.formats.toys import ids, save
from tokwright.errors import TokwrightError
from tokwright.formats.steps import MAX_PATTERN_LENGTH, MAX_STEPS
from tokwright.formats.validation import MAX_TOKEN_LENGTH
from tokwright.spec import split_step


@pytest.fixture
def file():
    return json.loads(toys.bpe().to_str())


def assert_follows_tokenizers(path, file, text=toys.TEXT):
    expected = tokenizers.Tokenizer.from_str(json.dumps(file)).encode(text).ids
    assert ids(tokwright.load(path), text, add_special_tokens=True, parse_special=True) == expected


def test_merges_load_as_pairs_and_as_strings(tmp_path, file):
    assert_follows_tokenizers(save(tmp_path / "pairs", file), file)
    strings = file | {
        "model": file["model"] | {"merges": [*map(" ".join, file["model"]["merges"])]}
    }
    assert_follows_tokenizers(save(tmp_path / "strings", strings), file)


@pytest.mark.parametrize("left", ["a b", "#version"])
def test_a_merge_that_only_a_pair_can_spell_is_kept(tmp_path, left):
    steps = [[left[:size], left[size]] for size in range(1, len(left))] + [[left, "!"]]
    pieces = dict.fromkeys([*left, "!", *map("".join, steps)])
    vocab = {piece: id_ for id_, piece in enumerate(pieces)}
    path = save(tmp_path / "toy", {"model": {"type": "BPE", "vocab": vocab, "merges": steps}})
    assert ids(tokwright.load(path), left + "!") == [vocab[left + "!"]]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: "\r\n" + text.replace("\n", "\r\n"),
    ],
)
def test_the_file_reads_alike_however_it_was_saved(tmp_path, file, saved):
    assert_follows_tokenizers(save(tmp_path / "toy", saved(json.dumps(file, indent=1))), file)


def test_added_tokens_get_the_ids_that_tokenizers_gives_them(tmp_path, file):
    file["added_tokens"][-1]["id"] = 777
    assert_follows_tokenizers(save(tmp_path / "toy", file), file)


def test_dropout_is_recorded_and_not_applied(tmp_path, file):
    path = save(tmp_path / "toy", file | {"model": file["model"] | {"dropout": 0.9}})
    assert_follows_tokenizers(path, file)
    assert tokwright.load(path).spec.saved_state == {"dropout": 0.9}


def with_token(file, piece, id_):
    file["model"]["vocab"][piece] = id_


def with_template_id(file, id_):
    file["post_processor"]["special_tokens"]["<s>"]["ids"] = [id_]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: with_token(file, "far", 1 << 22), "between 0 and 4194303"),
        (lambda file: with_token(file, "below", -1), "between 0 and"),
        (lambda file: with_token(file, "x" * (MAX_TOKEN_LENGTH + 1), 300), "limit is 16384"),
        (lambda file: with_template_id(file, 301), "post-processor has the id 301"),
        (lambda file: file["model"]["merges"].append(["q", "q"]), "needs the token 'qq'"),
        (lambda file: file["model"].update(type="Novel"), "'Novel'"),
        (lambda file: file["model"].update(vocab={}, merges=[]), "empty"),
        (lambda file: file["model"].pop("vocab"), "required field `vocab`"),
        (lambda file: file["model"].pop("merges"), "lacks 'merges'"),
        (lambda file: file["model"].update(merges=["h e", "e r y"]), "'e r y' is not two tokens"),
        (lambda file: file["model"].update(type="Unigram"), "not that of a Unigram model"),
        (lambda file: file.update(normalizer={"type": "Novel"}), "no normalizer of the type"),
        (lambda file: file.update(pre_tokenizer=split_step("(")), "cannot load"),
        (
            lambda file: file.update(pre_tokenizer=split_step("a" * (MAX_PATTERN_LENGTH + 1))),
            "length <= 65536",
        ),
        (
            lambda file: file.update(
                normalizer={"type": "Sequence", "normalizers": [{"type": "NFC"}] * (MAX_STEPS + 1)}
            ),
            "limit is 4096",
        ),
    ],
)
def test_a_faulty_file_names_its_fault(tmp_path, file, change, message):
    change(file)
    with pytest.raises(TokwrightError, match=message):
        tokwright.load(save(tmp_path / "toy", file)).encode("a")


def test_a_file_that_was_cut_is_refused(tmp_path):
    text = toys.bpe().to_str()
    for size in range(0, len(text), 97):
        with pytest.raises(TokwrightError, match="toy: This is"):
            tokwright.load(save(tmp_path / "toy", text[:size]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"model": {\n"vocab": {"a": 0,}}}', "trailing comma in object in line 3"),
        ('// mine\n{\n"model": {"vocab": {"a": 0}}}', "starts only in line 2"),
    ],
)
def test_a_slip_in_editing_is_found_by_its_line(tmp_path, text, message):
    with pytest.raises(TokwrightError, match=message):
        tokwright.load(save(tmp_path / "toy", text))


def test_endless_nesting_is_refused(tmp_path):
    text = '{"model": {"vocab": ' + "[" * 1_000_000
    with pytest.raises(TokwrightError, match="not a whole JSON"):
        tokwright.load(save(tmp_path / "toy", text))
