"""The work that is done on each batch of a training corpus, on any thread or machine."""

from dataclasses import dataclass, field

import numpy as np

from tokwright.batch import Counts, TextBatch
from tokwright.corpus.documents import DocumentBatch
from tokwright.engines.words import WordCounter
from tokwright.spec import SPACE_MARK, Spec
from tokwright.tokenizer import Tokenizer
from tokwright.training.sampling import Candidates, Sample, draws
from tokwright.training.selection import Selection
from tokwright.training.text_tables import Counted, Fingerprints, fingerprints, select

Goal = Spec | Tokenizer | None
"""What is wanted of a corpus: a Spec's words, a tokenizer's use of each id, or the text itself."""

_MEMORY_PER_SAMPLED_BYTE = 16
_MEMORY_PER_TEXT_BYTE = 25
"""About what sentencepiece takes for each byte that it is given."""


@dataclass
class Portion:
    prints: Fingerprints
    size: int
    held_out: int
    draw_range: tuple[float, float]
    """The lowest and highest of the draws that decide what is held out."""
    weighted_groups: list[str | None]
    space_marks: int = 0
    usage: Counts | int = 0
    candidates: list[tuple[str, Candidates]] = field(default_factory=list)
    """Offers for the samples, by name. A draw of 1 never gets in."""
    by_weight: dict[int, TextBatch] = field(default_factory=dict)
    """Text whose words are still to be counted."""
    counted: list[Counted] = field(default_factory=list)


def new_samples(selection: Selection) -> dict[str, Sample]:
    size = max(selection.memory // _MEMORY_PER_SAMPLED_BYTE, 1 << 20)
    return {
        "training": Sample(selection.sample_size, size),
        "holdout": Sample(selection.sample_size, size),
        "text": Sample(1 << 62, selection.memory // _MEMORY_PER_TEXT_BYTE),
    }


def usage(tokenizer: Tokenizer, batch: TextBatch) -> Counts:
    """How often each id is emitted."""
    return np.bincount(tokenizer.engine.encode(batch).ids, minlength=tokenizer.vocab_size)


def drained(counter: WordCounter, weight: int) -> list[Counted]:
    return [(words, counts * weight) for words, counts in counter.drain()]


def portion_of(selection: Selection, cutoff: float, goal: Goal, batch: DocumentBatch) -> Portion:
    """Documents whose draw is below `cutoff` are held out."""
    texts, prints = batch.texts, fingerprints(batch.texts)
    split = selection.holdout_draws(batch, prints)
    held = split < cutoff
    weights, groups = selection.weigh(batch)
    weights[held] = 0
    portion = Portion(prints, len(texts.data), int(held.sum()), (split.min(), split.max()), groups)
    keys = prints + batch.positions.astype(np.uint64)
    lots = draws(keys, selection.seed, "sample")
    for name, chosen in (("training", weights > 0), ("holdout", held)):
        portion.candidates.append((name, Candidates(texts, np.where(chosen, lots, 1))))
    weights[texts.lengths == 0] = 0
    if goal is None:
        portion.space_marks = texts.data.tobytes().count(SPACE_MARK.encode())
        # A weight of 2.5 is two copies, and a third of every other document.
        copies = (weights / selection.scale + draws(keys, selection.seed, "copies")).astype(int)
        for copy in range(copies.max()):
            lots = np.where(copies > copy, draws(keys, selection.seed, f"copy {copy}"), 1)
            portion.candidates.append(("text", Candidates(texts, lots)))
        return portion
    for weight in np.unique_counts(weights[weights > 0]).values.tolist():
        if isinstance(goal, Tokenizer):
            portion.usage += usage(goal, select(texts, weights == weight)) * weight
        else:
            portion.by_weight[weight] = select(texts, weights == weight)
    return portion


class RemoteWork:
    """On Ray, words are counted where the text is, and only likely samples travel back."""

    def __init__(self, selection: Selection, cutoff: float, goal: Goal, size: int) -> None:
        self._request, self._goal, self._size = (selection, cutoff, goal), goal, size
        self._samples = new_samples(selection)
        self._counter: WordCounter | None = None

    def __call__(self, batch: DocumentBatch) -> Portion:
        portion = portion_of(*self._request, batch)
        portion.candidates = [
            (name, offered if name == "text" else self._samples[name].add(offered))
            for name, offered in portion.candidates
        ]
        while portion.by_weight and isinstance(self._goal, Spec):
            weight, texts = portion.by_weight.popitem()
            self._counter = self._counter or WordCounter(self._goal, self._size)
            self._counter.add(texts)
            portion.counted += drained(self._counter, weight)
        return portion
