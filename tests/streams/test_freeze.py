import hashlib
import json
import pickle
import struct
from collections import Counter

import numpy as np
import pytest
import tokenizers

import tokwright
from tests import real
from tests.streams import toys
from tests.streams.toys import BOS, DOCUMENTS, EOS, contents, manifest_of, records_of, stored_rows
from tokwright import TokwrightError, freeze, verify
from tokwright.corpus.documents import DocumentBatch
from tokwright.streams import freeze as freezing
from tokwright.streams import verify as verifying
from tokwright.streams.layouts.megatron import index_bytes


def word_tokenizer(folder, words):
    made = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, unk_token="w1"))
    made.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    made.save(str(folder / "words.json"))
    return folder / "words.json"


def numbered_words(folder, size):
    return word_tokenizer(folder, {f"w{id_}": id_ for id_ in range(size)})


def test_the_raw_layout_is_read_with_numpy_alone(frozen, rows, toy_file):
    for record, document, ids in zip(records_of(frozen), DOCUMENTS, rows, strict=True):
        stream = np.memmap(frozen / f"{document['source']}.train.bin", "<u4", "r")
        stored = stream[record["split_offset"] :][: len(ids)]
        assert stored.tolist() == ids
        assert record == {
            "id": document["id"],
            "source": document["source"],
            "split": "train",
            "split_offset": record["split_offset"],
            "tokens": len(ids),
            "text_sha256": hashlib.sha256(document["text"].encode()).hexdigest(),
            "token_sha256": hashlib.sha256(stored.tobytes()).hexdigest(),
        }
    manifest, files = manifest_of(frozen), contents(frozen)
    del files["manifest.json"]
    assert manifest["tokenizer_sha256"] == hashlib.sha256(toy_file.read_bytes()).hexdigest()
    assert files["tokenizer.json"] == toy_file.read_bytes()
    assert {one["name"]: (one["size"], one["sha256"]) for one in manifest["files"]} == {
        name: (len(data), hashlib.sha256(data).hexdigest()) for name, data in files.items()
    }


def test_token_hashes_are_of_32_bit_ids_whatever_is_stored(toy, corpus, frozen, tmp_path, rows):
    freeze(toy, corpus, tmp_path / "narrow", dtype="uint16")
    assert stored_rows(tmp_path / "narrow", "<u2") == rows
    assert records_of(tmp_path / "narrow") == records_of(frozen)


def test_ids_past_16_bits_are_kept_and_uint16_is_refused(tmp_path, out):
    words = tokwright.load(numbered_words(tmp_path, 100_938))
    for layout in ("raw", "megatron", "datatrove", "llmc"):
        with pytest.raises(TokwrightError, match=r"65,535.*100,937"):
            freeze(words, ["w1"], out, dtype="uint16", format=layout)
        assert [path.name for path in tmp_path.iterdir() if "out" in path.name] == []
        freeze(words, ["w65535 w65536 w100937"], tmp_path / layout, format=layout)
        header = 1024 * (layout == "llmc")
        assert stored_rows(tmp_path / layout, header=header) == [[65535, 65536, 100937]]


def test_megatron_index_counts_the_eos_and_points_at_bytes(tmp_path, out):
    freeze(numbered_words(tmp_path, 8), ["w5 w6", "w7"], out, format="megatron", eos="w0")
    assert (out / "texts.train.bin").read_bytes() == struct.pack("<5H", 5, 6, 0, 7, 0)
    assert (out / "texts.train.idx").read_bytes() == struct.pack(
        "<9sQBQQ2i2q3q", b"MMIDIDX\0\0", 1, 8, 2, 3, *[3, 2], *[0, 6], *[0, 1, 2]
    )


def test_megatron_document_indices_run_on_over_joined_inputs(toy, tmp_path, out):
    parts = [DOCUMENTS[:2], DOCUMENTS[2:3]]
    files = [toys.write_jsonl(tmp_path / f"{len(part)}.jsonl", part) for part in parts]
    freeze(toy, files, out, format="megatron", source="all")
    assert np.fromfile(out / "all.train.idx", "<i8", offset=34 + 12 * 3).tolist() == [0, 1, 2, 3]


