import io

import numpy as np
import pyarrow as pa
import pytest

from tests.corpus.samples import TEXTS, arrow, parquet
from tokwright import TokwrightError
from tokwright.corpus import options as limits
from tokwright.corpus.inputs.arrow_sizes import unpacked_size

WRITERS = pytest.mark.parametrize(("name", "write"), [("a.parquet", parquet), ("a.arrow", arrow)])


@WRITERS
@pytest.mark.parametrize(
    "kind",
    [pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int32(), pa.string())],
    ids=str,
)
def test_every_type_of_text_column(read, name, write, kind):
    assert read(name, write(pa.table({"Text": pa.array(TEXTS).cast(kind)}))) == TEXTS


@WRITERS
def test_one_long_value_in_a_million_rows_is_refused_before_it_is_copied(read, name, write):
    column = pa.DictionaryArray.from_arrays(np.zeros(1_000_000, np.int8), ["a" * 20_000_000])
    options = {"store_schema": False, "dictionary_pagesize_limit": 1 << 30}
    options |= {"write_statistics": False, "write_batch_size": 1 << 20}
    content = write(pa.table({"text": column}), **options if write is parquet else {})
    with pytest.raises(TokwrightError, match="decompression bomb"):
        read(name, content)


def packed_arrow(table, new_writer):
    sink = io.BytesIO()
    with new_writer(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
        out.write_table(table, max_chunksize=2)
    return sink.getvalue()


@pytest.mark.parametrize("new_writer", [pa.ipc.new_file, pa.ipc.new_stream])
@pytest.mark.parametrize("indexed", [False, True])
def test_arrow_compressed_inside_is_sized_before_it_is_unpacked(
    read, cli, monkeypatch, new_writer, indexed
):
    texts = [letter * 1_000_000 for letter in "abcde"]
    column = pa.array(texts).dictionary_encode() if indexed else texts
    content = packed_arrow(pa.table({"text": column}), new_writer)
    assert 0 < unpacked_size(io.BytesIO(content), new_writer is pa.ipc.new_file) - 5e6 < 200
    assert read("a.arrow", content) == texts
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 4_000_000)
    piped = ["--corpus", "-", "--input-format", "arrow"]
    assert "decompression bomb" in cli("count", "openai-community/gpt2", *piped, stdin=content).err


def test_row_groups_with_and_without_repeats(read):
    texts = ["same"] * 300 + [str(number) for number in range(300)] + ["x", "y"] * 300
    assert read("a.parquet", parquet(pa.table({"text": texts}), row_group_size=300)) == texts


@WRITERS
def test_columns_that_are_not_text(read, name, write):
    with pytest.raises(TokwrightError, match="holds int64, not text"):
        read(name, write([{"text": 1}]))
    with pytest.raises(TokwrightError, match="row 2: byte 0xC3 is not UTF-8"):
        read(name, write([{"text": b"a"}, {"text": b"\xc3"}, {"text": b"\xa9"}]))
