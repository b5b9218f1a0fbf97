"""Reading off another program's stream what it does not record: its BOS, EOS and boundaries."""

from collections import Counter

import numpy as np

from tokwright.batch import Offsets
from tokwright.spec import Spec
from tokwright.streams.framing import Frame, own_tokens
from tokwright.streams.table import Rows
from tokwright.streams.token_files import Run

_SAMPLE = 256
_BLOCK = 1 << 22


def _markers(spec: Spec) -> set[int]:
    """The ids that may mark a document's edge."""
    own = own_tokens(spec)
    specials = {
        token.id for token in spec.added_tokens if token.special and token.id != spec.unk_id
    }
    return specials.union(own.before, own.after)


def frame_of_documents(spec: Spec, runs: list[Run], rows: Rows) -> Frame:
    """The special tokens that begin and end over a quarter of a sample of documents."""
    rows = rows[rows["tokens"] > 1]
    sample, markers = rows[:: len(rows) // _SAMPLE + 1], _markers(spec)

    def usual(places: Offsets) -> int | None:
        pairs = zip(sample["run"].tolist(), places.tolist(), strict=True)
        seen = Counter(id_ for run, at in pairs for id_ in runs[run].read(at, at + 1).tolist())
        common = (id_ for id_, count in seen.most_common() if 4 * count > len(sample))
        return next((id_ for id_ in common if id_ in markers), None)

    return Frame(usual(sample["start"]), usual(sample["start"] + sample["tokens"] - 1))


def frame_of_run(spec: Spec, run: Run) -> Frame:
    """The special tokens that separate documents in files that have no index."""
    markers, head = _markers(spec), run.read(0, _BLOCK)
    if not len(head):
        return Frame()
    bos = int(head[0]) if head[0] in markers else None
    # The last id would serve, were it not that the files may be cut short.
    eos = own_tokens(spec).eos
    closers = [*run.read(run.tokens - 1, run.tokens).tolist(), *([eos] if eos in head else [])]
    return Frame(bos, next((id_ for id_ in closers if id_ in markers and id_ != bos), None))


def document_ends(run: Run, frame: Frame) -> Offsets:
    """Documents end after each EOS or, without one, before each BOS."""
    trailing = frame.eos is not None
    ends = [np.array([run.tokens])]
    for file, first in zip(run.files, run.starts.tolist(), strict=False):
        for start in range(0, file.present, _BLOCK):
            marks = file.read(start, start + _BLOCK) == (frame.eos if trailing else frame.bos)
            ends.append(np.flatnonzero(marks) + (first + start + trailing))
    distinct = np.unique(np.concatenate(ends))
    return distinct[distinct > 0]
