import json

import pytest

import tokwright
from tests.parity import toys
from tokwright.errors import TokwrightError


def utok_file(tmp_path, *cases):
    rows = [{"text": text, "ids": ids, "count": len(ids)} for text, ids in cases]
    (tmp_path / "utok.json").write_text(json.dumps({"generator": "utok", "cases": rows}))
    return tmp_path / "utok.json"


def test_a_tokenizer_passes_its_own_fixtures(toy, golden):
    result = tokwright.check(toy, golden)
    assert result.ok and result.same_file and result.complete and result.options_recorded


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"ignore_merges": False}, "ignore_merges"),
        ({"nfc": False}, "normalizer: no NFC"),
        ({"pattern": toys.PATTERN.replace("1,3", "1,2")}, "split pattern: digit grouping"),
    ],
)
def test_a_failure_is_given_its_cause(golden, change, cause):
    result = tokwright.check(toys.byte_level(**change), golden)
    assert result.differences
    assert all(one.cause.startswith(cause) for one in result.differences)
    assert result.same_file is False


def test_a_program_is_told_the_feature_of_the_probe_that_it_fails(golden, tmp_path):
    file = toys.saved(toys.byte_level(ignore_merges=False), tmp_path / "tokenizer.json")
    result = tokwright.check(toys.program(tmp_path, file=file), golden)
    assert ("abc", "ignore_merges") in [(one.text, one.cause) for one in result.differences]


def test_ids_are_compared_and_not_only_counts(toy, tmp_path):
    (found,) = tokwright.check(toy, utok_file(tmp_path, ("a", [65]))).differences
    assert (found.expected, found.actual) == ([65], [64])
    assert (found.expected_pieces, found.actual_pieces) == (["b"], ["a"])


def test_a_wrong_count_fails(toy, tmp_path):
    (tmp_path / "f.json").write_text('{"cases": [{"text": "a", "ids": [64], "count": 2}]}')
    (found,) = tokwright.check(toy, tmp_path / "f.json").differences
    assert "count" in found.cause


@pytest.mark.parametrize("parsed", [False, True])
def test_without_recorded_options_the_one_that_fits_is_reported(toy, tmp_path, parsed):
    library = toys.byte_level()
    library.encode_special_tokens = not parsed
    ids = library.encode("a<|end|>", add_special_tokens=False).ids
    result = tokwright.check(toy, utok_file(tmp_path, ("a<|end|>", ids)))
    assert (result.ok, result.options_recorded, result.parse_special) == (True, False, parsed)


def test_an_option_that_contradicts_the_file_is_refused(toy, golden):
    with pytest.raises(TokwrightError, match="own options apply"):
        tokwright.check(toy, golden, add_special_tokens=True)


def test_a_port_without_special_tokens_can_skip_their_cases(toy, golden, tmp_path):
    port = toys.program(tmp_path, "request.update(parse_special=False)", toy)
    assert not tokwright.check(port, golden).ok
    assert tokwright.check(port, golden, skip_specials=True).ok


def test_a_crash_is_reported_with_its_input_and_the_other_cases_still_run(toy, golden, tmp_path):
    fault = "assert text != 'a\\0b', 'a null'; text = text.replace('🙂', '')"
    result = tokwright.check(toys.program(tmp_path, fault, toy), golden)
    causes = {one.text: one.cause for one in result.differences}
    assert "exec crashed (exit status 1)" in causes["a\0b"]
    assert "a null" in causes["a\0b"]
    assert "🙂" in causes
    assert result.complete


def test_a_program_that_always_fails_is_given_up_on(golden, tmp_path):
    result = tokwright.check(toys.program(tmp_path, "sys.exit(3)"), golden)
    assert (result.ok, result.complete, len(result.differences)) == (False, False, 5)


@pytest.mark.parametrize(("name", "stem"), [("gpt2", "gpt-2"), ("llama3", "llama-bpe")])
def test_the_published_cases_of_llama_cpp_pass(data, published, name, stem):
    result = tokwright.check(published(name), data / f"ggml-vocab/ggml-vocab-{stem}.gguf.inp")
    assert (result.differences, result.cases) == ([], 46)
