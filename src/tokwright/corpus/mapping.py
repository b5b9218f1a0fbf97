"""Running a job's function over every batch of a corpus, on threads or on a Ray cluster."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from tokwright.corpus.documents import DocumentBatch, work_on
from tokwright.corpus.reader import Corpus, Progress
from tokwright.threads import ordered_map


def map_batches[Outcome](
    function: Callable[[DocumentBatch], Outcome],
    corpus: Corpus,
    *,
    fields: Sequence[str] = (),
    line_ends: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Outcome]:
    """`function(batch)` for each batch, in corpus order. Read `corpus.report` afterwards.

    On Ray, `function` is pickled and runs in other processes, perhaps twice for one batch: only
    what it returns comes back. Where batches are cut may differ, so no result may depend on that.
    """
    options = corpus.begin(fields, line_ends)
    if ray is None:
        tallies = ordered_map(partial(work_on, function), corpus.pending(options), threads)
    else:
        from tokwright.corpus.cluster import map_on_ray

        tallies = map_on_ray(function, corpus, options, ray, threads)
    return corpus.tally(tallies, progress)
