"""Reading a written stream back in a seeded random order."""

from collections.abc import Iterator

import numpy as np

from tokwright.batch import Ragged, offsets_from
from tokwright.streams.assignment import Labels
from tokwright.streams.encoded import Documents
from tokwright.streams.keys import seeded
from tokwright.streams.layouts import LAYOUTS
from tokwright.streams.manifest import RECORDS
from tokwright.streams.table import Rows, read_table, steps
from tokwright.streams.token_files import Run, listed_runs
from tokwright.streams.writer import StreamWriter


def shuffled(written: StreamWriter, seed: int) -> Iterator[Documents]:
    options = written.options
    header = LAYOUTS[options.format].header_size
    runs = listed_runs(written.folder, written.checkpoint(), options.dtype, header)
    labels = [(str(run.source), str(run.split)) for run in runs]
    numbers = {label: number for number, label in enumerate(labels)}
    table = read_table(written.folder / RECORDS, numbers.__getitem__)
    order = np.argsort(seeded(np.arange(len(table.rows), dtype=np.uint64), seed))
    for step in steps(table.rows["tokens"][order]):
        rows, records = table.rows[order[step]], table.records(order[step].tolist())
        yield Documents(
            [str(record.id) for record in records],
            Labels.of(labels.__getitem__, rows["run"]),
            [record.text_sha256 for record in records],
            [record.token_sha256 for record in records],
            rows["id_key"],
            _gather(runs, rows),
        )


def _gather(runs: list[Run], rows: Rows) -> Ragged:
    """Documents from all over the stream, with each file opened once."""
    offsets = offsets_from(rows["tokens"])
    ids = np.empty(offsets[-1], runs[0].files[0].dtype)
    for number in np.unique(rows["run"]).tolist():
        run, members = runs[number], np.flatnonzero(rows["run"] == number)
        shards = run.shards(rows["start"][members])
        for shard in np.unique(shards).tolist():
            file, chosen = run.files[shard], members[shards == shard]
            places = file.header + (rows["start"][chosen] - run.starts[shard]) * ids.itemsize
            spans = zip(offsets[chosen].tolist(), offsets[chosen + 1].tolist(), strict=True)
            with file.path.open("rb", buffering=512) as stream:
                for place, (start, stop) in zip(places.tolist(), spans, strict=True):
                    stream.seek(place)
                    stream.readinto(ids[start:stop].data)
    return Ragged(ids.astype(np.uint32, copy=False), offsets)
