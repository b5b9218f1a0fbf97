from hypothesis import given
from hypothesis import strategies as st

from tokwright.batch import Ragged
from tokwright.parity.compare import unequal_rows
from tokwright.parity.shrinking import shrink

rows = st.lists(st.integers(0, 1), max_size=2)


@given(st.lists(st.tuples(rows, rows)))
def test_rows_are_unequal_as_lists_are(pairs):
    first, second = (Ragged.from_lists([pair[side] for pair in pairs]) for side in (0, 1))
    assert unequal_rows(first, second).tolist() == [one != other for one, other in pairs]


@given(st.lists(st.text("abc ", max_size=300), min_size=3, max_size=3))
def test_all_that_does_not_matter_is_deleted(filler):
    text = f"{filler[0]}XY{filler[1]}Z{filler[2]}"
    assert shrink([text], lambda some: ["XY" in one and "Z" in one for one in some]) == ["XYZ"]


def test_a_long_text_costs_a_few_times_its_length():
    text, tried = "a" * 3_333_333 + "XY" + "b" * 6_666_666, []

    def holds(some):
        tried.extend(map(len, some))
        return ["XY" in one for one in some]

    assert shrink([text], holds) == ["XY"]
    assert sum(tried) < 4 * len(text)
