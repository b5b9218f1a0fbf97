"""Seeded damage. TOKWRIGHT_FUZZ multiplies the number of cases, for a longer run."""

import os

SCALE = int(os.environ.get("TOKWRIGHT_FUZZ", "1"))

_FRAGMENTS = [
    *(bytes([byte]) for byte in b'"\\{}[],:;\t\n -+.0eEu\0\x1f\x7f\x80\xbf\xc0\xc2\xe0\xf5\xff'),
    *rb"\ud83d \ude00 \u00 \u0000 true nul 1e999 01 NaN".split(),
    *b"\xed\xa0\x80 \xe0\x9f\xbf \xf0\x8f\xbf\xbf \xf4\x90\x80\x80 \xf4\x8f\xbf\xbf".split(),
]


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) + 1)
        new = rng.choice([b"", rng.randbytes(1), rng.choice(_FRAGMENTS), data[at - 9 : at]])
        data = data[:at] + new + data[at + rng.choice([0, 1, len(new)]) :]
    return data
