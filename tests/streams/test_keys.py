import hashlib
import itertools
import random

import numpy as np

from tokwright import Ragged
from tokwright.batch import TextBatch
from tokwright.streams import keys, sha256_kernel


def test_the_kernel_gives_hashlibs_digests_for_every_length_around_a_block():
    draw = random.Random(0)
    for lengths in ([], [0], draw.sample(range(300), 300), [5000, 1, 55, 56, 63, 64]):
        items = [draw.randbytes(length) for length in lengths]
        batch = TextBatch.from_bytes(items)
        found = sha256_kernel.hash_words(batch.data, batch.offsets).astype(">u4").tobytes()
        assert found == b"".join(hashlib.sha256(item).digest() for item in items)


def test_many_short_rows_are_hashed_as_little_endian_words():
    rows = [list(range(number, number + number % 20)) for number in range(5000)]
    expected = [hashlib.sha256(np.array(row, "<u4").tobytes()).hexdigest() for row in rows]
    assert keys.in_hex(keys.token_digests(Ragged.from_lists(rows))) == expected


def test_names_that_differ_only_in_order_or_padding_have_other_keys():
    parts = ["", "\0", "a", "\0" * 8, "abcdefgh", "hgfedcba", "é"]
    names = sorted(set(map("".join, itertools.product(parts, repeat=3))))
    found = keys.name_keys(names).tolist()
    assert len(set(found)) == len(names)
    assert found == [keys.name_keys([name])[0] for name in names]
