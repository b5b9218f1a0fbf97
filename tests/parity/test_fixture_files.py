import json
import os
from pathlib import Path
from random import Random

import pytest

import tokwright
from tokwright.errors import TokwrightError
from tokwright.parity import fixture_files

VERSION_1 = Path(__file__).parent / "version-1.json"
END = b"\n__ggml_vocab_test__\n"
ROUNDS = int(os.environ.get("TOKWRIGHT_FUZZ_ROUNDS", "500"))


def contents(path):
    return [(one.case.text, one.ids) for one in fixture_files.read(path).cases]


def pair(folder, inp, out, names=("v.inp", "v.out")):
    for name, data in zip(names, (inp, out), strict=True):
        (folder / name).write_bytes(data)
    return folder / names[0]


def test_a_file_of_version_1_opens(toy):
    result = tokwright.check(toy, VERSION_1)
    assert (result.ok, result.cases) == (True, 4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_reads_the_same(tmp_path, encoding):
    text = json.dumps(json.loads(VERSION_1.read_text()), ensure_ascii=False, indent=2)
    (tmp_path / "F.JSON").write_text(text, encoding, newline="\r\n")
    assert fixture_files.read(tmp_path / "F.JSON") == fixture_files.read(VERSION_1)


def test_half_a_surrogate_pair_is_the_replacement_character(tmp_path):
    (tmp_path / "f.json").write_text('{"cases": [{"text": "a\\ud83db", "ids": []}]}')
    assert contents(tmp_path / "f.json") == [("a\ufffdb", [])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('{"cases": [\n{"text": }', "line 2"),
        ('["a list", "of texts"]', "should be JSON like"),
        ('{"cases": []}', "no cases"),
        ('{"cases": [{"text": "a"}]}', r"`ids` - at `\$.cases\[0\]`"),
        ('{"cases": [{"text": "a", "ids": [-1]}]}', r"cases\[0\].ids\[0\]"),
        ('{"generator": "tokwright 9", "version": 2}', "Install a newer"),
        pytest.param("[" * 100_000, "not a file of fixtures", id="nested"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "f.json").write_text(text)
    with pytest.raises(TokwrightError, match=message):
        fixture_files.read(tmp_path / "f.json")


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "f.json").open("wb") as file:
        file.truncate(fixture_files.MAX_FILE_BYTES)
    with pytest.raises(TokwrightError, match="1 GiB"):
        fixture_files.read(tmp_path / "f.json")


def test_a_pair_keeps_empty_and_blank_cases_under_each_of_its_names(tmp_path):
    inp, out = END + b" \r\n" + END + b"a" + END, b"\xef\xbb\xbf\r\n 1 2\r\n3\r\n\r\n"
    pair(tmp_path, inp, out)
    pair(tmp_path, inp, out, ("W.INP", "W.OUT"))
    for name in ("v.inp", "v.out", "v", "W.INP"):
        assert contents(tmp_path / name) == [("", []), (" \r\n", [1, 2]), ("a", [3])]


def test_a_pair_without_its_last_line_ends_keeps_its_last_case(tmp_path):
    inp = pair(tmp_path, b"a" + END + b"b\n" + END[:-1], b" 1\n 2 3")
    assert contents(inp) == [("a", [1]), ("b\n", [2, 3])]


@pytest.mark.parametrize(
    ("inp", "out", "message"),
    [
        (b"a" + END.replace(b"\n", b"\r\n"), b"1\n", "changed to CRLF"),
        (b"a" + END.replace(b"\n", b"\r"), b"1\n", "changed to CRLF or CR"),
        (b"a" + END + b"b" + END.replace(b"\n", b" \n"), b"1\n2\n", "given spaces"),
        (b"a" + END + b"b" + END, b"1\n", "2 cases, but .* 1 lines"),
        (b"a" + END, b"1\n2\n", "1 cases, but .* 2 lines"),
        (b"a" + END, b"1, 2\n", "line 1"),
        (b"\xff" + END, b"1\n", "not UTF-8"),
    ],
)
def test_a_bad_pair_is_explained(tmp_path, inp, out, message):
    with pytest.raises(TokwrightError, match=message):
        fixture_files.read(pair(tmp_path, inp, out))


def _damaged(data, random):
    pieces = (b'"\\ud800"', b"\\udc00", b"null", b"true", b"[]", b"{}", b"-1", b"1e999", b"NaN")
    pieces += (b"4294967296", b"9" * 5000, b"\r", b"\n", b"\0", b"\xff", b"\xc2\x85", END, b"")
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(data) + 1)
        stop = start + random.choice((0, 0, 1, 2, 8, 60))
        data = data[:start] + random.choice((*pieces, random.randbytes(1))) + data[stop:]
    return data


def _retyped(value, random):
    """Valid JSON, with one value somewhere in it replaced."""
    if isinstance(value, dict | list) and value and random.random() < 0.85:
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = _retyped(value[key], random)
        return value
    return random.choice((None, True, -1, 0, 2**32 - 1, 10**30, 1.5, "", "\ud800", [], [[]], {}))


def test_a_damaged_file_gives_a_result_or_a_message(toy, tmp_path):
    random, tok, outcomes = Random(0), tokwright.load(toy), {"read": 0, "refused": 0}
    for number in range(ROUNDS):
        path, data = tmp_path / "f.json", VERSION_1.read_bytes()
        if number % 3 == 0:
            path.write_bytes(_damaged(data, random))
        elif number % 3 == 1:
            path.write_text(json.dumps(_retyped(json.loads(data), random)))
        else:
            both = [b"abc" + END + END + "é\n".encode() + END, b" 258\n\n 127 102 198\n"]
            both[number % 2] = _damaged(both[number % 2], random)
            path = pair(tmp_path, *both)
        try:
            assert json.loads(tokwright.check(tok, path).to_json())["cases"] > 0
            outcomes["read"] += 1
        except TokwrightError as error:
            assert str(tmp_path) in str(error)
            outcomes["refused"] += 1
    print(outcomes)
    assert min(outcomes.values()) > ROUNDS // 10
