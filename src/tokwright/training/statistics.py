"""Measuring a new tokenizer on a sample of documents."""

from collections.abc import Callable, Sequence

import numpy as np

from tokwright.batch import Counts, TextBatch
from tokwright.engines.automatic import automatic_engine
from tokwright.formats.source import Source
from tokwright.parity.compare import differs
from tokwright.spec import Spec
from tokwright.threads import ordered_map
from tokwright.tokenizer import Tokenizer, redo_on_mismatch
from tokwright.training.intake import Intake
from tokwright.training.portions import usage
from tokwright.training.report import CommonToken, Statistics

_COMMON_TOKENS = 20
_LONGEST_TOKENS = 10
_COLD = 4
"""A reference that has met no word yet is about this many times slower than in a long job."""


def _size(sample: Sequence[TextBatch]) -> int:
    return sum(len(batch.data) for batch in sample)


def _sum[Total: (int, Counts)](
    work: Callable[[TextBatch], Total],
    sample: Sequence[TextBatch],
    threads: int | None,
    zero: Total,
) -> Total:
    return redo_on_mismatch(lambda: sum(ordered_map(work, sample, threads), zero))


def running(spec: Spec) -> Tokenizer:
    """A tokenizer that we have just made, which needs neither checking nor a hash."""
    return Tokenizer("new", automatic_engine(spec), Source(spec, "hf", ""))


def _text(tokenizer: Tokenizer, id_: int) -> str:
    return tokenizer.vocabulary.token_bytes[id_].decode(errors="backslashreplace")


def longest_tokens(tokenizer: Tokenizer) -> list[str]:
    """The texts of the longest entries that were learned."""
    lengths = np.fromiter(map(len, tokenizer.vocabulary.token_bytes), np.int64)
    lengths[[token.id for token in tokenizer.spec.added_tokens]] = 0
    longest = np.argsort(-lengths, kind="stable")[:_LONGEST_TOKENS]
    return [_text(tokenizer, id_) for id_ in longest.tolist()]


def measure(tokenizer: Tokenizer, sample: Sequence[TextBatch], threads: int | None) -> Statistics:
    spec, size, documents = tokenizer.spec, _size(sample), sum(map(len, sample))
    tokenizer.engine.expect(_COLD * size)
    used = _sum(lambda batch: usage(tokenizer, batch), sample, threads, np.zeros(spec.size, int))
    tokens, unknown = int(used.sum()), 0 if spec.unk_id is None else int(used[spec.unk_id])
    characters = sum(int(np.count_nonzero(batch.data.view(np.int8) >= -64)) for batch in sample)
    commonest = np.argsort(-used, kind="stable")[:_COMMON_TOKENS].tolist()
    return Statistics(
        avg_tokens_per_document=tokens / documents if documents else None,
        avg_chars_per_token=characters / tokens if tokens else None,
        bytes_per_token=size / tokens if tokens else None,
        coverage_rate=1 - unknown / tokens if tokens else None,
        most_common_tokens=[
            CommonToken(str(spec.pieces[id_]), _text(tokenizer, id_), id_, int(used[id_]))
            for id_ in commonest
            if used[id_]
        ],
        total_lines_sampled=documents,
        total_tokens_sampled=tokens,
        unk_tokens_sampled=unknown,
    )


def measure_samples(tokenizer: Tokenizer, intake: Intake) -> tuple[Statistics, Statistics | None]:
    """The figures on documents that were learned from, and on those held out."""
    threads = intake.machines.threads
    seen = measure(tokenizer, intake.sample("training"), threads)
    if not intake.selection.holdout:
        return seen, None
    return seen, measure(tokenizer, intake.sample("holdout"), threads)


def count_differences(
    first: Tokenizer, second: Tokenizer, sample: Sequence[TextBatch], threads: int | None
) -> int:
    """The number of documents to which two tokenizers give different ids."""
    for tokenizer in (first, second):
        tokenizer.engine.expect(_size(sample))
    return _sum(
        lambda batch: int(differs(first.engine, second.engine, batch).sum()), sample, threads, 0
    )