def test_megatron_pointers_do_not_overflow():
    index = index_bytes(np.array([600_000_000] * 3), "int32")
    assert struct.unpack_from("<3q", index, 34 + 4 * 3) == (0, 2_400_000_000, 4_800_000_000)


def test_llama_3_keeps_its_bos_when_an_eos_is_chosen(published, out):
    freeze(published("llama3"), ["Hello world"], out, format="datatrove", eos="<|eot_id|>")
    assert stored_rows(out) == [[128000, 9906, 1917, 128009]]
    options = manifest_of(out)["options"]
    assert (options["bos"], options["eos"]) == ("<|begin_of_text|>", "<|eot_id|>")
    assert (out / "tokenizer.original").read_bytes() == real.tokenizer_path("llama3").read_bytes()
    assert verify(out, corpus=["Hello world"]).ok


@pytest.mark.parametrize(
    ("name", "layout", "expected"),
    [
        ("gpt2", "raw", [15496, 995, 50256]),
        ("gpt2", "llmc", [50256, 15496, 995]),
        ("t5", "raw", [8774, 296, 1]),
        ("bert-uncased", "raw", [101, 7592, 2088, 102]),
        ("mistral-v1", "raw", [1, 22557, 1526, 2]),
    ],
)
def test_the_default_frame_is_the_tokenizers_own(published, out, name, layout, expected):
    freeze(published(name), ["Hello world"], out, format=layout, dtype="uint16")
    assert stored_rows(out, "<u2", 1024 * (layout == "llmc")) == [expected]


def test_qwen_gets_no_bos(published, out):
    result = freeze(published("qwen"), ["Hello world"], out)
    assert result.bos is None
    assert stored_rows(out)[0][:-1] == [9707, 1879]


def test_llmc_shards_have_their_header(toy, corpus, out, toy_file):
    result = freeze(toy, corpus, out, format="llmc", eos="none", shard_size=300)
    for file in result.files:
        header = np.fromfile(out / file.name, "<i4", 256).tolist()
        assert header == [20240520, 1, file.tokens] + [0] * 253
        assert (out / file.name).stat().st_size == 1024 + 2 * file.tokens
    assert stored_rows(out, "<u2", 1024) == toys.reference_rows(toy_file, after=())


@pytest.mark.parametrize("parse", [False, True])
def test_text_gives_a_special_token_only_when_asked(toy, toy_file, out, parse):
    documents = [{"text": "<s>a </s> b</s>"}]
    freeze(toy, documents, out, parse_special=parse)
    assert stored_rows(out) == toys.reference_rows(toy_file, documents, parse=parse)
    assert stored_rows(out)[0].count(EOS) == (3 if parse else 1)
    assert verify(out, corpus=documents).ok


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bos": "<bos>"}, "'<bos>' is not a token.*<s> </s> <sep>"),
        ({"format": "npy"}, "raw, megatron"),
        ({"format": "megatron", "dtype": "uint32"}, "uint16 or int32"),
        ({"split": "train=0.9,test=0.2"}, "add up to 1"),
        ({"split": "train=nan"}, "add up to 1"),
        ({"split": "a=0.5,a=0.5"}, "distinct"),
        ({"split_by": "source"}, "needs the shares"),
        ({"split": "a=1", "split_by": "book"}, "corpus.jsonl:1 has no value in the field 'book'"),
        ({"source_field": "site"}, "corpus.jsonl:1 has no value"),
        ({"shard_size": "1GB"}, "number of tokens"),
        ({"shard_size": 0}, "number of tokens"),
    ],
)
def test_bad_options_are_refused_with_nothing_written(toy, corpus, out, options, message):
    with pytest.raises(TokwrightError, match=message):
        freeze(toy, corpus, out, **options)
    assert list(out.parent.iterdir()) == [corpus]


