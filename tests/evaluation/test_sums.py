from collections import Counter
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tokwright.evaluation import sums

CALLS = st.lists(
    st.dictionaries(st.tuples(st.integers(0, 9), st.integers(0, 6)), st.integers(1, 600)),
    min_size=1,
)


def filled(table, calls):
    expected = Counter()
    for call in calls:
        expected.update(call)
        rows = np.array([(*pair, value) for pair, value in call.items()], np.int64)
        table.add(*rows.reshape(-1, 3).T.copy())
    return sorted(expected.items())


def listed(parts):
    return [((g, item), value) for cells in parts for g, item, value in zip(*cells, strict=True)]


@given(CALLS, st.integers(1, 200))
def test_sums_come_back_in_order_with_whole_groups_however_much_is_spilled(calls, room):
    with patch.object(sums, "_CELLS_IN_MEMORY", room):
        table = sums.GroupedSums()
        expected = filled(table, calls)
        parts = list(table.parts())
    assert listed(parts) == expected
    groups = [group for cells in parts for group in set(cells.groups)]
    assert len(groups) == len(set(groups))


@given(CALLS, st.integers(1, 200), st.integers(0, 80))
def test_token_counts_are_whole_whichever_groups_fit_the_table(calls, room, table_bytes):
    with patch.object(sums, "_CELLS_IN_MEMORY", room):
        table = sums.TokenCounts(7, table_bytes)
        expected = filled(table, calls)
        assert sorted(listed(table.drain())) == expected


@given(st.lists(st.tuples(st.integers(0, 3), st.lists(st.sampled_from([0, 1, 2, 2**31])))))
def test_pairs_are_counted_in_small_and_in_huge_id_spaces(rows):
    groups = np.array([group for group, _ in rows], np.int64)
    repeats = np.array([len(items) for _, items in rows], np.int64)
    items = np.array([item for _, items in rows for item in items], np.uint32)
    expected = Counter((group, item) for group, items in rows for item in items)
    assert listed([sums.count_pairs(groups, repeats, items)]) == sorted(expected.items())
