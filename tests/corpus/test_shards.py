import codecs
import gzip
import operator
import pickle
import random
from functools import partial

import pytest

from tests.corpus.samples import jsonl, parquet
from tokwright import Corpus
from tokwright.corpus.shards import shards

RECORDS = [{"text": f"é{number} " * (number % 40)} for number in range(200)]


def located(batches):
    return [pair for one in batches for pair in zip(one.ids, one.texts.to_texts(), strict=True)]


def sharded(corpus, size):
    """The number of shards, and their documents as another process would read them."""
    cut = list(shards(corpus, corpus.options, size, partial(map, operator.call)))
    parts = [part for shard in pickle.loads(pickle.dumps(cut)) for part in shard]
    return len(cut), located(pending() for part in parts for pending in part.read())


@pytest.mark.parametrize("size", [1, 2, 3, 7, 50])
def test_byte_ranges_keep_every_line_and_its_number(saved, size):
    rng = random.Random(size)
    pieces = ["a", "é", "word " * 4, "\n", "\n", "\r\n", "\r", "\ufeff"]
    for _ in range(10):
        corpus = Corpus(saved("a.txt", "".join(rng.choices(pieces, k=60))))
        assert sharded(corpus, size)[1] == located(corpus.batches())


@pytest.mark.parametrize(
    ("name", "content", "is_divided"),
    [
        ("a.jsonl", codecs.BOM_UTF8 + jsonl(RECORDS), True),
        ("a.json", jsonl(RECORDS), True),
        ("a.parquet", parquet(RECORDS, row_group_size=7), True),
        ("a.json", jsonl([RECORDS], indent=1), False),
        ("a.jsonl", gzip.compress(jsonl(RECORDS), 0), False),
    ],
    ids=range(5),
)
def test_large_files_are_divided_where_their_format_allows(saved, name, content, is_divided):
    count, documents = sharded(Corpus(saved(name, content)), 2000)
    assert documents == [(f"{name}:{row}", one["text"]) for row, one in enumerate(RECORDS, 1)]
    assert count > 5 if is_divided else count == 1


def test_small_files_share_a_shard(saved, tmp_path):
    for number in range(20):
        saved(f"{number:02}.md", "x" * 10)
    assert sharded(Corpus(tmp_path), 100) == (2, [(f"{n:02}.md:1", "x" * 10) for n in range(20)])


def test_texts_in_memory_travel_with_their_shard():
    assert sharded(Corpus.from_texts(iter("ab")), 100) == (1, [("texts:1", "a"), ("texts:2", "b")])
