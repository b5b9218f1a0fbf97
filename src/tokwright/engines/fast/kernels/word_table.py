"""The hash table that holds each distinct word's ids, so that a word is worked out only once.

A word of up to 15 bytes is its own key. A longer one is known by a 120-bit digest under random
secrets, which two different words are far less likely to share than memory is to flip a bit.
"""

from tokwright.engines.fast.intrinsics import folded_product, load_64, prefetch, shift_down
from tokwright.engines.fast.jit import inlined, routine
from tokwright.engines.fast.kernels.cutting import SHORT
from tokwright.engines.fast.kernels.layout import (
    NOTE,
    POSITION,
    RESULT,
    SLOT,
    STORED,
    WORDS,
    Model,
    Work,
)
from tokwright.engines.fast.views import View

_MASKS = 4
"""Where, after the secrets, the two masks for each length of key start."""
_LONG = 0xFF << 55


def key_masks() -> list[int]:
    """For each length, the bits of a key's two words that hold text."""
    return [
        (1 << 8 * used) - 1 if used < 8 else -1
        for length in range(SHORT + 1)
        for used in (length, max(length - 8, 0))
    ]


@inlined
def _home(slots: View, first: int, second: int) -> int:
    mixed = folded_product(first ^ 0x2545F4914F6CDD1D, second ^ 0x1E3779B97F4A7C15)
    return mixed & len(slots) - SLOT


@inlined
def _digest(secrets: View, text: View, begin: int, end: int) -> tuple[int, int]:
    first = second = end - begin
    while True:
        at = min(begin, end - 16)
        low, high = load_64(text, at), load_64(text, at + 8)
        first = folded_product(low ^ secrets[0], high ^ secrets[1] ^ first)
        second = folded_product(high ^ secrets[2], low ^ secrets[3] ^ second)
        begin += 16
        if begin >= end:
            return first, shift_down(second, 9) | _LONG


@routine
def find(secrets: View, work: Work, text: View, count: int) -> int:
    """Put each piece's slot in `work.places`, and list the new words in `work.picked`.

    Returns how many are new. All keys are made first, so that the slots arrive in the meantime.
    """
    pieces, keys, places, picked, slots = (
        work.pieces,
        work.keys,
        work.places,
        work.picked,
        work.slots,
    )
    long = 0
    begin = pieces[0] & POSITION
    for index in range(count):
        end = pieces[index + 1] & POSITION
        length = end - begin & SHORT
        first = load_64(text, begin) & secrets[_MASKS + 2 * length]
        second = load_64(text, begin + 8) & secrets[_MASKS + 2 * length + 1] | length << 56
        keys[2 * index], keys[2 * index + 1] = first, second
        places[index] = place = _home(slots, first, second)
        prefetch(slots, place)
        picked[long] = index
        long += end - begin > SHORT
        begin = end
    for number in range(long):
        index = picked[number]
        first, second = _digest(
            secrets, text, pieces[index] & POSITION, pieces[index + 1] & POSITION
        )
        keys[2 * index], keys[2 * index + 1] = first, second
        places[index] = place = _home(slots, first, second)
        prefetch(slots, place)
    away = 0
    for index in range(count):
        place = places[index]
        picked[away] = index
        away += (slots[place] ^ keys[2 * index] | slots[place + 1] ^ keys[2 * index + 1]) != 0
    for number in range(away):
        prefetch(slots, places[picked[number]] + 2 * SLOT)
    new = 0
    for number in range(away):
        index = picked[number]
        place, first, second = places[index], keys[2 * index], keys[2 * index + 1]
        while slots[place + 1] and (slots[place] ^ first | slots[place + 1] ^ second):
            place = place + SLOT & len(slots) - 1
        places[index], picked[new] = place, index
        new += slots[place + 1] == 0
        slots[place], slots[place + 1] = first, second
    work.state[WORDS] += new
    return new


@routine
def start_afresh(model: Model, work: Work) -> None:
    """Forget every word but the vocabulary's own."""
    for place in range(len(work.slots)):
        work.slots[place] = 0
    for seed in range(len(model.seed_places)):
        for word in range(SLOT):
            work.slots[model.seed_places[seed] + word] = model.seed_slots[SLOT * seed + word]
    for at in range(len(model.seed_ids)):
        work.stored[at] = model.seed_ids[at]
    work.state[WORDS], work.state[STORED] = len(model.seed_places), len(model.seed_ids)


@inlined
def keep(work: Work, place: int, end: int, flags: int) -> None:
    """Give a slot the ids that were just put in `work.stored`, up to `end`.

    Unless it is `UNUSUAL`, its note is the first two, which saves a cache miss if they are all.
    """
    offset = work.state[STORED]
    work.slots[place + NOTE] = 0 if flags else load_64(work.stored, offset)
    work.slots[place + RESULT] = offset << 32 | end - offset | flags
    work.state[STORED] = end
