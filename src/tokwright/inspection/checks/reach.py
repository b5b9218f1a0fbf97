"""Entries that are not emitted: `unreachable-tokens`, `ignore-merges` and `rare-tokens`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from unicodedata import category

import numpy as np

from tokwright.batch import Counts
from tokwright.formats.translation import as_tokenizers
from tokwright.inspection.checks.subject import MOST_EXAMPLES, Finding, Subject, counted, quote
from tokwright.inspection.grading import encode_short, word_starts
from tokwright.models import Bpe, Ranks

# What may have to stand before and after an entry's text for the splitter to leave it whole.
_BEFORE = ("", " ", "\n", "a", "0", ".", "\t", "A", " .", "中")
_AFTER = ("", " ", " a", "a", "0", "\n", "A", ".", "中")
_FEW = 300
"""About how many entries are tried in every context."""

_ENOUGH_PER_ENTRY = 100
"""A corpus of this many tokens for each entry should show every entry that is of any use."""
_OFTEN_FORMED = 100
_STEPPING_STONE = 0.01
"""An entry is a mere step if it is emitted in less than this share of the times that it forms."""


def _is_bpe(subject: Subject) -> bool:
    model = subject.spec.model
    return isinstance(model, Bpe | Ranks) or getattr(model, "algorithm", "") == "bpe"


def unreachable_tokens(subject: Subject) -> Iterator[Finding]:
    unmerged = set() if subject.looks_up_pieces else set(subject.unmerged)
    wanted = {id_: text for id_, text in subject.ordinary.items() if id_ not in unmerged}
    unproduced = _unproduced(subject, wanted)
    yield Finding("pass", f"Text produces each of the {len(wanted):,} whole-character entries.")
    remedy = "They do no harm unless an id is fed in directly: their embeddings are never trained."
    if unmerged:
        yield Finding(
            "warn",
            f"No merge leads to {counted(len(unmerged), 'entry', 'entries')}.",
            [subject.entry(id_) for id_ in sorted(unmerged)[:MOST_EXAMPLES]],
            remedy,
        )
    if unproduced:
        yield Finding(
            "warn",
            f"No text was found that produces {counted(len(unproduced), 'entry', 'entries')}: the "
            "normalizer or the splitter takes them apart, or other tokens always win.",
            [
                f"{subject.entry(id_)}: its text gives {subject.pieces(text)}, {subject.ids(text)}"
                for id_, text in list(unproduced.items())[:MOST_EXAMPLES]
            ],
            remedy,
        )


def _unproduced(subject: Subject, wanted: dict[int, str]) -> dict[int, str]:
    """The entries that come out of their own text neither alone nor in any of some contexts."""
    wanted = _still_wanted(subject, wanted, "", "")
    if not wanted:
        return wanted
    starts = word_starts(subject.tokenizer)
    for start in starts:
        wanted = _still_wanted(subject, wanted, start, "")
    # A splitter treats alike texts alike, so a context is first tried on a few of each shape.
    by_shape = defaultdict(list)
    for id_, text in wanted.items():
        by_shape[category(text[0]), category(text[-1]), ord(text[0]) >> 12].append(id_)
    few = max(_FEW // max(len(by_shape), 1), 2) if len(wanted) > _FEW else _FEW
    for after, before in product((*_AFTER, *starts), (*_BEFORE, *starts[:1])):
        shapes = [[id_ for id_ in ids if id_ in wanted] for ids in by_shape.values()]
        tried = {id_: wanted[id_] for ids in shapes for id_ in ids[:few]}
        if found := tried.keys() - _still_wanted(subject, tried, before, after):
            alike = {id_: wanted[id_] for ids in shapes if found.intersection(ids) for id_ in ids}
            for id_ in alike.keys() - _still_wanted(subject, alike, before, after):
                del wanted[id_]
    return wanted


def _still_wanted(
    subject: Subject, wanted: dict[int, str], before: str, after: str
) -> dict[int, str]:
    ids = encode_short(subject.tokenizer, [before + text + after for text in wanted.values()])
    seen = np.bincount(ids.ids, minlength=subject.spec.size).tolist()
    return {id_: text for id_, text in wanted.items() if not seen[id_]}


def ignore_merges(subject: Subject) -> Iterator[Finding]:
    from tokwright.parity.unmerged import lookup_entries

    if not _is_bpe(subject):
        yield Finding("skipped", "The model is not BPE.")
        return
    yield Finding("pass", "Looking whole pieces up first changes no ids.")
    if not subject.unmerged or not (entries := lookup_entries(subject.spec)):
        return
    count = counted(len(entries), "entry", "entries")
    shown = list(entries.items())[:MOST_EXAMPLES]
    if subject.looks_up_pieces:
        yield Finding(
            "warn",
            f"Only whole-piece lookup produces {count}. An engine that only merges differs.",
            [f"{quote(text)} is the one id {id_}" for id_, text in shown],
            "Set ignore_merges in every port, and test it with `fixtures` and `check`.",
        )
    else:
        yield Finding(
            "info",
            f"Whole-piece lookup is off. An engine that has it, as tiktoken does, would emit "
            f"{count} that this tokenizer never does.",
            [f"{quote(text)} is {subject.ids(text)}, not [{id_}]" for id_, text in shown],
            "Leave those entries out of any rank file, as `convert` does.",
        )


def rare_tokens(subject: Subject) -> Iterator[Finding]:
    if subject.usage is None:
        yield Finding("skipped", "This needs a corpus: pass --corpus.")
        return
    emitted = subject.usage.tokens
    total = int(emitted.sum())
    # A tokenizer keeps its alphabet whatever the corpus.
    entries = np.array([id_ for id_, text in subject.ordinary.items() if len(text) > 1], np.int64)
    formed = _times_formed(subject, emitted)[entries]
    is_step = (formed >= _OFTEN_FORMED) & (emitted[entries] < formed * _STEPPING_STONE)
    unseen = entries[(emitted[entries] == 0) & ~is_step].tolist()
    yield Finding("pass", f"Every entry is in use in the corpus's {counted(total, 'token')}.")
    remedy = "If the corpus stands for your data, `prune` drops the entries that it does not need."
    if unseen:
        enough = total >= _ENOUGH_PER_ENTRY * len(entries)
        yield Finding(
            "warn" if enough else "info",
            f"Never seen in {counted(total, 'token')}: {len(unseen):,} of {len(entries):,} entries."
            + ("" if enough else " The corpus is too small to tell whether they are rare."),
            [f"never seen: {subject.entry(id_)}" for id_ in unseen[:MOST_EXAMPLES]],
            remedy,
        )
    if is_step.any():
        steps = sorted(zip(formed[is_step].tolist(), entries[is_step].tolist(), strict=True))
        yield Finding(
            "info",
            f"Entries that form during merging but are almost never emitted: {len(steps):,}.",
            [
                f"{subject.entry(id_)} forms {times:,} times and is emitted {emitted[id_]:,}"
                for times, id_ in steps[: -MOST_EXAMPLES - 1 : -1]
            ],
            "Longer entries need them, so they cannot be dropped.",
        )


def _times_formed(subject: Subject, emitted: Counts) -> Counts:
    """An entry forms each time that it is emitted, and each time that an entry made of it forms."""
    model = as_tokenizers(subject.spec).model if _is_bpe(subject) else None
    if not isinstance(model, Bpe):
        return emitted
    formed, sizes = emitted.tolist(), [len(piece or "") for piece in model.pieces]
    halves = {result: (left, right) for left, right, result in model.merges[::-1].tolist()}
    for id_ in sorted(halves, key=sizes.__getitem__, reverse=True):
        for half in halves[id_]:
            formed[half] += formed[id_]
    return np.array(formed, np.int64)
