import json

import pytest
from tokenizers import AddedToken, Tokenizer

import tokwright
from tests.parity import toys


def shortest(result):
    """The shortest input of each cause."""
    return {one.cause: one.text for one in reversed(result.differences)}


def test_a_tokenizer_against_itself_shows_nothing(toy):
    result = tokwright.diff(toy, toys.byte_level())
    assert (result.ok, result.differing, result.pipeline) == (True, 0, [])
    assert result.cases == sum(one.cases for one in result.sources) > 2000


@pytest.mark.parametrize(
    ("change", "cause", "length"),
    [
        ({"ignore_merges": False}, "ignore_merges", 3),
        ({"nfc": False}, "normalizer: NFC", 1),
        ({"pattern": toys.PATTERN.replace("1,3", "1,2")}, "split pattern: digit grouping", 3),
        ({"pattern": toys.PATTERN.replace("?i:", "?:")}, "split pattern", 2),
        ({"merges": toys.MERGES[1:]}, "merges", 3),
        ({"merges": [toys.MERGES[1], toys.MERGES[0], *toys.MERGES[2:]]}, "merges", 4),
    ],
)
def test_one_change_is_named_with_the_shortest_input(toy, change, cause, length):
    result = tokwright.diff(toy, toys.byte_level(**change), generated=100)
    assert {name: len(text) for name, text in shortest(result).items()} == {cause: length}
    assert [one.setting for one in result.pipeline] == [cause]


def test_two_changes_are_told_apart(toy):
    result = tokwright.diff(toy, toys.byte_level(ignore_merges=False, nfc=False), generated=100)
    assert shortest(result).keys() == {"ignore_merges", "normalizer: NFC"}


def test_a_setting_with_no_effect_is_listed_but_is_no_failure(toy):
    result = tokwright.diff(toy, toys.byte_level(pattern=toys.PATTERN + "|x"), generated=100)
    assert result.ok
    assert [one.setting for one in result.pipeline] == ["split pattern"]


def test_prepending_always_or_first_shows_only_after_a_parsed_special():
    always, first = toys.llama_like("always"), toys.llama_like("first")
    assert always.encode("<s>cat").tokens == ["<s>", "▁c", "at"]
    assert first.encode("<s>cat").tokens == ["<s>", "c", "at"]
    result = tokwright.diff(always, first, generated=100)
    assert {(one.cause, one.parse_special) for one in result.differences} == {
        ("prefix space", True)
    }
    assert len(result.differences[0].text) == len("<s>c")
    given = tokwright.diff(always, first, ["<s>cat", "cat"], generated=0, parse_special=True)
    assert [one.share for one in given.sources if one.source == "corpus"] == [0.5]
    assert tokwright.diff(always, first, generated=100, skip_specials=True).ok


def test_added_removed_and_moved_tokens_are_listed():
    first, file = toys.byte_level(), json.loads(toys.byte_level().to_str())
    first.add_tokens([AddedToken("old")])
    vocab = file["model"]["vocab"]
    vocab["x"], vocab["y"] = vocab["y"], vocab["x"]
    second = Tokenizer.from_str(json.dumps(file))
    second.add_tokens([AddedToken("new")])
    result = tokwright.diff(first, second, generated=100)
    assert result.to_dict()["vocabulary"] == {
        "added": [{"piece": "new", "first": None, "second": 264}],
        "removed": [{"piece": "old", "first": 264, "second": None}],
        "moved": [
            {"piece": "x", "first": 87, "second": 88},
            {"piece": "y", "first": 88, "second": 87},
        ],
    }
    assert shortest(result).keys() == {"vocabulary: moved ids", "added tokens"}


def test_a_corpus_gives_its_share_and_a_shrunk_input_with_its_document(toy, tmp_path):
    texts = ["calm", "calm " * 20_000 + "zebra" + " calm" * 3_000, "calm", "calm too"]
    documents = [{"id": f"doc-{index}", "body": text} for index, text in enumerate(texts)]
    port = toys.program(tmp_path, "text = text.replace('zebra', 'Zebra')", toy)
    result = tokwright.diff(toy, port, documents, generated=0, field="body")
    assert [(one.source, one.share) for one in result.sources if one.differing] == [
        ("corpus", 0.25)
    ]
    assert [(one.text, one.document) for one in result.differences] == [("zebra", "doc-1")]


def test_the_feature_that_a_program_lacks_is_guessed_from_its_ids(toy, tmp_path):
    file = toys.saved(toys.byte_level(ignore_merges=False, nfc=False), tmp_path / "tokenizer.json")
    result = tokwright.diff(toy, toys.program(tmp_path, file=file), generated=100)
    assert shortest(result).keys() == {"ignore_merges", "normalizer: NFC"}
    assert result.pipeline is None


def test_a_program_that_does_not_know_a_new_character_is_found_out(toy, tmp_path):
    port = toys.program(tmp_path, "text = text.replace('\\U00011bc0', '?')", toy)
    assert shortest(tokwright.diff(toy, port, generated=0)) == {"Unicode version": "\U00011bc0"}


def test_two_programs_that_crash_on_one_input_are_both_reported(tmp_path):
    ports = [toys.program(tmp_path, f"text == 'a\\0b' and sys.exit({code})") for code in (3, 4)]
    result = tokwright.diff(*ports, generated=0)
    assert result.complete
    assert shortest(result) == {f"exec crashed (exit status {code})": "a\0b" for code in (3, 4)}


def test_a_hang_ends_the_run_with_the_input_that_did_it(toy, tmp_path, monkeypatch):
    port = tokwright.load(toys.program(tmp_path, "text == '🙂' and time.sleep(600)", toy))
    port.encode("started")
    monkeypatch.setenv("TOKWRIGHT_TIMEOUT", "2")
    result = tokwright.diff(toy, port)
    assert [(one.text, one.cause[:9]) for one in result.differences] == [("🙂", "exec hung")]
    assert not result.complete
