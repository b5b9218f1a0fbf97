import os
import pickle
from pathlib import Path

import pytest

import tokwright
from tests.streams import toys
from tests.streams.toys import DOCUMENTS
from tokwright import TokwrightError, freeze, open_stream, verify
from tokwright.streams.lookup import check_document

VERSION_1 = Path(__file__).parent / "version-1"
VERSION_1_DOCUMENTS = [{"id": "a", "text": "the cat sat"}, {"id": "b", "text": "sat the cat"}]


@pytest.mark.parametrize("layout", ["raw", "megatron", "datatrove", "llmc"])
def test_documents_are_found_by_id_and_by_position(toy, corpus, out, rows, layout):
    freeze(toy, corpus, out, format=layout, shard_size=200)
    stream = pickle.loads(pickle.dumps(open_stream(out)))
    assert [one.ids.tolist() for one in stream] == rows
    assert [one.text for one in stream] == [one["text"] for one in DOCUMENTS]
    found = stream["doc39"]
    assert (found.position, found.source, found.split) == (39, DOCUMENTS[39]["source"], "train")
    assert (stream[-1].id, "doc3" in stream, "doc40" in stream) == ("doc39", True, False)
    with pytest.raises(KeyError):
        stream["doc40"]
    with pytest.raises(IndexError):
        stream[40]


def test_a_document_needs_only_its_own_file_and_is_never_cut_silently(frozen, rows):
    os.truncate(frozen / "web.train.bin", 8)
    sources = [one["source"] for one in DOCUMENTS]
    stream, book = open_stream(frozen), sources.index("books")
    assert stream[book].ids.tolist() == rows[book]
    with pytest.raises(TokwrightError, match="cut short"):
        stream[sources.index("web")]


def test_a_duplicate_id_gives_the_first_document(toy, out):
    freeze(toy, [{"id": 7, "text": text} for text in ("one", "two")], out)
    assert open_stream(out)["7"].text == "one"
    assert open_stream(out).positions("7") == [0, 1]
    assert check_document(out, toy, 7, "two").difference is None


def test_text_that_the_tokenizer_changed_is_flagged(published, out, caplog):
    freeze(published("bert-uncased"), ["Hello"], out)
    assert open_stream(out)[0].text == "hello"
    assert "not decode to exactly" in caplog.text


def test_inspect_checks_a_whole_document(toy, corpus, frozen, rows):
    def inspected():
        return tokwright.inspect(toy, corpus=corpus, doc="doc0", span=(0, 2), stream=frozen)

    result = inspected()
    assert (result.split, result.full_record_tokens) == ("train", len(rows[0]))
    assert result.full_record_matches_saved_pretraining_stream is True
    toys.flip(frozen / f"{DOCUMENTS[0]['source']}.train.bin", 4 * 6)
    assert inspected().full_record_matches_saved_pretraining_stream is False
    assert "at token 6" in inspected().stream_difference


def test_an_edited_or_absent_document_is_a_difference(toy, frozen):
    assert "another text" in check_document(frozen, toy, "doc0", "edited").difference
    assert "no document" in check_document(frozen, toy, "doc40", "new").difference


def test_a_stream_of_version_1_still_opens_and_verifies():
    result = verify(VERSION_1, tokenizer=VERSION_1, corpus=VERSION_1_DOCUMENTS)
    assert {check.status for check in result.checks} == {"pass"}
    document = open_stream(VERSION_1)["b"]
    assert (document.ids.tolist(), document.text) == ([4, 2, 3, 1], "sat the cat")
