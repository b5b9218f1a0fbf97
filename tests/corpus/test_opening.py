import codecs
import gzip
import random
import tracemalloc

import pytest

from tests.corpus.samples import COMPRESSORS, RECORDS, TEXTS, WRITERS, jsonl, parquet
from tokwright import Corpus, TokwrightError
from tokwright.corpus import options
from tokwright.corpus.options import BATCH_BYTES

MEBIBYTE = 1 << 20


@pytest.mark.parametrize("name", ["a.jsonl", "part-0000", "array.json", "a.csv"])
def test_a_byte_order_mark_is_not_text(read, name):
    assert read(name, codecs.BOM_UTF8 + WRITERS[name](RECORDS)) == TEXTS


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends_also_where_a_block_ends_inside_one(saved, end):
    first = "a" * (BATCH_BYTES - 1)
    (*batches,) = Corpus(saved("a.txt", end.join([first, "b", "", "c"]))).batches()
    assert [text for batch in batches for text in batch.texts.to_texts()] == [first, "b", "c"]
    assert [line for batch in batches for line in batch.positions] == [1, 2, 4]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "shift_jis", "euc_jp"])
def test_another_encoding_is_read_when_named_and_refused_when_not(read, encoding):
    content = "first line\n日本語\n".encode(encoding)
    assert read("a.txt", content, encoding=encoding) == ["first line", "日本語"]
    with pytest.raises(TokwrightError, match="--encoding"):
        read("a.txt", content)


def test_a_wrong_encoding_names_the_line(read):
    with pytest.raises(TokwrightError, match="line 2: this is not ascii"):
        read("a.txt", "a\né\n", encoding="ascii")
    with pytest.raises(TokwrightError, match="no text encoding 'base64'"):
        read("a.txt", "a", encoding="base64")


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_joined_streams_are_read_to_the_end_and_a_cut_one_is_refused(read, suffix):
    packed = COMPRESSORS[suffix](jsonl(RECORDS))
    assert read(f"a.jsonl{suffix}", packed * 2) == TEXTS * 2
    for cut in (len(packed) // 2, len(packed) - 1, len(packed) * 3 // 2):
        with pytest.raises(TokwrightError, match="cannot be read"):
            read(f"a.jsonl{suffix}", (packed * 2)[:cut])


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_bomb_is_refused_before_a_job_works_on_it(saved, suffix, monkeypatch):
    monkeypatch.setattr(options, "FREE_EXPANSION_BYTES", 32 * MEBIBYTE)
    bomb = COMPRESSORS[suffix](b"a\n" * MEBIBYTE) * 5000
    seen = []
    with pytest.raises(TokwrightError, match="decompression bomb"):
        seen.extend(map(len, Corpus(saved(f"a.txt{suffix}", bomb)).batches()))
    assert seen == []


def test_a_bomb_on_standard_input_is_refused(cli, monkeypatch):
    monkeypatch.setattr(options, "FREE_EXPANSION_BYTES", 4 * MEBIBYTE)
    bomb = COMPRESSORS[".zst"](b"a" * 64 * MEBIBYTE)
    run = cli("count", "openai-community/gpt2", "--corpus", "-", stdin=bomb)
    assert (run.status, run.out) == (2, "")
    assert "decompression bomb" in run.err


def test_a_parquet_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(options, "FREE_EXPANSION_BYTES", 4 * MEBIBYTE)
    with pytest.raises(TokwrightError, match="decompression bomb"):
        read("a.parquet", parquet([{"text": "a" * 20_000}] * 1000, compression="zstd"))


def test_a_small_file_may_be_as_repetitive_as_it_likes(read):
    assert read("a.txt.gz", gzip.compress(b"a" * 20 * MEBIBYTE)) == ["a" * 20 * MEBIBYTE]


@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "a.csv", "a.parquet", "a.txt", "a.md"])
def test_a_document_over_the_limit_is_refused(read, name, monkeypatch):
    monkeypatch.setattr(options, "MAX_DOCUMENT_BYTES", 2 * MEBIBYTE)
    text = random.Random(0).randbytes(2 * MEBIBYTE).hex()
    content = WRITERS[name]([{"text": text}]) if name in WRITERS else text
    with pytest.raises(TokwrightError, match=f"{name}.*longer than the limit"):
        read(name, content)


def test_memory_does_not_grow_with_the_file(saved):
    corpus = Corpus(saved("a.txt", b"some short words, and a few more\n" * 1_500_000))
    tracemalloc.start()
    documents = sum(map(len, corpus.batches()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert documents == 1_500_000
    assert peak < 16 * MEBIBYTE
