import numpy as np
import pytest

from tokwright import Ragged, TokwrightError
from tokwright.id_text import id_lines, parse_ids


@pytest.mark.parametrize(
    "lengths",
    [[0], [3, 0, 1], [0, 0, 20_000, 0, 1, 0], [1 << 18, 0, 5], [300_000, 1], [1] * 20_000],
    ids=range(6),
)
@pytest.mark.parametrize("highest", [9, 200_000, 2**32 - 1])
def test_ids_are_written_as_python_writes_them(lengths, highest):
    rng = np.random.default_rng(0)
    rows = [(highest >> rng.integers(0, 20, length)).tolist() for length in lengths]
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    assert id_lines(Ragged.from_lists(rows)) == text.encode()


@pytest.mark.parametrize("text", ["1 20 300", "[1, 20,300]", " 1\t20\r\n300\n", "[[1 20] [300]]"])
def test_ids_as_people_paste_them(text):
    assert parse_ids(text).tolist() == [1, 20, 300]


@pytest.mark.parametrize("word", ["-1", "1.5", "abc", "99999999999", "１"])
def test_what_is_not_an_id_is_quoted(word):
    with pytest.raises(TokwrightError, match=f"'{word}' is not a token id"):
        parse_ids(f"1 {word} 2")
