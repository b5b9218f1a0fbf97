"""Streams that other programs wrote, made here from the formats' descriptions."""

import hashlib
import json
import os
import sqlite3
import struct
from contextlib import closing
from itertools import accumulate, chain

import numpy as np
import pytest

from tests import real
from tests.streams import toys
from tests.streams.toys import BOS, DOCUMENTS, first_place, flip, having
from tokwright import TokwrightError, open_stream, verify


def flat(rows, dtype):
    return np.array(list(chain(*rows)), dtype)


def write_raw(folder, rows, tokenizer):
    records, offset = [], 0
    for document, row in zip(DOCUMENTS, rows, strict=True):
        records.append(
            {
                "id": document["id"],
                "source": "web",
                "split": "train",
                "split_offset": offset,
                "tokens": len(row),
                "text_sha256": hashlib.sha256(document["text"].encode()).hexdigest(),
                "token_sha256": hashlib.sha256(flat([row], "<u4").tobytes()).hexdigest(),
            }
        )
        offset += len(row)
    folder.mkdir()
    flat(rows, "<u4").tofile(folder / "web.train.bin")
    toys.write_jsonl(folder / "splits.jsonl", records)
    digest = hashlib.sha256(tokenizer.read_bytes()).hexdigest()
    (folder / "manifest.json").write_text(json.dumps({"tokenizer_sha256": digest}))
    return folder


def write_datatrove(folder, rows, dtype="<u2"):
    folder.mkdir()
    flat(rows, dtype).tofile(folder / "00000.ds")
    np.array(list(accumulate(map(len, rows))), "<u8").tofile(folder / "00000.ds.index")
    return folder


def write_llmc(folder, rows):
    ids = flat(rows, "<u2")
    folder.mkdir()
    for number, start in enumerate(range(0, len(ids), 500)):
        shard = ids[start : start + 500]
        header = struct.pack("<3i", 20240520, 1, len(shard)).ljust(1024, b"\0")
        name = f"web_{'train' if number else 'val'}_{number:06}.bin"
        (folder / name).write_bytes(header + shard.tobytes())
    return folder


@pytest.fixture
def units(tmp_path):
    with closing(sqlite3.connect(tmp_path / "units.sqlite")) as database, database:
        database.execute("CREATE TABLE units (id TEXT PRIMARY KEY, text TEXT)")
        database.executemany("INSERT INTO units VALUES (:id, :text)", DOCUMENTS)
    return tmp_path / "units.sqlite"


def test_the_raw_layout_with_a_bare_manifest_and_sqlite_texts(out, rows, toy_file, units):
    write_raw(out, rows, toy_file)
    result = verify(out, tokenizer=toy_file, corpus=units)
    assert result.ok
    assert list(having("skipped", result)) == ["hashes"]
    assert {"range", "bos-eos", "tokenizer"} < set(having("skipped", verify(out)))
    assert open_stream(out, toy_file)["doc3"].text == DOCUMENTS[3]["text"]
    with pytest.raises(TokwrightError, match="--tokenizer"):
        verify(out, corpus=units)


@pytest.mark.parametrize(("before", "after"), [(1, 1), (0, 1), (1, 0)])
def test_one_token_in_both_roles_may_be_written_once_or_twice(out, published, units, before, after):
    path = real.tokenizer_path("gpt2")
    rows = toys.reference_rows(path, before=[50256] * before, after=[50256] * after)
    assert verify(write_raw(out, rows, path), tokenizer=published("gpt2"), corpus=units).ok


@pytest.mark.parametrize(
    ("change", "position"),
    [(lambda row: [BOS, *row], 1), (lambda row: row[1:], 0), (lambda row: row[:6], 5)],
    ids=["doubled BOS", "no BOS", "no EOS"],
)
def test_a_wrong_frame_is_located_without_the_corpus(out, rows, toy_file, change, position):
    write_raw(out, [*rows[:7], change(rows[7]), *rows[8:]], toy_file)
    result = verify(out, tokenizer=toy_file)
    assert list(having("fail", result)) == ["bos-eos"]
    assert first_place(result, "bos-eos") == ("web.train.bin", "doc7", position)


def test_records_may_be_saved_as_windows_and_pandas_do(out, rows, toy_file, units):
    records = toys.records_of(write_raw(out, rows, toy_file))
    lines = [json.dumps(one | {"tokens": float(one["tokens"])}) for one in records]
    (out / "splits.jsonl").write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    assert verify(out, tokenizer=toy_file, corpus=units).ok
    assert [one.id for one in open_stream(out)] == [one["id"] for one in DOCUMENTS]


