import logging
import os
import threading
from pathlib import Path

import fsspec
import pytest

from tests import real
from tests.corpus.samples import COMPRESSORS, RECORDS, TEXTS, WRITERS, jsonl, records_of
from tokwright import Corpus, TokwrightError
from tokwright.corpus.mapping import map_batches
from tokwright.corpus.options import BATCH_BYTES
from tokwright.corpus.reader import as_corpus

MANY = [{"id": str(n), "text": f"é{n} " * (n % 90), "lang": f"l{n % 3}"} for n in range(9000)]


@pytest.mark.parametrize("suffix", ["", *COMPRESSORS])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_documents(saved, name, suffix):
    content = COMPRESSORS.get(suffix, bytes)(WRITERS[name](RECORDS))
    assert records_of(Corpus(saved(name + suffix, content)), "lang") == RECORDS


@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "a.csv", "a.parquet", "a.arrow", "a.db"])
def test_a_large_file_comes_in_small_batches(saved, name):
    corpus = Corpus(saved(name, WRITERS[name](MANY)))
    sizes = [len(batch.texts.data) for batch in corpus.batches()]
    assert len(sizes) > 1
    assert max(sizes) < 2 * BATCH_BYTES
    assert records_of(corpus, "lang") == MANY


@pytest.mark.parametrize("name", WRITERS)
def test_a_missing_field_is_named_with_the_remedy(read, name):
    with pytest.raises(TokwrightError, match=rf"{name}.*'body'.*--(field|input-format)"):
        read(name, WRITERS[name](RECORDS), field="body")


@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "a.parquet", "a.arrow", "a.db"])
def test_a_null_text_stops_the_job_unless_it_is_skipped(saved, name):
    path = saved(name, WRITERS[name]([{"text": "a"}, {"text": None}, {"text": "c"}]))
    with pytest.raises(TokwrightError, match=r"(line|row|record) 2: 'text' is null.*--skip-bad"):
        list(Corpus(path))
    corpus = Corpus(path, skip_bad=True)
    assert records_of(corpus) == [
        {"id": f"{name}:1", "text": "a"},
        {"id": f"{name}:3", "text": "c"},
    ]
    assert corpus.report.skipped_records == 1


@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "a.parquet", "a.arrow"])
def test_a_dotted_name_leads_into_objects(saved, name):
    records = [{"doc": {"body": "a", "lang": "en"}}, {"doc": {"body": "b", "lang": None}}]
    corpus = Corpus(saved(name, WRITERS[name](records)), field="doc.body")
    found = [(one["text"], one["doc.lang"]) for one in records_of(corpus, "doc.lang")]
    assert found == [("a", "en"), ("b", None)]


@pytest.mark.parametrize("name", ["code", "udhr"])
def test_real_corpora_are_read_exactly(data, name):
    assert list(Corpus(real.corpus_path(name))) == real.corpus_texts(name)


def test_a_folder_is_read_in_name_order_and_what_is_left_out_is_listed(saved, tmp_path, caplog):
    saved("b/two.txt", "b\n")
    saved("a.py", "x = 1\r\n\n")
    saved(".git/config.txt", "hidden")
    saved("logo.png", b"\x89PNG\0\0\0")
    saved("dataset_info.json", '{"splits": {}}')
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    corpus = Corpus(tmp_path)
    with caplog.at_level(logging.WARNING):
        assert records_of(corpus) == [
            {"id": "a.py:1", "text": "x = 1\r\n\n"},
            {"id": "b/two.txt:1", "text": "b"},
        ]
    assert corpus.report.unread_files == ("dataset_info.json", "logo.png")
    assert "dataset_info.json, logo.png" in caplog.text


def test_globs_and_repeated_paths(saved, tmp_path):
    paths = [saved(f"{folder}/a.txt", folder) for folder in ("x", "y")]
    assert [file.name for file in Corpus(f"{tmp_path}/*/a.txt").files] == ["x/a.txt", "y/a.txt"]
    corpus = Corpus([*paths, paths[0]])
    assert list(corpus) == ["x", "y", "x"]
    assert len({file.name for file in corpus.files}) == 3
    assert list(Corpus(saved("[1].txt", "literal"))) == ["literal"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.db"])
def test_fsspec_urls(name, tmp_path):
    folder = f"memory://{tmp_path.name}"
    with fsspec.open(f"{folder}/{name}", "wb") as file:
        file.write(WRITERS[name](RECORDS))
    for url in (f"{folder}/{name}", folder, f"{folder}/a.*"):
        assert list(Corpus(url)) == TEXTS
    with pytest.raises(TokwrightError, match="No file was found"):
        Corpus(f"{folder}/other.jsonl")


def test_a_named_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.jsonl")
    threading.Thread(target=pipe.write_bytes, args=[jsonl(RECORDS)], daemon=True).start()
    corpus = Corpus(pipe)
    assert list(corpus) == TEXTS
    with pytest.raises(TokwrightError, match="only once"):
        list(corpus)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n\n", "no documents"),
        ("a.jsonl", "", "no documents"),
        ("a.csv", "id,text\n", "no documents"),
        ("notes", "plain words", "--input-format"),
        ("a.parquet", "plain words", "a.parquet cannot be read"),
    ],
)
def test_files_without_documents(read, name, content, message):
    with pytest.raises(TokwrightError, match=message):
        read(name, content)


def test_texts_in_memory():
    items = ["a", b"b", {"text": "c", "id": 7}]
    assert [tuple(one.values()) for one in records_of(as_corpus(iter(items)))] == [
        ("texts:1", "a"),
        ("texts:2", "b"),
        ("7", "c"),
    ]
    assert list(as_corpus([one["text"] for one in MANY])) == [one["text"] for one in MANY]
    with pytest.raises(TokwrightError, match="item 2: the record is of type int"):
        list(as_corpus(["a", 1]))


def test_a_mistyped_path_in_a_list_is_not_taken_for_text(saved):
    path = saved("a.txt", "inside")
    assert list(as_corpus([str(path)])) == list(as_corpus([Path(path)])) == ["inside"]
    assert list(as_corpus(["see a.txt", "."])) == ["see a.txt", "."]
    with pytest.raises(TokwrightError, match=r"no file 'typo\.jsonl'"):
        as_corpus([str(path), "typo.jsonl"])


def test_a_document_is_found_by_its_id(saved):
    corpus = Corpus(saved("a.jsonl", jsonl(RECORDS)))
    assert corpus.document("d1") == TEXTS[1]
    with pytest.raises(TokwrightError, match="Its first ids: d0, d1, d2"):
        corpus.document("d9")


@pytest.mark.parametrize("threads", [1, 3])
def test_outcomes_keep_their_order_and_progress_reaches_the_end(saved, threads):
    corpus, steps = Corpus(saved("a.jsonl", jsonl(MANY))), []
    parts = map_batches(
        lambda batch: batch.ids, corpus, threads=threads, progress=lambda *step: steps.append(step)
    )
    assert [id_ for part in parts for id_ in part] == [one["id"] for one in MANY]
    assert steps == sorted(steps)
    assert steps[-1] == (sum(len(one["text"].encode()) for one in MANY), corpus.size)
