import json
import os
import shutil

import pytest

import tokwright
from tests import real
from tests.streams import toys
from tests.streams.toys import DOCUMENTS, first_place, flip, having, records_of
from tokwright import TokwrightError, freeze, verify
from tokwright.batch import Ragged
from tokwright.tokenizer import Tokenizer

LAYOUTS = {"raw": (".bin", 0), "megatron": (".bin", 0), "datatrove": (".ds", 0)}
LAYOUTS["llmc"] = (".bin", 1024)


def first_change(first, second):
    return next(
        at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sound_stream_passes_every_check(toy, corpus, out, rows, layout):
    freeze(toy, corpus, out, format=layout, shuffle=1, shard_size=300, split="a=0.5,b=0.5")
    result = verify(out, tokenizer=toy, corpus=corpus)
    assert {check.status for check in result.checks} == {"pass"}
    assert (result.ok, result.documents, result.tokens) == (True, 40, sum(map(len, rows)))


def test_checks_that_could_not_be_made_are_named(frozen):
    result = verify(frozen)
    assert result.ok
    assert set(having("skipped", result)) == {"tokenizer", "texts", "documents", "ids", "reference"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_flipped_byte_is_located(toy, corpus, out, layout):
    freeze(toy, corpus, out, format=layout, dtype="uint16")
    record, (suffix, header) = records_of(out)[17], LAYOUTS[layout]
    name = f"{record['source']}.train{'.000000' * (layout == 'llmc')}{suffix}"
    flip(out / name, header + 2 * (record["split_offset"] + 5))
    alone, against = verify(out), verify(out, corpus=corpus)
    assert not alone.ok
    assert first_place(alone, "hashes") == (name, None, None)
    assert first_place(alone, "records") == (name, "doc17", None)
    assert first_place(against, "ids") == (name, "doc17", 5)
    assert against.checks[-2].failures[0].file_position == record["split_offset"] + 5


def test_an_id_outside_the_vocabulary_is_located(frozen):
    record = records_of(frozen)[9]
    name = f"{record['source']}.train.bin"
    flip(frozen / name, 4 * (record["split_offset"] + 3) + 2)
    assert first_place(verify(frozen), "range") == (name, "doc9", 3)


@pytest.mark.parametrize("spare_bytes", [0, 1])
def test_a_truncation_is_located(frozen, corpus, spare_bytes):
    record = records_of(frozen)[30]
    name = f"{record['source']}.train.bin"
    os.truncate(frozen / name, 4 * (record["split_offset"] + 4) + spare_bytes)
    result = verify(frozen, corpus=corpus)
    assert first_place(result, "sizes") == first_place(result, "ids") == (name, "doc30", 4)


def test_swapped_shards_are_named(toy, corpus, out):
    first, second, *_ = (file.name for file in freeze(toy, corpus, out, shard_size=200).files)
    for old, new in ((first, "spare"), (second, first), ("spare", second)):
        (out / old).rename(out / new)
    failures = having("fail", verify(out))["hashes"].failures
    assert [(one.file, one.message) for one in failures] == [
        (first, f"It holds what belongs in {second}."),
        (second, f"It holds what belongs in {first}."),
    ]


def test_a_missing_shard_fails_only_its_own_documents(toy, corpus, out):
    lost = freeze(toy, corpus, out, shard_size=200).files[1]
    (out / lost.name).unlink()
    result = verify(out)
    assert first_place(result, "sizes")[0] == lost.name
    assert having("fail", result)["records"].message.endswith(f": {lost.documents}.")


def test_a_token_file_that_the_manifest_does_not_list_fails(frozen):
    shutil.copy(frozen / "web.train.bin", frozen / "old.train.bin")
    assert first_place(verify(frozen), "sizes")[0] == "old.train.bin"


def test_an_edited_text_is_located(frozen, toy_file, rows):
    edited = [*DOCUMENTS[:12], DOCUMENTS[12] | {"text": DOCUMENTS[12]["text"] + "!"}]
    result = verify(frozen, corpus=edited + DOCUMENTS[13:])
    assert list(having("fail", result)) == ["texts"]
    at = first_change(rows[12], toys.reference_rows(toy_file, edited)[12])
    assert first_place(result, "texts") == (f"{DOCUMENTS[12]['source']}.train.bin", "doc12", at)


def test_texts_that_traded_ids_are_caught(frozen):
    first, second = DOCUMENTS[0] | {"id": "doc1"}, DOCUMENTS[1] | {"id": "doc0"}
    result = verify(frozen, corpus=[first, second, *DOCUMENTS[2:]])
    assert [one.document for one in having("fail", result)["texts"].failures] == ["doc1", "doc0"]


def test_missing_and_extra_documents_are_named(frozen):
    result = verify(frozen, corpus=[*DOCUMENTS[1:], {"id": "new", "text": "new"}, DOCUMENTS[5]])
    (check,) = having("fail", result).values()
    assert check.message == "Missing from the stream: 2. Extra in it: 1."
    assert [failure.document for failure in check.failures] == ["new", "doc5", "doc0"]


def test_the_corpus_may_come_in_another_order_or_under_another_name(toy, tmp_path, frozen):
    assert verify(frozen, corpus=DOCUMENTS[::-1]).ok
    (tmp_path / "a.txt").write_text("one\ntwo\none\n")
    freeze(toy, tmp_path / "a.txt", tmp_path / "lines")
    assert verify(tmp_path / "lines", corpus=["two", "one", "one"]).ok
    assert not verify(tmp_path / "lines", corpus=["two", "two", "one"]).ok


def test_a_corpus_that_is_read_once_still_gives_the_document(frozen):
    result = verify(frozen, corpus=iter([DOCUMENTS[0] | {"text": "other"}, *DOCUMENTS[1:]]))
    assert first_place(result, "texts")[1:] == ("doc0", None)


def test_another_tokenizer_is_caught_and_located(frozen, corpus, other_file, rows):
    assert "tokenizer" in having("fail", verify(frozen, tokenizer=other_file))
    result = verify(frozen, tokenizer=other_file, corpus=corpus)
    at = first_change(rows[0], toys.reference_rows(other_file)[0])
    assert first_place(result, "ids")[1:] == ("doc0", at)


def test_any_form_in_a_folder_may_match_the_hash(tmp_path, corpus, out):
    folder = tmp_path / "t5"
    folder.mkdir()
    for name in ("t5", "t5-spm"):
        shutil.copy(real.tokenizer_path(name), folder)
    freeze(folder / "spiece.model", corpus, out)
    result = verify(out, tokenizer=folder, corpus=corpus)
    assert result.ok
    assert "spiece.model" in having("pass", result)["tokenizer"].message
    assert verify(out, tokenizer=out).ok


def test_the_reference_catches_an_engine_that_is_wrong_both_times(toy, corpus, out):
    class Wrong:
        name, expect = "fast", toy.engine.expect

        def encode(self, batch, specials):
            rows = toy.engine.encode(batch, specials).tolist()
            return Ragged.from_lists([[*row[:2], 9, *row[3:]] for row in rows])

    wrong = Tokenizer("toy", Wrong(), toy.source)
    freeze(wrong, corpus, out)
    result = verify(out, tokenizer=wrong, corpus=corpus)
    assert list(having("fail", result)) == ["reference"]
    assert first_place(result, "reference")[1:] == ("doc0", 3)


def test_a_wrong_offset_is_located(frozen):
    records = records_of(frozen)
    records[20]["split_offset"] += 1
    toys.write_jsonl(frozen / "splits.jsonl", records)
    assert first_place(verify(frozen), "offsets")[1] == "doc20"


def test_an_unreadable_record_is_a_failure_with_its_line(frozen, corpus):
    lines = (frozen / "splits.jsonl").read_bytes().splitlines(keepends=True)
    (frozen / "splits.jsonl").write_bytes(b"".join([*lines[:6], b"{oops\n", *lines[7:]]))
    result = verify(frozen, corpus=corpus)
    assert "line 7" in having("fail", result)["offsets"].failures[0].message


def test_an_edited_manifest_fails_and_a_reformatted_one_does_not(frozen):
    manifest = toys.manifest_of(frozen)
    (frozen / "manifest.json").write_text(json.dumps(manifest, sort_keys=True))
    assert verify(frozen).ok
    (frozen / "manifest.json").write_text(json.dumps(manifest | {"documents": 41}))
    assert first_place(verify(frozen), "hashes")[0] == "manifest.json"


def test_the_expected_frame_can_be_named(frozen):
    assert verify(frozen, bos="<s>", eos="</s>").ok
    assert first_place(verify(frozen, bos="<sep>"), "bos-eos")[1:] == ("doc0", 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "Upgrade"),
        ({"files": [{"name": "../corpus.jsonl", "size": 1, "sha256": ""}]}, "not a sound"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(frozen, change, message):
    (frozen / "manifest.json").write_text(json.dumps(toys.manifest_of(frozen) | change))
    with pytest.raises(TokwrightError, match=message):
        verify(frozen)


@pytest.mark.parametrize("name", [".", "absent", "absent/deeper", "corpus.jsonl"])
def test_what_is_no_stream_is_refused(corpus, name):
    with pytest.raises(TokwrightError, match="no token stream"):
        verify(corpus.parent / name)


def test_real_text_in_many_scripts_has_the_reference_ids(data, published, out):
    documents = [{"text": text} for text in real.corpus_texts("udhr")[::40]]
    freeze(published("gpt2"), documents, out, shuffle=0)
    expected = toys.reference_rows(real.tokenizer_path("gpt2"), documents, (), [50256])
    stream = tokwright.open_stream(out)
    assert [stream[f"texts:{n + 1}"].ids.tolist() for n in range(len(stream))] == expected
    assert verify(out, corpus=documents).ok
