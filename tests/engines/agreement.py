"""Comparing the kernels with the reference, with nothing between that could fall back on it."""

import numpy as np

from tokwright.batch import Ragged, TextBatch
from tokwright.engines.engine import Specials
from tokwright.engines.fast.decoder import FastDecoder
from tokwright.engines.fast.encoder import FastEncoder
from tokwright.engines.reference import reference_engine


def assert_same_ids(spec, texts, *, parse=False, encoder=None, reference=None):
    """A failure shows the first text that differs, cut down to what it takes."""
    encoder = encoder or FastEncoder(spec if parse else spec.plain)
    reference = reference or reference_engine(spec)

    def both(texts):
        batch = TextBatch.from_texts(texts)
        return encoder.encode(batch), reference.encode(batch, Specials(parse=parse))

    def differs(text):
        return not np.array_equal(*(rows.ids for rows in both([text])))

    actual, expected = both(texts)
    if np.array_equal(actual.ids, expected.ids) and np.array_equal(
        actual.offsets, expected.offsets
    ):
        assert encoder.count(TextBatch.from_texts(texts)).tolist() == expected.lengths.tolist()
        return
    rows = zip(texts, actual, expected, strict=True)
    text = shrunk(next(text for text, *ids in rows if not np.array_equal(*ids)), differs)
    fast, right = (rows.ids[:40].tolist() for rows in both([text]))
    raise AssertionError(f"{text[:200]!a} gives {fast}, and on the reference {right}")


def assert_same_text(spec, rows, reference=None):
    reference = reference or reference_engine(spec)
    ragged = Ragged.from_lists(rows)
    for row, text in zip(ragged, FastDecoder(spec, reference).decode(ragged), strict=True):
        assert text == reference.decode(row), row.tolist()


def shrunk(text, fails, tries=600):
    step = len(text) // 2
    while step and tries > 0:
        for at in reversed(range(0, len(text), step)):
            tries -= 1
            if tries > 0 and fails(shorter := text[:at] + text[at + step :]):
                text = shorter
        step //= 2
    return text
