"""Running one function over many items on threads, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, pairwise
from operator import length_hint

import numpy as np

from tokwright.errors import TokwrightError

SLAB = 1 << 19


def thread_count(threads: int | None) -> int:
    """The number asked for, or one for each core that this process may use."""
    if threads is not None and threads < 1:
        raise TokwrightError(f"--threads is {threads}. Give 1 or more.")
    return threads or os.process_cpu_count() or 1


def slabs[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """Items in lists of about `SLAB` in total length: enough to make a thread's turn worthwhile."""
    items, count = iter(items), 64
    while group := list(islice(items, count)):
        total = sum(map(length_hint, group)) + len(group)
        if total < 2 * SLAB:
            yield group
        else:
            ends = np.cumsum(list(map(length_hint, group)))
            edges = {0, *np.searchsorted(ends, range(SLAB, total, SLAB)).tolist(), len(group)}
            yield from (group[begin:end] for begin, end in pairwise(sorted(edges)))
        count = min(count * SLAB // total + 1, 64 * count)


def ordered_map[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], threads: int | None = None
) -> Iterator[Outcome]:
    """Like `map`, drawing items on the calling thread and only a few ahead of the results."""
    workers = thread_count(threads)
    items = iter(items)
    first = list(islice(items, 2))
    items = chain(iter(first), items)
    workers = workers if len(first) > 1 else 1
    del first
    if workers == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
