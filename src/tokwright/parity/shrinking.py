"""Cutting texts down to the shortest part that still has some property."""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

_SHORT = 12
"""Up to this length, every substring is tried."""
_LONG = 20_000
"""From this length, a text is only ever halved, so that the work stays linear in its size."""
_FINENESS = (6, 48)
"""Into how many parts a text is cut: coarsely at first, and finely once that is stuck."""


def _shorter(text: str, parts: int) -> list[str]:
    size = len(text)
    if size >= _LONG:
        return [text[start : start + size // 2 + 1] for start in (0, size // 4, size // 2 + 1)]
    if size <= _SHORT:
        cuts: Sequence[int] = range(size + 1)
        found = [text[start:stop] for start, stop in combinations(cuts, 2)]
    else:
        cuts = sorted({size * part // parts for part in range(parts + 1)})
        found = [part for cut in cuts for part in (text[:cut], text[cut:])]
    found += [text[:start] + text[stop:] for start, stop in pairwise(cuts)]
    return [part for part in found if 0 < len(part) < size]


def shrink(texts: Sequence[str], holds: Callable[[list[str]], Sequence[bool]]) -> list[str]:
    """For each text, a short one made by deleting characters for which `holds` is still true.

    All texts shrink in step, so that an engine that is slow to start is called once a round.
    """
    shrunk = list(texts)
    fineness = dict.fromkeys(range(len(texts)), 0)
    while fineness:
        tries = {index: _shorter(shrunk[index], _FINENESS[at]) for index, at in fineness.items()}
        distinct = list(dict.fromkeys(text for some in tries.values() for text in some))
        held = dict(zip(distinct, holds(distinct), strict=True)) if distinct else {}
        for index, some in tries.items():
            best = min(filter(held.__getitem__, some), key=len, default=None)
            if best is not None:
                shrunk[index], fineness[index] = best, 0
            elif _SHORT < len(shrunk[index]) < _LONG and fineness[index] + 1 < len(_FINENESS):
                fineness[index] += 1
            else:
                del fineness[index]
    return shrunk