def test_a_cut_or_grown_raw_file_is_located(out, rows, toy_file):
    path = write_raw(out, rows, toy_file) / "web.train.bin"
    os.truncate(path, path.stat().st_size + 8)
    assert "2 ids belong to no" in having("fail", verify(out))["offsets"].failures[0].message
    os.truncate(path, 4 * (len(rows[0]) + 3))
    assert first_place(verify(out), "offsets") == ("web.train.bin", "doc1", 3)


def test_our_stream_verifies_with_its_manifest_cut_down_to_the_hash(frozen, corpus, toy):
    (frozen / "manifest.json").write_text(json.dumps({"tokenizer_sha256": toy.sha256}))
    assert "ids" in having("pass", verify(frozen, corpus=corpus))


def test_documents_without_ids_are_matched_in_any_order_and_damage_is_located(out, rows, toy):
    write_datatrove(out, rows[::-1])
    assert verify(out, tokenizer=toy, corpus=DOCUMENTS).ok
    flip(out / "00000.ds", 2 * (len(rows[-1]) + 4))
    flip(out / "00000.ds", -6)
    failures = having("fail", verify(out, tokenizer=toy, corpus=DOCUMENTS))["ids"].failures
    assert [(one.document, one.position) for one in failures] == [
        ("#39", len(rows[0]) - 3),
        ("#1", 4),
    ]


@pytest.mark.parametrize("parse", [False, True])
def test_another_program_may_have_read_special_tokens_either_way(out, toy_file, parse):
    documents = [*DOCUMENTS, {"text": "a </s> b"}]
    write_datatrove(out, toys.reference_rows(toy_file, documents, parse=parse))
    assert verify(out, tokenizer=toy_file, corpus=[*documents, {"text": ""}]).ok


def test_a_lost_bos_is_mentioned_and_fails_when_it_is_expected(out, rows, toy):
    write_datatrove(out, [row[1:] for row in rows])
    assert "is not used" in having("pass", verify(out, tokenizer=toy))["bos-eos"].message
    assert first_place(verify(out, tokenizer=toy, bos="<s>"), "bos-eos") == ("00000.ds", "#0", 0)


def test_a_wrapped_uint16_is_caught_without_the_corpus(out, published):
    write_datatrove(out, [[128000 % 65536, 9906, 1917, 128001 % 65536]])
    check = having("fail", verify(out, tokenizer=published("llama3")))["range"]
    assert "wrapped around" in check.failures[0].message


@pytest.mark.parametrize("lost", ["00000.ds", "00000.ds.index"])
def test_half_a_pair_of_files_fails(out, rows, lost):
    (write_datatrove(out, rows) / lost).unlink()
    assert not verify(out).ok


def test_llmc_documents_run_across_shards(out, rows, toy):
    write_llmc(out, [row[:-1] for row in rows])
    result = verify(out, tokenizer=toy, corpus=DOCUMENTS)
    assert (result.ok, result.format, result.documents) == (True, "llmc", len(rows))
    assert verify(out).documents is None
    os.truncate(out / "web_train_000001.bin", 1024 + 20)
    assert having("fail", verify(out))["sizes"].failures[0].file_position == 10


def test_a_separator_that_is_written_twice_fails(out, rows, toy):
    write_llmc(out, [[BOS, *row[:-1]] for row in rows])
    assert "bos-eos" in having("fail", verify(out, tokenizer=toy))


@pytest.mark.parametrize("dtype", ["<u2", "<u4"])
def test_bare_files_are_split_at_their_eos(tmp_path, rows, toy, dtype):
    for name, part in (("train", rows[:30]), ("val", rows[30:])):
        flat([row[1:] for row in part], dtype).tofile(tmp_path / f"{name}.bin")
    assert "ids" in having("pass", verify(tmp_path, tokenizer=toy, corpus=DOCUMENTS))
    assert verify(tmp_path / "val.bin", tokenizer=toy, corpus=DOCUMENTS[30:]).ok
    assert open_stream(tmp_path, toy)[31].text == DOCUMENTS[31]["text"]
    os.truncate(tmp_path / "val.bin", (tmp_path / "val.bin").stat().st_size - 8)
    assert first_place(verify(tmp_path, tokenizer=toy), "bos-eos")[:2] == ("val.bin", "#39")


def test_a_bare_file_with_no_separator_gets_the_checks_that_are_left(tmp_path, rows, toy):
    ids = flat([row[1:-1] for row in rows], "<u2")
    ids[100] = 60_000
    ids.tofile(tmp_path / "train.bin")
    result = verify(tmp_path, tokenizer=toy, corpus=DOCUMENTS)
    assert having("fail", result)["range"].failures[0].file_position == 100
    assert {"offsets", "bos-eos", "ids"} < set(having("skipped", result))
