import json

import pytest

from tokwright import TokwrightError
from tokwright.corpus.options import BATCH_BYTES


def test_an_array_of_strings_and_a_single_object(read):
    assert read("a.json", '["a", "b"]') == ["a", "b"]
    assert read("a.json", '{"text": "a"}') == ["a"]


def test_a_block_may_end_anywhere_in_a_record(read):
    last = '{"n": -1.5e10, "ok": false, "text": "é\\ud83d\\ude00"}'
    for shift in range(len(last) + 3):
        first = "a" * (BATCH_BYTES - 4 - shift)
        assert read("a.json", f"[{json.dumps(first)},{last}]") == [first, "é😀"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"text": "a"},\n{"text": b}]', "line 3: this is not JSON"),
        ('[\n{"text": "a"}', "line 2: this is not JSON"),
        (b'[\n{"text": "\xe9"}]', "line 2: this is not UTF-8"),
        ("[" * 100_000, "too deeply nested"),
    ],
    ids=["word", "cut", "bytes", "deep"],
)
def test_faults_name_their_line(read, content, message):
    with pytest.raises(TokwrightError, match=message):
        read("a.json", content)