def test_splits_follow_the_shares_and_keep_equal_texts_together(toy, tmp_path):
    texts = [f"text {number}" for number in range(3000)] * 2

    def splits(seed):
        freeze(toy, texts, tmp_path / str(seed), split="train=0.9,validation=0.1", seed=seed)
        return [record["split"] for record in records_of(tmp_path / str(seed))]

    first = splits(0)
    assert first[:3000] == first[3000:]
    assert 500 < Counter(first)["validation"] < 700
    assert splits(1) != first


def test_split_by_keeps_a_book_together_and_a_documents_own_split_wins(toy, out):
    documents = [{"text": f"chapter {n}", "book": n % 30} for n in range(300)]
    documents.append({"text": "held out", "book": 0, "split": "test"})
    freeze(toy, documents, out, split={"a": 0.5, "b": 0.5}, split_by="book")
    splits = [record["split"] for record in records_of(out)]
    assert splits == [*splits[:30] * 10, "test"]
    assert set(splits) == {"a", "b", "test"}


def test_sources_get_safe_and_distinct_file_names(toy, toy_file, out):
    sources = ["a/b", "a%2Fb", "A/B", "..", "../x", "-rf", "é", "e\u0301", "\0", "a.b", "a"]
    sources += ["長" * 200, "長" * 201]
    documents = [{"text": f"{n}", "source": source} for n, source in enumerate(sources)]
    documents[-3]["split"] = "b.train"
    names = [file.name for file in freeze(toy, documents, out).files]
    assert len({name.casefold() for name in names}) == len(sources)
    assert names[0] == "a%2Fb.train.bin"
    assert list(out.parent.iterdir()) == [out]
    assert not any(name[0] in ".-" for name in names)
    assert [record["source"] for record in records_of(out)] == sources
    assert stored_rows(out) == toys.reference_rows(toy_file, documents)
    assert verify(out, corpus=documents).ok


def test_without_a_field_the_source_is_the_files_name(toy, tmp_path, out):
    (tmp_path / "news.txt").write_text("one\ntwo\n")
    assert [file.name for file in freeze(toy, tmp_path / "news.txt", out).files] == [
        "news.train.bin"
    ]
    assert [record["id"] for record in records_of(out)] == ["news.txt:1", "news.txt:2"]


def test_a_source_for_each_url_is_refused_with_the_remedy(toy, out):
    documents = [{"text": "a", "source": f"https://example.org/{n}"} for n in range(3000)]
    with pytest.raises(TokwrightError, match=r"more than 1,000 values.*--source NAME"):
        freeze(toy, documents, out)
    assert list(out.parent.iterdir()) == []
    assert freeze(toy, documents, out, source="web").documents == 3000


@pytest.mark.parametrize("layout", ["raw", "megatron", "datatrove", "llmc"])
@pytest.mark.parametrize("frame", [{}, {"bos": "none", "eos": "none"}])
def test_duplicate_ids_and_empty_documents_are_kept_and_counted(toy, out, layout, frame):
    texts = ["", "a", "", "b", "a", ""]
    documents = [{"id": number % 2, "text": text} for number, text in enumerate(texts)]
    result = freeze(toy, documents, out, format=layout, shard_size=1, **frame)
    assert (result.documents, result.empty_documents, result.duplicate_ids) == (6, 3, 4)
    assert tokwright.open_stream(out)[0].ids.tolist() == ([] if frame else [BOS, EOS])
    assert verify(out, corpus=documents).ok


def test_shards_hold_whole_documents_up_to_the_size(toy, corpus, out, rows):
    result = freeze(toy, corpus, out, shard_size="0.2k")
    assert len(result.files) > 4
    for file in result.files:
        ids = np.fromfile(out / file.name, "<u4")
        assert (ids[0], ids[-1], len(ids) <= 200) == (BOS, EOS, True)
    assert stored_rows(out) == rows


