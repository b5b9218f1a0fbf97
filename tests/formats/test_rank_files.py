"""Rank files, utok packs and tekken.json, and where the first two get their patterns from."""

import codecs
import shutil
from compression import zstd
from pathlib import Path

import pytest

import tokwright
from tests import real
from tests.formats import toys
from tests.formats.toys import ids, save
from tokwright.errors import TokwrightError
from tokwright.formats import patterns, utok_pack
from tokwright.formats.rank_file import from_tokens

FERRY = [259, 32, 102, 261]
"""' the ferry' in `toys.TOKENS`."""


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b" ", b"\t").rstrip(),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.decode().encode("utf-16"),
        lambda data: b"\n".join(reversed(data.splitlines())),
    ],
)
def test_a_rank_file_reads_alike_however_it_was_saved(tmp_path, saved):
    path = save(tmp_path / "any-name", saved(toys.rank_file()))
    assert ids(tokwright.load(path, family="gpt2"), " the ferry") == FERRY


def test_the_pattern_of_unknown_ranks_is_never_guessed(tmp_path):
    with pytest.raises(TokwrightError, match="Pass --family"):
        tokwright.load(save(tmp_path / "tokenizer.model", toys.rank_file()))


def test_known_ranks_are_recognized_under_any_name_and_line_end(tmp_path):
    data = real.tokenizer_path("cl100k").read_bytes().replace(b"\n", b"\r\n")
    spec = tokwright.load(save(tmp_path / "tokenizer.json", data)).spec
    assert patterns.patterns_of(spec) == (patterns.CL100K,)
    assert spec.piece_ids["<|endofprompt|>"] == 100276


def test_an_empty_last_token_takes_an_id_as_in_whisper(tmp_path):
    path = save(tmp_path / "multilingual.tiktoken", toys.rank_file() + b"= 262\n")
    tokenizer = tokwright.load(path, family="whisper")
    assert ids(tokenizer, " the ferry<|endoftext|><|en|>", parse_special=True) == [*FERRY, 263, 265]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (toys.rank_file() + b"YWJj", "Line 263"),
        (toys.rank_file() + b"YWJj 26", "Two tokens have the rank 26"),
        (toys.rank_file() + b"YWJj 4194304\n", "between 0 and 4194303"),
        (toys.rank_file() + b"aGU= 262\n", "more than one rank"),
        (toys.rank_file() + b"Y 262\n", "not a whole rank file"),
        (toys.rank_file(toys.TOKENS[:100]), "a token for each byte"),
        (zstd.compress(toys.utok_payload()[:-1]), "not a whole utok pack"),
        (zstd.compress(toys.utok_payload())[:-9], "damaged.*Download it again"),
        (zstd.compress(b"UTOK1\n\xff\xff\xff\xff"), "between 0 and"),
        (zstd.compress(b"{}"), "Unpack any other"),
    ],
    ids=range(10),
)
def test_a_faulty_file_names_itself_and_its_fault(tmp_path, data, message):
    with pytest.raises(TokwrightError, match=f"faulty: .*{message}"):
        tokwright.load(save(tmp_path / "faulty", data), family="gpt2")


def test_a_utok_pack_is_read_with_its_unreachable_ranks_left_out(tmp_path):
    tokens = [*toys.TOKENS[:-1], b"", b"fer"]
    path = save(tmp_path / "toy.bin.zst", zstd.compress(toys.utok_payload(tokens)))
    assert ids(tokwright.load(path, family="gpt2"), " the ferry") == [259, 32, 262, 260]


def test_a_utok_pack_is_written_in_its_owners_layout():
    pieces = from_tokens([b"a", b"", b"b" * 300]).pieces
    written = utok_pack.write(pieces)
    assert zstd.decompress(written) == b"UTOK1\n\x03\0\0\0\x01a\0\xac\x02" + b"b" * 300
    assert utok_pack.read(written).pieces == pieces


def test_a_sidecar_of_version_1_still_opens():
    """The files hold `toys.bpe()`."""
    tokenizer = tokwright.load(Path(__file__).with_name("version-1.utok"))
    expected = toys.bpe().encode(toys.TEXT).ids
    assert ids(tokenizer, toys.TEXT, add_special_tokens=True) == expected


def test_a_sidecar_beside_other_ranks_is_refused(tmp_path):
    shutil.copy(Path(__file__).with_name("version-1.utok.json"), tmp_path / "other.json")
    with pytest.raises(TokwrightError, match="262 tokens and its sidecar says 298"):
        tokwright.load(save(tmp_path / "other", toys.rank_file()))


def test_a_fault_in_a_sidecar_names_the_sidecar(tmp_path):
    stated = Path(__file__).with_name("version-1.utok.json").read_text("utf-8")
    save(tmp_path / "toy.json", stated.replace('"NFC"', '"nfc"'))
    with pytest.raises(TokwrightError, match=r"toy\.json: .* type 'nfc'\. It has .*NFC"):
        tokwright.load(save(tmp_path / "toy", toys.rank_file()))


def test_tekken_ids_follow_the_special_block_and_stop_at_the_stated_size(tmp_path):
    tokenizer = tokwright.load(save(tmp_path / "tekken.json", toys.tekken()))
    assert ids(tokenizer, " the ferry") == [id_ + 30 for id_ in (259, 32, 102, 257, 260)]
    assert ids(tokenizer, "[INST]<SPECIAL_29>", parse_special=True) == [3, 29]
    assert ids(tokenizer, "", add_special_tokens=True) == [1]


def test_tekken_takes_the_special_tokens_that_it_lists(tmp_path):
    listed = [{"rank": 0, "token_str": "[THINK]", "is_control": True}]
    tokenizer = tokwright.load(save(tmp_path / "tekken.json", toys.tekken(special_tokens=listed)))
    assert tokenizer.spec.pieces[:2] == ["[THINK]", "<SPECIAL_1>"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vocab": toys.tekken()["vocab"][:100]}, "ranks 0 to 260"),
        ({"special_tokens": [{"rank": 30, "token_str": "x"}]}, "below 30"),
        ({"config": toys.tekken()["config"] | {"pattern": "("}}, "cannot use this pattern"),
        ({"config": toys.tekken()["config"] | {"pattern": "a*"}}, "cannot encode"),
    ],
)
def test_a_faulty_tekken_file_names_its_fault(tmp_path, changes, message):
    with pytest.raises(TokwrightError, match=message):
        tokwright.load(save(tmp_path / "tekken.json", toys.tekken(**changes))).encode("b")
