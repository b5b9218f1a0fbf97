"""From the table slots of a run of pieces to ids, or to their number."""

import numpy as np

from tokwright.engines.fast.intrinsics import copy_32_bytes, prefetch, store_64
from tokwright.engines.fast.jit import inlined, routine
from tokwright.engines.fast.kernels.layout import (
    DOCUMENT,
    NOTE,
    POSITION,
    RESULT,
    SOFT,
    STORED,
    UNKNOWN_END,
    UNUSUAL,
    WRITTEN,
    Model,
    Work,
)
from tokwright.engines.fast.kernels.unigram import RUNNING, add_score, best_path
from tokwright.engines.fast.kernels.utf8 import MARKER_LEAD, after_white_space
from tokwright.engines.fast.views import View

_IDS_PER_COPY = 8
_NOTED_IDS = 2


@inlined
def _copy_ids(work: Work, written: int, start: int, end: int, wants_ids: bool) -> int:
    if wants_ids:
        for at in range(start, end, _IDS_PER_COPY):
            copy_32_bytes(work.ids, written + at - start, work.stored, at)
    return written + end - start


@inlined
def _end_document(work: Work, written: int) -> None:
    work.ends[work.state[DOCUMENT]] = written
    work.state[DOCUMENT] += 1
    work.state[UNKNOWN_END] = -1


@inlined
def _after_fused(model: Model, work: Work, index: int, start: int, end: int) -> int:
    """Where a piece's ids start, once an unknown is fused with one across a soft cut."""
    if not model.fuses_unknowns or start == end:
        return start
    fused = work.pieces[index] == work.state[UNKNOWN_END] and work.stored[start] == model.unknown
    if work.stored[end - 1] == model.unknown:
        work.state[UNKNOWN_END] = work.pieces[index + 1] | SOFT
    return start + fused


@routine
def _emit_unusual(
    model: Model, work: Work, text: View, index: int, written: int, wants_ids: bool
) -> int:
    """An `UNUSUAL` slot's note is one more than the id that `ignore_merges` gives it if uncut."""
    result, whole_id = (
        work.slots[work.places[index] + RESULT],
        work.slots[work.places[index] + NOTE],
    )
    start = result >> 32
    end = start + (result & POSITION)
    if result & UNUSUAL and text[work.pieces[index] & POSITION] >= MARKER_LEAD:
        _end_document(work, written)
    elif result & UNUSUAL and whole_id and not (work.pieces[index] | work.pieces[index + 1]) & SOFT:
        start = work.state[STORED]
        work.stored[start], end = whole_id - 1, start + 1
    elif result & UNUSUAL:
        start = _after_fused(model, work, index, start, end)
    return _copy_ids(work, written, start, end, wants_ids)


@routine
def emit(model: Model, work: Work, text: View, count: int, wants_ids: bool) -> None:
    slots, places, written = work.slots, work.places, work.state[WRITTEN]
    if wants_ids:
        results = work.keys
        for index in range(count):
            result = slots[places[index] + RESULT]
            result = result & 0xFFFFFFFF if result & 0xFFFFFFFF <= _NOTED_IDS else result
            results[2 * index], results[2 * index + 1] = result, slots[places[index] + NOTE]
            prefetch(work.stored, result >> 32)
        for index in range(count):
            start, length = results[2 * index] >> 32, results[2 * index] & 0xFFFFFFFF
            if length > _IDS_PER_COPY:
                written = _emit_unusual(model, work, text, index, written, wants_ids)
            else:
                copy_32_bytes(work.ids, written, work.stored, start)
                store_64(work.ids, written, results[2 * index + 1])
                written += length
    else:
        for index in range(count):
            result = slots[places[index] + RESULT]
            if result & UNUSUAL:
                written = _emit_unusual(model, work, text, index, written, wants_ids)
            else:
                written += result & 0xFFFFFFFF
    work.state[WRITTEN] = written


@routine
def emit_paths(model: Model, work: Work, text: View, count: int, wants_ids: bool) -> None:
    """Unigram: follow the running score, and redo each word that it might have changed."""
    pieces, running, written = work.pieces, work.paths[RUNNING], work.state[WRITTEN]
    for index in range(count):
        place, begin = work.places[index], pieces[index] & POSITION
        result = work.slots[place + RESULT]
        start = result >> 32
        end = start + (result & POSITION)
        if abs(running) < np.int64(work.slots[place + NOTE]).view(np.float64):
            if pieces[index + 1] & SOFT:
                for at in range(start, end):
                    running = add_score(model, running, model.scores[work.stored[at]])
        elif text[begin] >= MARKER_LEAD:
            running = 0.0
            if result & UNUSUAL:
                _end_document(work, written)
        else:
            stop = pieces[index + 1] & POSITION
            begin = after_white_space(text, begin, stop) if model.drops_white_space else begin
            end, running = best_path(model, work, text, begin, stop, running)
            start = _after_fused(model, work, index, work.state[STORED], end)
        running = running if pieces[index + 1] & SOFT else 0.0
        written = _copy_ids(work, written, start, end, wants_ids)
    work.paths[RUNNING], work.state[WRITTEN] = running, written