def test_shuffling_changes_only_the_order(toy, corpus, tmp_path, rows):
    orders = []
    for seed in (0, 1):
        freeze(toy, corpus, tmp_path / str(seed), shuffle=seed, shard_size=300)
        order = [int(record["id"][3:]) for record in records_of(tmp_path / str(seed))]
        assert stored_rows(tmp_path / str(seed)) == [rows[number] for number in order]
        assert order != sorted(order) == list(range(len(rows)))
        orders.append(order)
    assert orders[0] != orders[1]


def as_workers_would(function, corpus, fields=(), **_):
    """Like a cluster: the function and its results are pickled, and batches are cut elsewhere."""
    function = pickle.loads(pickle.dumps(function))
    for batch in corpus.batches(fields):
        for start in range(0, len(batch), 7):
            part = slice(start, start + 7)
            columns = {name: column[part] for name, column in batch.columns.items()}
            texts = batch.texts.slice(start, min(start + 7, len(batch)))
            piece = DocumentBatch(texts, batch.file, batch.positions[part], columns, fields)
            yield pickle.loads(pickle.dumps(function(piece)))


@pytest.mark.parametrize("shuffle", [None, 3])
def test_results_do_not_depend_on_threads_or_batches(toy, corpus, tmp_path, monkeypatch, shuffle):
    options = {"format": "megatron", "split": "a=0.7,b=0.3", "shard_size": 250, "shuffle": shuffle}
    freeze(toy, corpus, tmp_path / "one", threads=1, **options)
    freeze(toy, corpus, tmp_path / "four", threads=4, **options)
    verified = verify(tmp_path / "one", corpus=corpus)
    monkeypatch.setattr(freezing, "map_batches", as_workers_would)
    monkeypatch.setattr(verifying, "map_batches", as_workers_would)
    freeze(toy, corpus, tmp_path / "cut", **options)
    assert contents(tmp_path / "one") == contents(tmp_path / "four") == contents(tmp_path / "cut")
    assert verify(tmp_path / "one", corpus=corpus) == verified


def test_nothing_is_overwritten_unasked_and_no_stale_shard_stays(toy, corpus, out):
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    with pytest.raises(TokwrightError, match="--force"):
        freeze(toy, corpus, out)
    freeze(toy, corpus, out, shard_size=200, force=True)
    before = contents(out)
    with pytest.raises(TokwrightError, match="finished stream"):
        freeze(toy, corpus, out)
    assert contents(out) == before
    freeze(toy, corpus, out, force=True)
    assert sorted(path.name for path in out.glob("*.bin")) == ["books.train.bin", "web.train.bin"]
    assert (out / "notes.txt").read_text() == "mine"


def test_the_stored_tokenizer_has_the_tokens_that_a_config_added(toy_file, tmp_path, out):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "tokenizer.json").write_bytes(toy_file.read_bytes())
    size = tokenizers.Tokenizer.from_file(str(toy_file)).get_vocab_size()
    config = {"added_tokens_decoder": {size: {"content": "<tool>", "special": False}}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    freeze(folder, ["<tool>"], out)
    assert stored_rows(out) == [[BOS, size, EOS]]
    assert tokwright.open_stream(out)[0].text == "<tool>"


def test_short_documents_of_mixed_sources_and_splits_each_lie_where_recorded(toy, toy_file, out):
    documents = [
        {"text": str(n), "source": ["", "b", None, "texts"][n % 4], "split": "own" * (n % 3 == 0)}
        for n in range(3000)
    ]
    freeze(toy, documents, out, split="own=0.2,x=0.4,y=0.4")
    records = list(map(json.loads, (out / "splits.jsonl").read_bytes().splitlines()))
    files = {path.name: np.fromfile(path, "<u4").tolist() for path in out.glob("*.bin")}
    assert len(files) == 6
    rows = toys.reference_rows(toy_file, documents)
    for document, record, row in zip(documents, records, rows, strict=True):
        assert record["source"] == (document["source"] or "texts")
        assert record["split"] == (document["split"] or record["split"])
        ids = files[f"{record['source']}.{record['split']}.bin"]
        assert ids[record["split_offset"] :][: record["tokens"]] == row
