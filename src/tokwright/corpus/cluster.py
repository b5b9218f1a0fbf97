"""Running a job's function over the shards of a corpus as Ray tasks."""

import pickle
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from tokwright.corpus.documents import DocumentBatch, Tally, work_on
from tokwright.corpus.options import BATCH_BYTES, ReadOptions
from tokwright.corpus.ray_connection import connect
from tokwright.corpus.reader import Corpus
from tokwright.corpus.shards import Part, Survey, shards
from tokwright.errors import EngineMismatchError, TokwrightError
from tokwright.version import __version__

_LARGEST_SHARD = 64 << 20
_UNSIZED_SHARD = 8 << 20
_SHARDS_A_CPU = 4
_REPLY_BYTES = 16 << 20
"""A task sends its outcomes back after this much text, so a large shard needs no more memory."""

_functions: dict[str, Callable[[DocumentBatch], Any]] = {}
"""On a worker, the current pass's function, whose engines then build their tables only once."""


def map_on_ray[Outcome](
    function: Callable[[DocumentBatch], Outcome],
    corpus: Corpus,
    options: ReadOptions,
    address: str,
    cpus: int | None,
) -> Iterator[Tally[Outcome]]:
    """Each batch's tally in corpus order. Ray runs a task again if its worker dies."""
    ray = connect(address, cpus)
    run, call = ray.remote(_run_shard), ray.remote(lambda survey: survey())

    def surveyor(calls: Iterable[Callable[[], Survey]]) -> Iterator[Survey]:
        return map(ray.get, _ahead(ray, map(call.remote, calls)))

    with _explained(ray):
        job = secrets.token_hex(8), __version__, ray.put(ray.cloudpickle.dumps(function))
        share = corpus.size // (_SHARDS_A_CPU * _cpus(ray)) or _UNSIZED_SHARD
        size = min(max(share, BATCH_BYTES), _LARGEST_SHARD)
        tasks = map(partial(run.remote, *job), shards(corpus, options, size, surveyor))
        for replies in _ahead(ray, tasks):
            for reply in replies:
                yield from pickle.loads(ray.get(reply))


def _cpus(ray: Any) -> int:
    return max(int(ray.cluster_resources().get("CPU", 0)), 1)


def _ahead(ray: Any, tasks: Iterable[Any]) -> Iterator[Any]:
    """The same tasks, started only as far ahead as keeps the cluster busy."""
    started: deque[Any] = deque()
    try:
        for task in tasks:
            started.append(task)
            while len(started) > 2 * _cpus(ray):
                yield started[0]
                started.popleft()
        while started:
            yield started[0]
            started.popleft()
    finally:
        for task in started if ray.is_initialized() else ():
            ray.cancel(task)


def _run_shard(key: str, version: str, function: bytes, shard: list[Part]) -> Iterator[bytes]:
    """Replies are pickled here, so that their arrays do not stay pinned in Ray's object store."""
    if version != __version__:
        raise TokwrightError(f"A Ray node has tokwright {__version__}. Install {version} on it.")
    if key not in _functions:
        _functions.clear()
        _functions[key] = pickle.loads(function)
    tallies, size = [], 0
    for part in shard:
        for pending in part.read():
            tallies.append(tally := work_on(_functions[key], pending))
            size += tally.size + 8 * tally.documents
            if size >= _REPLY_BYTES:
                yield pickle.dumps(tallies)
                tallies, size = [], 0
    yield pickle.dumps(tallies)


@contextmanager
def _explained(ray: Any) -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        cause = error.cause
        if isinstance(cause, EngineMismatchError):
            # The engine in this process has not seen the fault, so it would only make it again.
            raise TokwrightError(
                f"{cause} Run this again with reference: before the tokenizer's name."
            ) from None
        if isinstance(cause, TokwrightError):
            raise cause from None
        raise TokwrightError(
            f"A Ray task failed: {cause!r}. Every node needs tokwright {__version__}."
        ) from error
    except ray.exceptions.RayError as error:
        raise TokwrightError(f"The Ray cluster could not finish the job: {error}") from error
