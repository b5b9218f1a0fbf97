"""Putting a check's result, and the place of each failure, into words."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from tokwright.streams.results import Failure, StreamCheck
from tokwright.streams.stream import Stream

SHOWN = 5


def judged(id_: str, failures: Iterable[Failure], count: int, good: str, bad: str) -> StreamCheck:
    """A check that found `count` faults. `bad` says what is counted."""
    if not count:
        return StreamCheck(id_, "pass", good)
    return StreamCheck(id_, "fail", f"{bad}: {count:,}.", list(islice(failures, SHOWN)))


def skipped(reason: str, *ids: str) -> list[StreamCheck]:
    return [StreamCheck(id_, "skipped", reason) for id_ in ids]


def in_document(stream: Stream, number: int, message: str, position: int | None = None) -> Failure:
    row, stored = stream.table.rows[number], stream.stored
    file, inside = stored.runs[row["run"]].locate(int(row["start"]) + (position or 0))
    name = str(stream.table.records([number])[0].id) if stored.has_records else f"#{number}"
    return Failure(message, stored.name_of(file), name, position, inside)


def in_run(stream: Stream, run: int, place: int, message: str, *, placed: bool) -> Failure:
    """A failure at a position of a run. With `placed`, the document that lies there is named."""
    if placed:
        rows = stream.table.rows
        holds = (rows["run"] == run) & (rows["start"] <= place)
        for number in np.flatnonzero(holds & (place < rows["start"] + rows["tokens"]))[:1].tolist():
            return in_document(stream, number, message, place - int(rows["start"][number]))
    file, inside = stream.stored.runs[run].locate(place)
    return Failure(message, stream.stored.name_of(file), file_position=inside)
