import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokwright.batch import Ragged, TextBatch

ids = st.lists(st.integers(0, 2**32 - 1), max_size=4)
rows = st.lists(ids, max_size=5)


@given(st.lists(st.text(max_size=4), min_size=1, max_size=5), st.data())
def test_a_text_batch_acts_like_its_list(texts, data):
    batch, places = TextBatch.from_texts(texts), st.integers(0, len(texts) - 1)
    start, stop = sorted([data.draw(places), data.draw(places) + 1])
    chosen = data.draw(st.lists(places, max_size=5))
    assert batch.to_texts() == texts
    assert batch[-1] == texts[-1]
    assert batch.lengths.tolist() == [len(text.encode()) for text in texts]
    assert batch.slice(start, stop).to_texts() == texts[start:stop]
    assert batch.take(np.array(chosen, int)).to_texts() == [texts[place] for place in chosen]


@given(st.lists(rows, max_size=3))
def test_ragged_parts_join_in_order(parts):
    joined = Ragged.concatenate(map(Ragged.from_lists, parts))
    assert joined.tolist() == [row for part in parts for row in part]


@given(rows, ids, ids)
def test_wrapping_goes_around_each_row(given_rows, before, after):
    wrapped = Ragged.from_lists(given_rows).wrapped(before, after)
    assert wrapped.tolist() == [before + row + after for row in given_rows]


def test_ragged_rows_are_indexed_like_a_list():
    ragged = Ragged.from_lists([[1, 2], [], [3]])
    assert ragged[-1].tolist() == ragged[np.int64(2)].tolist() == [3]
    assert ragged.take(np.array([2, 0])).tolist() == [[3], [1, 2]]
    with pytest.raises(IndexError):
        ragged[3]
