"""One pass over a stream's ids, which notes of each document what the checks need."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Offsets, Ragged, offsets_from
from tokwright.streams.framing import Frame
from tokwright.streams.keys import digest_keys, expect_digests, token_digests
from tokwright.streams.table import Rows, steps
from tokwright.streams.token_files import Run
from tokwright.threads import ordered_map

NOWHERE = -1
_NOTE = np.dtype(
    [
        ("read", "?"),  # All of the document's ids are there. If not, nothing else is noted.
        ("key", "u8"),
        ("beyond", "i8"),  # The first position with an id outside the vocabulary.
        ("unframed", "i8"),  # The position that lacks its BOS or EOS.
        ("doubled", "i8"),  # The position of a second BOS or EOS beside the first.
        ("stray", "i8"),  # The first position of a BOS or EOS within the text's own ids.
    ]
)
Notes = NDArray[Any]


@dataclass(frozen=True)
class Rules:
    vocab_size: int
    frame: Frame
    reserved: tuple[int, ...]
    """Those ids of the frame that ordinary text never gives."""


def in_file_order(rows: Rows) -> Offsets:
    return np.lexsort((rows["tokens"], rows["start"], rows["run"]))


def scan(runs: list[Run], rows: Rows, rules: Rules, threads: int | None) -> Notes:
    notes = _blank(len(rows))
    expect_digests(len(rows))
    for numbers, part in ordered_map(
        partial(_read, runs, rows, rules), _stretches(runs, rows), threads
    ):
        notes[numbers[: len(part)]] = part
    return notes


def _blank(count: int) -> Notes:
    blank = np.array([(False, 0, *[NOWHERE] * 4)], _NOTE)
    return np.tile(blank.view(np.uint8), count).view(_NOTE)


def _stretches(runs: list[Run], rows: Rows) -> Iterator[Offsets]:
    """Documents that lie back to back and begin in one file, a few megabytes at a time."""
    order = in_file_order(rows)
    bounds = np.searchsorted(rows["run"][order], np.arange(len(runs) + 1))
    for run, (first, last) in zip(runs, pairwise(bounds.tolist()), strict=True):
        own = order[first:last]
        starts, ends = rows["start"][own], rows["start"][own] + rows["tokens"][own]
        # Leaving out what overlaps keeps the reading linear, whatever the records claim.
        sound = ends <= np.minimum(np.append(starts[1:], run.tokens), run.tokens)
        own, starts, ends = own[sound], starts[sound], ends[sound]
        breaks = (starts[1:] != ends[:-1]) | (np.diff(run.shards(starts)) != 0)
        for stretch in np.split(own, np.flatnonzero(breaks) + 1):
            yield from (stretch[step] for step in steps(rows["tokens"][stretch]))


def _read(runs: list[Run], rows: Rows, rules: Rules, numbers: Offsets) -> tuple[Offsets, Notes]:
    first, offsets = rows[numbers[0]], offsets_from(rows["tokens"][numbers])
    ids = runs[first["run"]].read(int(first["start"]), int(first["start"] + offsets[-1]))
    offsets = offsets[offsets <= len(ids)]
    return numbers, _notes(Ragged(ids[: offsets[-1]], offsets), rules)


def _notes(documents: Ragged, rules: Rules) -> Notes:
    ids, offsets, lengths = documents.ids, documents.offsets, documents.lengths
    notes, frame = _blank(len(documents)), rules.frame
    notes["read"], notes["key"] = True, digest_keys(token_digests(documents))

    def note(name: str, places: Offsets) -> None:
        owners, first = np.unique(np.searchsorted(offsets, places, "right") - 1, return_index=True)
        notes[name][owners] = places[first] - offsets[owners]

    note("beyond", np.flatnonzero(ids >= rules.vocab_size))
    roomy = lengths >= len(frame.before) + len(frame.after)
    notes["unframed"][~roomy] = 0
    edges = [(token, offsets[1:][roomy] - 1, -1) for token in frame.after]
    edges += [(token, offsets[:-1][roomy], 1) for token in frame.before]
    marked = np.isin(ids, rules.reserved, kind="sort")
    for token, places, _ in edges:
        note("unframed", places[ids[places] != token])
        marked[places] = False
    note("stray", np.flatnonzero(marked))
    for token, places, inward in edges:
        beside = places[lengths[roomy] > len(frame.before) + len(frame.after)] + inward
        note("doubled", beside[marked[beside] & (ids[beside] == token)])
    return notes
