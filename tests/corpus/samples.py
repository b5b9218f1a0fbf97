"""The same documents in every input format, written without the code under test."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq

from tokwright import Corpus

TEXTS = [
    'Hello, world; it\'s "quoted"',
    "Grüße aus Köln",
    "two\nlines\r\nand a\ttab",
    "  padded  ",
    "2024-01-01",
    "日本語 😀 \u2028 \x85 \\n",
]
RECORDS = [
    {"id": f"d{index}", "text": text, "lang": "xx" if index % 2 else "yy"}
    for index, text in enumerate(TEXTS)
]


def jsonl(records, **options):
    options = {"ensure_ascii": False} | options
    return "".join(json.dumps(record, **options) + "\n" for record in records).encode()


def delimited(records, separator=","):
    stream = io.StringIO()
    writer = csv.DictWriter(stream, list(records[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(records)
    return stream.getvalue().encode()


def parquet(records, **options):
    stream = io.BytesIO()
    table = records if isinstance(records, pa.Table) else pa.Table.from_pylist(records)
    pq.write_table(table, stream, **options)
    return stream.getvalue()


def arrow(records, new=pa.ipc.new_file):
    stream = io.BytesIO()
    table = records if isinstance(records, pa.Table) else pa.Table.from_pylist(records)
    with new(stream, table.schema) as writer:
        writer.write_table(table)
    return stream.getvalue()


def sqlite(records, tables=("units",)):
    with closing(sqlite3.connect(":memory:")) as database:
        for table in tables:
            database.execute(f"CREATE TABLE {table} ({', '.join(records[0])})")
            marks = ", ".join(f":{name}" for name in records[0])
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", records)
        return database.serialize()


WRITERS = {
    "a.jsonl": jsonl,
    "a.ndjson": jsonl,
    "lines.json": jsonl,
    "part-0000": jsonl,
    "wiki.jsonl.1": jsonl,
    "ESCAPED.JSONL": lambda records: jsonl(records, ensure_ascii=True),
    "array.json": lambda records: json.dumps(records, indent=1).encode(),
    "objects.json": lambda records: jsonl(records, indent=1),
    "a.csv": delimited,
    "a.tsv": lambda records: delimited(records, "\t"),
    "a.parquet": parquet,
    "a.arrow": arrow,
    "stream.arrow": lambda records: arrow(records, pa.ipc.new_stream),
    "a.db": sqlite,
}
COMPRESSORS = {
    ".gz": gzip.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    ".bz2": bz2.compress,
    ".xz": lambda data: lzma.compress(data, preset=1),
}


def records_of(corpus: Corpus, *fields):
    return [
        {"id": id_, "text": text, **{name: batch.fields[name][row] for name in fields}}
        for batch in corpus.batches(fields)
        for row, (id_, text) in enumerate(zip(batch.ids, batch.texts.to_texts(), strict=True))
    ]
