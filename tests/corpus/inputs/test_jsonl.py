import pytest

from tests.corpus.samples import records_of
from tokwright import Corpus, TokwrightError


def test_ids_of_mixed_types_and_lines_that_are_blank(saved):
    content = '{"id": 1, "text": "a"}\n\n \n{"id": "x", "text": ""}\n\ufeff{"text": "c", "n": NaN}'
    found = [tuple(one.values()) for one in records_of(Corpus(saved("a.jsonl", content)))]
    assert found == [("1", "a"), ("x", ""), ("a.jsonl:5", "c")]


def test_half_a_surrogate_pair_is_replaced_and_counted(saved):
    corpus = Corpus(saved("a.jsonl", r'{"text": "a\ud83db \ud83d\ude00 \ude00"}'))
    assert list(corpus) == ["a\ufffdb 😀 \ufffd"]
    assert corpus.report.replaced_surrogates == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"text": "cut', "this is not JSON"),
        (b'{"text": "a"} {"text": "b"}', "this is not JSON"),
        (b'{"text": 5}', "'text' is of type int"),
        (b'["a"]', "the record is of type list"),
        (b'{"body": "a"}', "there is no field 'text'"),
        (b'{"text": "a", "unused": "\xe9"}', "byte 0xE9 is not UTF-8"),
        (b'{"text": "a", "b": ' + b"[" * 100_000, "this JSON is nested too deeply"),
    ],
    ids=range(7),
)
def test_a_bad_record_is_located_or_skipped(read, line, message):
    content = b'{"text": "first"}\n' + line + b'\n{"text": "last"}\n'
    with pytest.raises(TokwrightError, match=f"a.jsonl, line 2: {message}"):
        read("a.jsonl", content)
    assert read("a.jsonl", content, skip_bad=True) == ["first", "last"]
