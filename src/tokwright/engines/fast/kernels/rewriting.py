"""The passes that stand for added tokens and normalizers.

Each reads a text and writes another, and returns its length. Most text needs no change, so a pass
finds the few places that might, a window at a time, and copies only once something has changed.
"""

from tokwright.engines.fast.intrinsics import (
    WINDOW,
    bytes_within,
    load_32_big,
    store_64,
    trailing_zeros,
    without_lowest,
)
from tokwright.engines.fast.jit import inlined, routine
from tokwright.engines.fast.kernels import layout
from tokwright.engines.fast.kernels.layout import (
    ALWAYS,
    ASKED,
    ASKING_PASS,
    CHANGES,
    GLUES,
    IF_ABSENT,
    NEVER,
    PADDING,
    SPACES,
    STICKS,
    STRIPS_LEFT,
    STRIPS_RIGHT,
    WEIGHT,
    WHITE_SPACE,
    Rewrites,
    Work,
)
from tokwright.engines.fast.kernels.pairs import NONE, look_up
from tokwright.engines.fast.kernels.utf8 import (
    MARKER_LEAD,
    MARKER_SIZE,
    after_white_space,
    before_white_space,
    copy,
    decode,
    lowest_bits,
    previous,
)
from tokwright.engines.fast.views import View

UNCHANGED, NO_ROOM = -1, -2
SEPARATOR = 0xFF
_SPACE = 0x20


@inlined
def _append(
    rewrites: Rewrites, target: View, to: int, source: View, begin: int, end: int, output: int
) -> int:
    """Copy a stretch of the source, and then an output."""
    offset, length = output >> 32, (output & 0xFFFFFFFF) >> 3
    if to + end - begin + length + PADDING > len(target):
        return NO_ROOM
    to = copy(target, to, source, begin, end)
    return copy(target, to, rewrites.pool, offset, offset + length)


@inlined
def _longest_key(rewrites: Rewrites, node: int, text: View, at: int) -> tuple[int, int]:
    output, end = 0, at
    while True:
        point, size = decode(text, at)
        node = look_up(rewrites.edges, node, point)
        if node == NONE:
            return output, end
        at += size
        if rewrites.outputs[node]:
            output, end = rewrites.outputs[node], at


@routine
def _replace(rewrites: Rewrites, row: int, text: View, size: int, target: View) -> int:
    """Replace the keys of a trie, leftmost and then longest."""
    passes, boxes = rewrites.passes, rewrites.boxes
    root = passes[row + layout.ROOT]
    first_box, last_box = passes[row + layout.FIRST_BOX], passes[row + layout.LAST_BOX]
    done = written = 0
    for window in range(0, size, WINDOW):
        candidates = 0
        for box in range(first_box, last_box, 3):
            firsts = bytes_within(text, window, boxes[box], boxes[box])
            candidates |= firsts & bytes_within(text, window + 1, boxes[box + 1], boxes[box + 2])
        while candidates:
            begin = window + trailing_zeros(candidates)
            candidates = without_lowest(candidates)
            if not done <= begin < size:
                continue
            output, end = _longest_key(rewrites, root, text, begin)
            if not output:
                continue
            if output & STRIPS_LEFT:
                begin = before_white_space(text, done, begin)
            written = _append(rewrites, target, written, text, done, begin, output)
            if written == NO_ROOM:
                return NO_ROOM
            done = after_white_space(text, end, size) if output & STRIPS_RIGHT else end
            candidates &= ~lowest_bits(done - window)
    return _append(rewrites, target, written, text, done, size, 0) if done else UNCHANGED


@inlined
def _cluster_end(rewrites: Rewrites, base: int, text: View, at: int, flags: int) -> tuple[int, int]:
    """Take in the characters that stick to one with these flags. Returns their end and weight."""
    weight, glued = flags & WEIGHT, flags & GLUES
    while text[at] < MARKER_LEAD:
        point, size = decode(text, at)
        flags = rewrites.maps[base + point]
        if not (flags & STICKS or glued):
            break
        glued = flags & GLUES | (glued if flags & STICKS else 0)
        weight += flags & WEIGHT
        at += size
    return at, weight


@inlined
def _remembered(rewrites: Rewrites, node: int, text: View, at: int, end: int) -> int:
    while at < end and node != NONE:
        point, size = decode(text, at)
        node = look_up(rewrites.edges, node, point)
        at += size
    return 0 if node == NONE else rewrites.outputs[node]


