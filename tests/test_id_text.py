import numpy as np
import pytest

from tokwright import Ragged, TokwrightError
from tokwright.id_text import id_lines, parse_ids, parse_lines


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


def test_lines_of_ids_are_read_as_python_reads_them():
    rows = [[], [0, 7, 10, 99_999_999], [], [10**digits - 1 for digits in range(9)], [12_345_678]]
    for spell in (lambda row: " ".join(map(str, row)) + "\n", lambda row: f"\t{row}\r\n"):
        assert parse_lines("".join(map(spell, rows)).encode()).tolist() == rows
    long = [[5], list(range(150_000)), [], [6]]
    assert parse_lines("".join(f"{row}\n" for row in long).encode()).tolist() == long
    assert [parse_lines(line) for line in (b"1 -2\n", b"100000000\n")] == [None, None]
