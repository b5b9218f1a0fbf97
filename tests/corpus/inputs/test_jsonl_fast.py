"""The kernel against Python's own JSON parser."""

import json
import random

import pytest

from tests import real
from tests.corpus.mutations import SCALE, damaged
from tests.corpus.samples import TEXTS, jsonl
from tokwright import Corpus
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.inputs import jsonl_fast
from tokwright.corpus.options import ReadOptions

FILE = CorpusFile("a.jsonl", "", "a.jsonl")
SCALARS = [*TEXTS, "", "\0\b\f/", None, True, False, 0, -12, 2**70, 0.25, -1.5e-30, 1e22]


def parsed(block):
    lines = range(1, block.count(b"\n") + 1)
    batch = jsonl_fast.parse(block, lines, FILE, ReadOptions(fields=("méta",)))
    if batch is None:
        return None
    columns = [
        batch.columns[name].to_pylist() if name in batch.columns else [None] * len(batch)
        for name in ("id", "méta")
    ]
    return list(zip(batch.positions, batch.texts.to_texts(), *columns, strict=True))


def expected(block):
    lines = enumerate(block.decode().split("\n"), 1)
    records = [(number, json.loads(line)) for number, line in lines if line.strip(" \t")]
    return [(number, one["text"], one.get("id"), one.get("méta")) for number, one in records]


def value(rng, depth=0):
    kind = rng.randrange(5) if depth < 3 else 2
    if kind > 1:
        return rng.choice(SCALARS)
    items = [value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return items if kind else dict(zip(["text", "id"], items, strict=False))


def sound_block(rng):
    lines = []
    for _ in range(rng.randint(2, 3)):
        keys = ["text", *rng.sample(["id", "méta", "texts", "tex", ""], rng.randrange(4))]
        record = {key: value(rng) for key in rng.sample(keys, len(keys))}
        record["text"] = rng.choice(TEXTS)[: rng.randrange(30)]
        separators = rng.choice([(",", ":"), (", ", ": "), (" ,\t", " : ")])
        lines += [jsonl([record], ensure_ascii=rng.random() < 0.5, separators=separators)]
        lines += rng.choice([[], [], [b"\n"], [b" \n "]])
    return b"".join(lines).rstrip(b" ")


def test_sound_records_are_accepted():
    rng = random.Random(0)
    for _ in range(1000 * SCALE):
        block = sound_block(rng)
        assert parsed(block) == expected(block), block


def test_damaged_records_are_refused_or_read_as_python_reads_them():
    rng, accepted, cases = random.Random(1), 0, 10_000 * SCALE
    for _ in range(cases):
        block = damaged(sound_block(rng), rng) + b"\n"
        if (found := parsed(block)) is not None:
            accepted += 1
            assert found == expected(block), block
    assert 0.1 < accepted / cases < 0.9


@pytest.mark.parametrize("escaped", [False, True])
def test_every_code_point(escaped):
    text = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
    assert parsed(jsonl([{"text": text}], ensure_ascii=escaped)) == [(1, text, None, None)]


def test_the_last_of_two_equal_keys_wins():
    block = b'{"text": "long one", "id": 1, "t\\u0065xt": "b", "id": 2}\n'
    assert parsed(block) == [(1, "b", 2, None)]


def test_a_large_file_goes_through_the_kernel(data):
    batches = list(Corpus(real.corpus_path("udhr")).batches(["lang"]))
    assert isinstance(batches[0].columns["lang"], jsonl_fast.JsonColumn)
    texts = [text for batch in batches for text in batch.texts.to_texts()]
    assert texts == real.corpus_texts("udhr")
    assert batches[0].columns["lang"][3:5].to_pylist() == batches[0].fields["lang"][3:5]
