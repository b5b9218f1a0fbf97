"""One pass over a corpus that yields all that training needs: words or text, samples and a hash."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from tokwright.batch import TextBatch
from tokwright.corpus.mapping import map_batches
from tokwright.corpus.reader import Corpus, Progress
from tokwright.engines.words import WordCounter
from tokwright.errors import TokwrightError
from tokwright.spec import Spec
from tokwright.threads import ordered_map
from tokwright.tokenizer import Tokenizer
from tokwright.training.portions import Goal, Portion, RemoteWork, drained, new_samples, portion_of
from tokwright.training.report import CorpusSummary
from tokwright.training.selection import Selection
from tokwright.training.word_table import WordTable

_MEMORY_PER_COUNTED_BYTE = 24
"""Words are counted in rounds, whose text must fit even if no word in it repeats."""
_NAMES_SHOWN = 12
_FOLDERS = re.compile(r"^[^,]*[/\\]")
"""The start of a message about a file. A saved report names no place on this machine."""


@dataclass(frozen=True)
class Machines:
    """Where a job runs. This never changes the result of our own trainer."""

    threads: int | None = None
    ray: str | None = None
    progress: Progress | None = None


class Intake:
    """Reads a corpus into a `table` of words, the `usage` of each id, or a sample of its text."""

    def __init__(
        self, corpus: Corpus, selection: Selection, goal: Goal, machines: Machines
    ) -> None:
        self.selection = selection
        self._corpus, self._goal, self.machines = corpus, goal, machines
        self._spec = goal if isinstance(goal, Spec) else None
        if isinstance(goal, Tokenizer):
            goal.engine.expect(corpus.size)
        self._read(selection.holdout)
        if selection.holdout and self._held_out in (0, self._documents):
            self._read(self._cutoff_that_divides())
        self._check_weights()
        if not (len(self.table.counted()[0]) or self.usage.any() or self.sample("text")):
            raise TokwrightError(
                "There is nothing to learn from: the documents are empty, weigh 0, "
                "or hold no word that fits in --memory."
            )

    def sample(self, name: str) -> list[TextBatch]:
        """`training` or `holdout` documents to measure on, or the `text` to learn from."""
        return self._samples[name].batches()

    def settings(self) -> dict[str, Any]:
        """The selection, as a report gives it."""
        weights = self.selection.weights
        named = dict(zip(self._placeless(weights), weights.values(), strict=True))
        return asdict(self.selection) | {"weights": named}

    def summary(self) -> CorpusSummary:
        words = len(self.table.counted()[0]) if self._spec else None
        report = self._corpus.report
        examples = tuple(_FOLDERS.sub("", example) for example in report.skipped_examples)
        unread = self._placeless(report.unread_files)
        return CorpusSummary(
            self._hash.hexdigest(),
            self._documents,
            self._size,
            self._held_out,
            words,
            self.table.dropped,
            self._offered - sum(map(len, self.sample("text"))),
            replace(report, skipped_examples=examples, unread_files=unread),
        )

    def warnings(self) -> list[str]:
        summary, remedy = self.summary(), "to stay within the memory budget. Raise --memory to use"
        if summary.dropped_words:
            return [f"{summary.dropped_words:,} of the rarest words were dropped {remedy} them."]
        if summary.dropped_documents:
            return [f"A sample left out {summary.dropped_documents:,} documents {remedy} them."]
        return []

    def _placeless(self, names: Iterable[str]) -> tuple[str, ...]:
        """Files of one name are called by their paths. This takes off the folders they share."""
        known = (*(file.name for file in self._corpus.files), *self._corpus.report.unread_files)
        paths = {name: Path(name).parent for name in known if Path(name).is_absolute()}
        top = os.path.commonpath([*paths.values()]) if paths else ""
        return tuple(os.path.relpath(name, top) if name in paths else name for name in names)

    def _read(self, cutoff: float) -> None:
        selection, goal, machines = self.selection, self._goal, self.machines
        self.table, self._samples = WordTable(selection.memory), new_samples(selection)
        self._hash = hashlib.sha256()
        self._documents = self._size = self._held_out = self._offered = self.space_marks = 0
        self.usage = np.zeros(goal.vocab_size if isinstance(goal, Tokenizer) else 0, np.int64)
        self._draw_range = 1.0, 0.0
        self._groups: set[str | None] = set()
        portions = map_batches(
            RemoteWork(selection, cutoff, goal, self._corpus.size)
            if machines.ray
            else partial(portion_of, selection, cutoff, goal),
            self._corpus,
            fields=selection.field_names,
            line_ends=True,
            threads=machines.threads,
            ray=machines.ray,
            progress=machines.progress,
        )
        self._count(map(self._note, portions))

    def _note(self, portion: Portion) -> Portion:
        self._hash.update(portion.prints.astype("<u8").data)
        self._documents += len(portion.prints)
        self._size += portion.size
        self._held_out += portion.held_out
        self.space_marks += portion.space_marks
        self.usage += portion.usage
        (low, high), (lowest, highest) = portion.draw_range, self._draw_range
        self._draw_range = min(low, lowest), max(high, highest)
        for name in portion.weighted_groups:
            if name in self.selection.weights or len(self._groups) < _NAMES_SHOWN:
                self._groups.add(name)
        for name, offered in portion.candidates:
            self._samples[name].add(offered)
            self._offered += int(np.count_nonzero(offered.draws < 1)) * (name == "text")
        if portion.counted:
            self.table.add(portion.counted)
        return portion

    def _count(self, portions: Iterable[Portion]) -> None:
        """Threads meet at the end of each round, so the budget drops the same words every time."""
        counters: dict[int, WordCounter] = {}

        def jobs(some: Iterable[Portion]) -> Iterator[tuple[WordCounter, TextBatch]]:
            for portion in some:
                for weight, texts in portion.by_weight.items():
                    if weight not in counters and self._spec:
                        counters[weight] = WordCounter(self._spec, self._corpus.size)
                    yield counters[weight], texts

        round_size = self.selection.memory // _MEMORY_PER_COUNTED_BYTE
        for _, some in groupby(portions, lambda _: self._size // round_size):
            for _ in ordered_map(lambda job: job[0].add(job[1]), jobs(some), self.machines.threads):
                pass
            self.table.add([part for each in counters for part in drained(counters[each], each)])

    def _cutoff_that_divides(self) -> float:
        """With few groups, chance can put them all on one side. Then one of them moves."""
        lowest, highest = self._draw_range
        if lowest == highest:
            unit = f"value of {self.selection.split_by!r}" if self.selection.split_by else "text"
            raise TokwrightError(
                f"The corpus has only one {unit}, so none can be held out. Pass --holdout 0."
            )
        return highest if self._held_out else float(np.nextafter(lowest, 1))

    def _check_weights(self) -> None:
        if absent := sorted(self.selection.weights.keys() - self._groups):
            seen = ", ".join(sorted(filter(None, self._groups))) or "none"
            raise TokwrightError(
                f"A weight is given for {absent[0]!r}, which is no document's "
                f"{self.selection.weight_by}. Check --weight and --weight-by. Seen: {seen}."
            )