@routine
def _map(rewrites: Rewrites, work: Work, row: int, text: View, size: int, target: View) -> int:
    """Normalize a lone character by table, and a cluster as the reference once did.

    A cluster that is new goes into `work.asks`, and the result is then of no use.
    """
    passes = rewrites.passes
    root, base = passes[row + layout.ROOT], passes[row + layout.BASE]
    low, high = passes[row + layout.BUSY_LOW], passes[row + layout.BUSY_HIGH]
    controls = -passes[row + layout.BUSY_CONTROLS]
    done = written = examined = asked = 0
    for window in range(0, size, WINDOW):
        candidates = bytes_within(text, window, 0xC0, MARKER_LEAD - 1)
        candidates |= bytes_within(text, window, low, high)
        candidates |= controls & bytes_within(text, window, 0, _SPACE - 1)
        candidates |= controls & bytes_within(text, window, 0x7F, 0x7F)
        candidates &= lowest_bits(size - window)
        while candidates:
            begin = window + trailing_zeros(candidates)
            candidates = without_lowest(candidates)
            point, length = decode(text, begin)
            entry = rewrites.maps[base + point]
            if entry == 0 or begin < examined:
                continue
            end, weight = _cluster_end(rewrites, base, text, begin + length, entry)
            if entry & STICKS and begin > examined and text[previous(text, begin)] < MARKER_LEAD:
                begin = previous(text, begin)
            examined = end
            if weight < CHANGES:
                continue
            if end - begin == length:
                output = rewrites.outputs[entry >> 8]
            else:
                output = _remembered(rewrites, root, text, begin, end)
                if not output and asked + end - begin + PADDING < len(work.asks):
                    asked = copy(work.asks, asked, text, begin, end) + 1
                    work.asks[asked - 1] = SEPARATOR
                elif not output and not asked:
                    return NO_ROOM
            if output:
                written = _append(rewrites, target, written, text, done, begin, output)
                if written == NO_ROOM:
                    return NO_ROOM
                done = end
    work.state[ASKED], work.state[ASKING_PASS] = asked, row
    return _append(rewrites, target, written, text, done, size, 0) if done else UNCHANGED


@inlined
def _next_marker(text: View, at: int) -> int:
    while not bytes_within(text, at, MARKER_LEAD, 0xFF):
        at += WINDOW
    return at + trailing_zeros(bytes_within(text, at, MARKER_LEAD, 0xFF))


@inlined
def _copy_squeezed(target: View, to: int, text: View, at: int, end: int) -> int:
    """Copy all but the spaces that a space follows."""
    while at < end:
        spaces = bytes_within(text, at, _SPACE, _SPACE)
        doubled = spaces & bytes_within(text, at + 1, _SPACE, _SPACE)
        kept = min(trailing_zeros(doubled), end - at)
        to = copy(target, to, text, at, at + kept)
        at += kept
        while text[at] == _SPACE and text[at + 1] == _SPACE:
            at += 1
    return to


@routine
def _trim(rewrites: Rewrites, row: int, text: View, size: int, target: View) -> int:
    """Strip, squeeze and prefix each stretch between markers."""
    passes = rewrites.passes
    left, right = passes[row + layout.LEFT], passes[row + layout.RIGHT]
    rule, prefix = passes[row + layout.PREFIX_RULE], rewrites.outputs[passes[row + layout.PREFIX]]
    begin = written = 0
    first = True
    while begin < size:
        end = stop = _next_marker(text, begin)
        while left == SPACES and text[begin] == _SPACE:
            begin += 1
        while right == SPACES and end > begin and text[end - 1] == _SPACE:
            end -= 1
        if left == WHITE_SPACE:
            begin = after_white_space(text, begin, end)
        if right == WHITE_SPACE:
            end = before_white_space(text, begin, end)
        wanted = rule == ALWAYS or (text[begin] != _SPACE and (rule == IF_ABSENT or first))
        if rule != NEVER and wanted and begin < end:
            written = _append(rewrites, target, written, text, 0, 0, prefix)
        if written == NO_ROOM or written + stop - begin + PADDING > len(target):
            return NO_ROOM
        if passes[row + layout.SQUEEZE]:
            written = _copy_squeezed(target, written, text, begin, end)
        else:
            written = copy(target, written, text, begin, end)
        written = copy(target, written, text, stop, stop + MARKER_SIZE)
        first = load_32_big(text, stop) == 0xF5808080
        begin = stop + MARKER_SIZE
    return written


@routine
def rewrite(rewrites: Rewrites, work: Work, size: int) -> tuple[View, View, int]:
    """Run every pass over `work.text`. Returns the result's buffer, the other, and its length."""
    text, spare = work.text, work.spare
    work.state[ASKED] = 0
    for row in range(0, len(rewrites.passes), layout.PASS_COLUMNS):
        kind = rewrites.passes[row + layout.KIND]
        if kind == layout.REPLACE:
            written = _replace(rewrites, row, text, size, spare)
        elif kind == layout.MAP:
            written = _map(rewrites, work, row, text, size, spare)
        else:
            written = _trim(rewrites, row, text, size, spare)
        if written == NO_ROOM or work.state[ASKED]:
            return text, spare, NO_ROOM
        if written != UNCHANGED:
            text, spare, size = spare, text, written
    store_64(text, size, 0)
    return text, spare, size
