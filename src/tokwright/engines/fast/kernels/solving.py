"""Giving each new word of the table its ids."""

from tokwright.engines.fast.intrinsics import copy_32_bytes
from tokwright.engines.fast.jit import routine
from tokwright.engines.fast.kernels.bpe import LANE_BYTES, merge_lanes, merge_long, start_lane
from tokwright.engines.fast.kernels.layout import (
    BPE,
    LANES,
    NOTE,
    PLACE,
    POSITION,
    RESULT,
    STORED,
    TALLY,
    UNIGRAM,
    UNUSUAL,
    WORDPIECE,
    Model,
    Work,
)
from tokwright.engines.fast.kernels.trie import spell
from tokwright.engines.fast.kernels.unigram import store_paths
from tokwright.engines.fast.kernels.utf8 import (
    FIRST_MARKER,
    FIRST_WITH_ID,
    MARKER_LEAD,
    after_white_space,
    decode,
)
from tokwright.engines.fast.kernels.word_table import keep
from tokwright.engines.fast.kernels.wordpiece import match_lanes
from tokwright.engines.fast.views import View


@routine
def solve(model: Model, work: Work, text: View, new: int) -> None:
    lanes = 0
    for number in range(new):
        index = work.picked[number]
        begin, end = work.pieces[index] & POSITION, work.pieces[index + 1] & POSITION
        place, to = work.places[index], work.state[STORED]
        work.lanes[PLACE + lanes] = place
        if model.drops_white_space:
            begin = after_white_space(text, begin, end)
        if begin < end and text[begin] >= MARKER_LEAD:
            marker = decode(text, begin)[0] - FIRST_MARKER
            work.stored[to] = model.marker_ids[marker]
            keep(work, place, to + (marker >= FIRST_WITH_ID), 0 if marker else UNUSUAL)
            work.slots[place + NOTE] *= model.kind != UNIGRAM  # There, the note is a limit.
        elif model.kind == BPE and end - begin <= LANE_BYTES:
            start_lane(model, work, lanes, text, begin, end)
            lanes += 1
        elif model.kind == BPE:
            merge_long(model, work, text, begin, end, place)
        elif model.kind != TALLY:
            spell(work, lanes, text, begin, end)
            lanes += 1
        else:
            for offset in range(0, end - begin, 32):
                copy_32_bytes(work.stored, to + (offset >> 2), text, begin + offset)
            work.slots[place + RESULT] = to << 32 | end - begin
            work.state[STORED] = to + (end - begin + 3 >> 2)
        if lanes == LANES or (lanes and number == new - 1):
            if model.kind == BPE:
                merge_lanes(model, work, lanes)
            elif model.kind == WORDPIECE:
                match_lanes(model, work, lanes)
            else:
                store_paths(model, work, text, lanes)
            lanes = 0
