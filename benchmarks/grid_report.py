"""The grid's tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.peers import LIBRARIES, US
from benchmarks.tables import figure, print_table

_TITLES = {
    "count": "count, MB/s",
    "encode_batch": "encode_batch, MB/s",
    "decode": "Decoding each document, MB of text a second",
    "short": "One short encode call, thousand calls a second",
}


@dataclass(frozen=True)
class Timing:
    call: str
    tokenizer: str
    corpus: str
    library: str
    rate: float
    wrong: int
    """Documents that differ from the reference; for a count, 1 if the total does."""


Cells = dict[tuple[str, str], dict[str, Timing]]
"""Each library's best timing, by tokenizer and corpus."""


def print_grid(
    timings: Sequence[Timing], calls: Sequence[str], reading_rates: Mapping[str, float]
) -> None:
    cells = {call: cells_of(timings, call) for call in calls}
    print("A figure in brackets counts wrong results. The ratio leaves such a peer out.\n")
    for call in calls:
        _print_call(call, cells[call])
    if "count" in cells:
        _print_reading(cells["count"], reading_rates)
    print_table(
        "tokwright's rate over the fastest exact peer's",
        ["call", "cells", "geometric mean", "lowest", "cells under 1"],
        [_summary(call, cells[call]) for call in calls],
    )
    if wrong := [timing for timing in timings if timing.library == US and timing.wrong]:
        raise SystemExit(f"tokwright differs from the reference: {wrong}")


def cells_of(timings: Sequence[Timing], call: str) -> Cells:
    cells: Cells = defaultdict(dict)
    for timing in timings:
        cell = cells[timing.tokenizer, timing.corpus] if timing.call == call else {}
        known = cell.get(timing.library)
        if known is None or (timing.wrong, timing.rate) > (known.wrong, known.rate):
            cell[timing.library] = timing
    return cells


def ratio(cell: Mapping[str, Timing]) -> float | None:
    exact = [timing.rate for name, timing in cell.items() if name != US and not timing.wrong]
    return cell[US].rate / max(exact) if exact else None


def _print_call(call: str, cells: Cells) -> None:
    names = [name for name in LIBRARIES if any(name in cell for cell in cells.values())]
    header = [f"{name} {LIBRARIES[name].version}".strip() for name in names]
    rows = [
        [*place, *(_shown(cell.get(name)) for name in names), ratio(cell)]
        for place, cell in cells.items()
    ]
    print_table(_TITLES[call], ["tokenizer", "text", *header, "ratio"], rows)


def _shown(timing: Timing | None) -> str | None:
    if timing is None:
        return None
    return f"{figure(timing.rate)} ({timing.wrong})" if timing.wrong else figure(timing.rate)


def _summary(call: str, cells: Cells) -> list[object]:
    ratios = [value for value in map(ratio, cells.values()) if value is not None]
    if not ratios:
        return [call, 0, None, None, None]
    return [call, len(ratios), geometric_mean(ratios), min(ratios), sum(x < 1 for x in ratios)]


def _print_reading(cells: Cells, reading_rates: Mapping[str, float]) -> None:
    rows = []
    for corpus, reading in reading_rates.items():
        ours = geometric_mean(cell[US].rate for place, cell in cells.items() if place[1] == corpus)
        rows.append([corpus, reading, ours, f"{ours / reading:.1%}"])
    header = ["text", "adding up the bytes", "count, geometric mean", "share"]
    print_table("Against a pass that merely reads the text, MB/s", header, rows)
