import threading
from itertools import chain, count, islice

import pytest

from tokwright.threads import SLAB, ordered_map, slabs


def test_results_keep_their_order_when_a_later_item_ends_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(60)
        second_done.set()
        return number

    assert list(ordered_map(work, range(50), 2)) == list(range(50))


def test_only_a_few_items_are_drawn_ahead_and_closing_ends_the_threads():
    before, items = threading.active_count(), count()
    results = ordered_map(str, items, 3)
    assert list(islice(results, 2)) == ["0", "1"]
    results.close()
    assert next(items) < 12
    assert threading.active_count() <= before


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_comes_after_the_results_before_it(threads):
    results = ordered_map(int, ["1", "2", "x", "4"], threads)
    assert list(islice(results, 2)) == [1, 2]
    with pytest.raises(ValueError, match="x"):
        next(results)


@pytest.mark.parametrize(
    "lengths",
    [[], [0] * 100_000, [100] * 30_000, [1] * 5_000 + [SLAB // 3] * 40, [3 * SLAB, 1] * 3],
)
def test_slabs_hold_every_item_once_and_stay_small(lengths):
    items = [range(length) for length in lengths]
    groups = list(slabs(items))
    assert list(chain.from_iterable(groups)) == items
    assert all(sum(map(len, group)) <= 2 * SLAB + max(map(len, group)) for group in groups)
