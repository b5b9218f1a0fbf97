"""The one kernel that Python calls to encode: rewrite, cut, look up, solve and emit.

It takes a few documents at a time, so that each step finds the last one's output in the cache.
It allocates nothing. When it lacks something it says what, and the caller provides it and calls
again; the documents in hand are then done over.
"""

import numpy as np
from numba import types
from numpy.typing import NDArray

from tokwright.engines.fast.intrinsics import store_64
from tokwright.engines.fast.jit import inlined, kernel_for, routine
from tokwright.engines.fast.kernels import layout
from tokwright.engines.fast.kernels.bpe import LONG_WORD
from tokwright.engines.fast.kernels.cutting import refine
from tokwright.engines.fast.kernels.emitting import emit, emit_paths
from tokwright.engines.fast.kernels.layout import (
    BLOCK,
    DOCUMENT,
    DONE,
    NOTE,
    PADDING,
    POSITION,
    SLOT,
    STORED,
    TALLIED,
    WORDS,
    WRITTEN,
    Job,
    Work,
)
from tokwright.engines.fast.kernels.rewriting import NO_ROOM, rewrite
from tokwright.engines.fast.kernels.scanning import mark_cuts, scan
from tokwright.engines.fast.kernels.solving import solve
from tokwright.engines.fast.kernels.unigram import RUNNING
from tokwright.engines.fast.kernels.utf8 import END_OF_DOCUMENT, MARKER_SIZE, copy
from tokwright.engines.fast.kernels.word_table import find, start_afresh
from tokwright.engines.fast.views import View, unpacker, view_of

CHUNK = 1 << 15
"""Documents are taken together up to this many bytes."""

_unpack, _unpack_scanner = unpacker(Job), unpacker(layout.Scanner)


@inlined
def _copy_exactly(target: View, to: int, data: View, begin: int, end: int) -> int:
    """The caller's data has no padding."""
    blocks = end if end + 32 <= len(data) else end - (end - begin & 31)
    to = copy(target, to, data, begin, blocks)
    for at in range(blocks, end):
        target[to + at - blocks] = data[at]
    return to + end - blocks


@routine
def _frame(work: Work, data: View, offsets: View, as_words: bool) -> tuple[int, int]:
    """Copy the next documents, each followed by its marker or, if they are words, by a cut.

    Returns their size, and the first document that is left.
    """
    first = document = work.state[DOCUMENT]
    size = work.pieces[0] = 0
    while document < len(offsets) - 1 and (document - first < BLOCK or not as_words):
        begin, end = offsets[document], offsets[document + 1]
        if document > first and size + end - begin > CHUNK:
            break
        if size + end - begin + PADDING > len(work.text):
            return NO_ROOM, first
        size = _copy_exactly(work.text, size, data, begin, end)
        document += 1
        if as_words:
            work.pieces[document - first] = size
        else:
            store_64(work.text, size, END_OF_DOCUMENT)
            size += MARKER_SIZE
    return size, document


@routine
def _handle(job: Job, text: View, count: int, wanted: int) -> int:
    """See to `count` pieces, whose cuts are in `work.pieces`."""
    model, work = job.model, job.work
    end = work.pieces[count] & POSITION
    size = end - (work.pieces[0] & POSITION)
    if model.kind == layout.TALLY and end <= work.state[TALLIED]:
        return DONE
    work.state[layout.NEEDED] = size
    if LONG_WORD + size + PADDING > len(work.symbols):
        return layout.NEEDS_SYMBOLS
    crowded = (work.state[WORDS] + count) * SLOT * 5 > len(work.slots) * 3
    if crowded or work.state[STORED] + 2 * size + PADDING > len(work.stored):
        if model.kind == layout.TALLY:
            return layout.TABLE_FULL
        start_afresh(model, work)
    if wanted == layout.ENCODE and work.state[WRITTEN] + size + PADDING > len(work.ids):
        return layout.NEEDS_IDS
    solve(model, work, text, find(model.secrets, work, text, count))
    if wanted == layout.LOCATE:
        for index in range(count):
            work.ends[work.state[DOCUMENT] + index] = work.places[index]
        work.state[DOCUMENT] += count
    elif model.kind == layout.TALLY:
        for index in range(count):
            work.slots[work.places[index] + NOTE] += 1
        work.state[TALLIED] = end
    elif model.kind == layout.UNIGRAM:
        emit_paths(model, work, text, count, wanted == layout.ENCODE)
    else:
        emit(model, work, text, count, wanted == layout.ENCODE)
    return DONE


@inlined
def _next_chunk(job: Job, data: View, offsets: View, wanted: int) -> int:
    work, cuts = job.work, job.work.cuts
    size, last = _frame(work, data, offsets, wanted == layout.LOCATE)
    if size == NO_ROOM:
        return layout.NEEDS_TEXT
    if wanted == layout.LOCATE:
        return _handle(job, work.text, last - work.state[DOCUMENT], wanted)
    text, spare, size = rewrite(job.rewrites, work, size)
    if size == NO_ROOM:
        return layout.NEEDS_CLUSTERS if work.state[layout.ASKED] else layout.NEEDS_TEXT
    for at in range(0, len(job.early_scanners), layout.SCANNER_WORDS):
        size = mark_cuts(_unpack_scanner(job.early_scanners, at), work, text, size, spare)
        text, spare = spare, text
        if size < 0:
            return layout.NEEDS_TEXT
    work.paths[RUNNING], work.state[layout.UNKNOWN_END] = 0.0, -1
    progress = (0, 0, 0, 0)
    while progress[0] < size:
        progress = scan(job.scanner, work, text, size, progress)
        index, sure = 0, progress[3]
        while index < sure:
            index, count = refine(job.model, text, cuts, index, sure, work.pieces)
            status = _handle(job, text, count, wanted)
            if status != DONE:
                return status
    work.state[DOCUMENT], work.state[TALLIED] = last, 0
    return DONE


def _readable(dtype: types.Type) -> types.Array:
    return types.Array(dtype, 1, "C", readonly=True)


@kernel_for(
    types.int64[::1], _readable(types.uint8), _readable(types.int64), types.int64, types.boolean
)
def run(
    packed: NDArray[np.int64],
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    wanted: int,
    resume: bool,
) -> int:
    """Work through a batch of texts with a packed `Job`. Returns `DONE`, or what is lacking."""
    job = _unpack(packed, 0)
    state = job.work.state
    if not resume:
        state[DOCUMENT] = state[WRITTEN] = state[TALLIED] = 0
    if len(offsets) > len(job.work.ends):
        return layout.NEEDS_ENDS
    while state[DOCUMENT] < len(offsets) - 1:
        document, written = state[DOCUMENT], state[WRITTEN]
        status = _next_chunk(job, view_of(data), view_of(offsets), wanted)
        if status != DONE:
            state[DOCUMENT], state[WRITTEN] = document, written
            return status
    return DONE
