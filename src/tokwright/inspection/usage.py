"""One pass over a corpus, for the checks that can use one."""

from functools import partial

import numpy as np

from tokwright.batch import Counts
from tokwright.corpus.documents import DocumentBatch
from tokwright.corpus.mapping import map_batches
from tokwright.corpus.reader import Corpus, Progress
from tokwright.inspection.characters import CODE_SPACE, Points, count_characters
from tokwright.inspection.checks.subject import Usage
from tokwright.tokenizer import Tokenizer

SAMPLE_DOCUMENTS = 200
SAMPLE_BYTES = 2_000

_Tally = tuple[Points, Counts]


def measure_usage(
    tokenizer: Tokenizer,
    corpus: Corpus,
    threads: int | None,
    ray: str | None,
    progress: Progress | None,
) -> Usage:
    tokenizer.engine.expect(corpus.size)
    usage = Usage(np.zeros(tokenizer.vocab_size, np.int64), np.zeros(CODE_SPACE, np.int64))
    work = partial(_measure, tokenizer)
    for tokens, characters, starts in map_batches(
        work, corpus, threads=threads, ray=ray, progress=progress
    ):
        usage.tokens[tokens[0]] += tokens[1]
        usage.characters[characters[0]] += characters[1]
        usage.sample.extend(starts[: SAMPLE_DOCUMENTS - len(usage.sample)])
    return usage


def _measure(tokenizer: Tokenizer, batch: DocumentBatch) -> tuple[_Tally, _Tally, list[str]]:
    counts = np.bincount(tokenizer.engine.encode(batch.texts).ids)
    ids = np.flatnonzero(counts)
    first = (batch.texts.slice(at, at + 1).data for at in range(min(len(batch), SAMPLE_DOCUMENTS)))
    starts = [data[:SAMPLE_BYTES].tobytes().decode(errors="ignore") for data in first]
    return (ids, counts[ids]), count_characters(batch.texts), starts
