"""What `inspect` reports about a text."""

import csv
import gc
import json
import shutil
import sqlite3
import weakref
from contextlib import closing

import pytest
import sentencepiece

import tokwright
from tests import real
from tests.inspection import toys
from tokwright import TokwrightError, inspect
from tokwright.inspection.inspect import MAX_CHARACTERS

DOCUMENTS = {"one": "The first.", "two": "吾輩は猫である。\n名前はまだ無い。"}


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "corpus.sqlite")) as connection, connection:
        connection.execute("create table units(id, text)")
        connection.executemany("insert into units values (?, ?)", DOCUMENTS.items())
    return tmp_path / "corpus.sqlite"


def test_summary_and_tokens(published):
    result = inspect(published("mistral-v1"), "a𓀀b\n").to_dict()
    ids = [264, 243, 150, 131, 131, 28726, 13]
    expected = {
        "decoded": "a𓀀b\n",
        "characters": 4,
        "body_tokens": 7,
        "characters_per_token": 4 / 7,
        "unknown_tokens": 0,
        "byte_fallback_tokens": 5,
        "newline_characters": 1,
        "roundtrip_exact": True,
        "input_ids": ids,
        "pretraining_bos_eos_ids": [1, *ids, 2],
        "engines_agree": True,
    }
    assert {key: result[key] for key in expected} == expected
    assert result["tokens"][2] == {
        "index": 2,
        "id": 150,
        "piece": "<0x93>",
        "surface": "𓀀",
        "begin": 1,
        "end": 2,
        "byte_begin": 2,
        "byte_end": 3,
        "byte_fallback": True,
        "unknown": False,
    }


def test_losses_are_counted_and_the_first_is_located(published):
    result = inspect(published("bert-uncased"), "hello World 𓀀")
    assert (result.unknown_tokens, result.roundtrip_exact) == (1, False)
    assert result.first_difference.position == 6
    assert result.hf_default_ids == [101, 7592, 2088, 100, 102]
    assert [segment.text for segment in result.segments] == ["hello", " ", "World", " ", "𓀀"]


def test_template_tokens_have_empty_spans(published):
    result = inspect(published("bert-uncased"), "hello", add_special_tokens=True)
    assert [(one.id, one.begin, one.end) for one in result.tokens] == [
        (101, 0, 0),
        (7592, 0, 5),
        (102, 5, 5),
    ]
    assert result.body_tokens == 1


@pytest.mark.parametrize("name", ["gpt2", "bert-uncased", "t5-spm", "llama3"])
def test_an_empty_text(published, name):
    result = inspect(published(name), "", stages=True)
    assert (result.tokens, result.characters_per_token, result.roundtrip_exact) == ([], None, True)


def test_a_spelled_special_token_is_text_and_is_pointed_out(published):
    plain = inspect(published("gpt2"), "a<|endoftext|>")
    assert 50256 not in plain.input_ids and "--parse-special" in plain.notes[0]
    parsed = inspect(published("gpt2"), "a<|endoftext|>", parse_special=True)
    assert (parsed.input_ids, parsed.notes) == ([64, 50256], [])


def test_stages(published):
    stages = inspect(published("bert-uncased"), "Café, 鱼", stages=True).stages
    assert (stages.normalized.strip(), stages.words) == ("cafe,  鱼", ["cafe", ",", "鱼"])
    stages = inspect(published("llama3"), "é 12345", stages=True).stages
    assert (stages.words, stages.texts) == (["Ã©", "Ġ", "123", "45"], ["é", " ", "123", "45"])


def test_other_tokenizers_stand_alongside_and_engines_are_compared(published):
    same, other = (f"reference:{real.tokenizer_path(name)}" for name in ("gpt2", "pythia"))
    result = inspect(published("gpt2"), "Hello", alongside=[published("bert-uncased"), same])
    assert [one.input_ids for one in result.others] == [[7592]]
    assert result.engines_agree and len(result.engines) == 2
    result = inspect(published("gpt2"), "Hello", alongside=other)
    assert not result.engines_agree and "same pieces under other ids" in result.notes[0]
    result = inspect(published("gpt2"), "a    b", alongside=other)
    assert "From token 0 on it gives [66," in result.notes[0]


def test_every_form_in_a_folder_is_compared(tmp_path):
    shutil.copy(real.tokenizer_path("t5"), tmp_path)
    shutil.copy(real.tokenizer_path("t5-spm"), tmp_path)
    result = inspect(tmp_path, "A fox.")
    assert [(run.name, run.agrees) for run in result.engines] == [
        ("tokenizer.json", True),
        ("spiece.model", True),
    ]
    (tmp_path / "spiece.model").write_bytes(toys.sentencepiece_bytes())
    assert not inspect(tmp_path, "A fox.").engines_agree


def test_a_form_with_other_merges_disagrees(tmp_path):
    tokenizer = toys.byte_bpe([("a", "b"), ("b", "c")])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    tokenizer.model.save(str(tmp_path))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    assert [run.agrees for run in inspect(tmp_path, "abc").engines] == [True, True]
    (tmp_path / "merges.txt").write_text("#version: 0.2\nb c\na b\n")
    assert [run.agrees for run in inspect(tmp_path, "abc").engines] == [True, False]


def test_a_span_of_a_document(published, database):
    result = inspect(published("gpt2"), corpus=database, doc="two", span=(3, 7))
    assert (result.text, result.source_id) == ("猫である", "two")
    assert result.tokens[0].begin == 0


def test_a_file_is_read_whole_with_its_line_ends(published, tmp_path):
    for content, text in [(b"\xef\xbb\xbfa\r\n\r\n{b}\n", "a\r\n\r\n{b}\n"), (b"", "")]:
        (tmp_path / "a [1].json").write_bytes(content)
        assert inspect(published("gpt2"), file=tmp_path / "a [1].json").text == text


def test_a_document_is_checked_against_a_stream(published, database, tmp_path):
    gpt2, stream = published("gpt2"), tmp_path / "stream"
    tokwright.freeze(gpt2, database, stream)
    result = inspect(gpt2, corpus=database, doc="one", stream=stream)
    assert result.full_record_matches_saved_pretraining_stream
    assert result.pretraining_bos_eos_ids == [464, 717, 13, 50256]
    part = inspect(gpt2, corpus=database, doc="one", span=(0, 3), stream=stream)
    assert (part.split, part.full_record_tokens, part.body_tokens) == ("train", 4, 1)
    (stored,) = stream.glob("*.bin")
    stored.write_bytes(b"\x07" + stored.read_bytes()[1:])
    result = inspect(gpt2, corpus=database, doc="one", stream=stream)
    assert result.full_record_matches_saved_pretraining_stream is False
    assert "token 0" in result.stream_difference


def test_out_writes_three_files_and_replaces_nothing(published, tmp_path):
    text, out = '=1+1 "a"\t|`x`\n```\u2028鱼', tmp_path / "out"
    result = inspect(published("gpt2"), text, out=out)
    assert json.loads((out / "inspection.json").read_bytes())["text"] == text
    lines = (out / "tokens.tsv").read_text("utf-8").splitlines()
    header, *rows = csv.reader(lines, delimiter="\t")
    assert " ".join(header) == "index id piece_json surface_json begin end byte_fallback"
    assert rows == [line.split("\t") for line in lines[1:]]
    assert [list(map(json.loads, row)) for row in rows] == [
        [one.index, one.id, one.piece, one.surface, one.begin, one.end, one.byte_fallback]
        for one in result.tokens
    ]
    page = (out / "INSPECTION.md").read_text("utf-8")
    assert page.count(f"````text\n{text}\n````") == 2
    assert all(f"## {title}" in page for title in ("Pieces", "Ids", "Spans", "Checks"))
    with pytest.raises(TokwrightError, match="already exists"):
        inspect(published("gpt2"), "other", out=out)
    assert inspect(published("gpt2"), "other", out=out, force=True).text == "other"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one"),
        ({"text": "a", "file": "b"}, "exactly one"),
        ({"corpus": ["a"]}, "exactly one"),
        ({"text": "abc", "span": (2, 9)}, "has 3 characters"),
        ({"text": "a", "stream": "s"}, "--corpus and --doc"),
        ({"text": "a\ud83d"}, "surrogate"),
        ({"corpus": [{"id": "x", "text": "a"}], "doc": "y"}, "first ids: x"),
    ],
)
def test_wrong_usage_is_explained(published, options, message):
    with pytest.raises(TokwrightError, match=message):
        inspect(published("gpt2"), **options)


def test_a_text_past_the_limit_is_refused_but_a_span_of_it_is_shown(published):
    text = "a" * (MAX_CHARACTERS + 1)
    with pytest.raises(TokwrightError, match="--span"):
        inspect(published("gpt2"), text)
    assert inspect(published("gpt2"), text, span=(MAX_CHARACTERS, None)).input_ids == [64]


def test_an_inspected_tokenizer_is_not_kept_alive():
    tokenizer = toys.load(toys.byte_bpe())
    inspect(tokenizer, "a", stages=True)
    tokwright.audit(tokenizer, tokens=True)
    alive = weakref.ref(tokenizer)
    del tokenizer
    gc.collect()
    assert alive() is None


def test_classical_japanese_agrees_with_sentencepiece(data, tmp_path):
    records = tokwright.Corpus(real.corpus_path("ja")).batches()
    texts = [
        text[:3000]
        for batch in records
        for id_, text in zip(batch.ids, batch.texts.to_texts(), strict=True)
        if id_.startswith("aozora/classical/")
    ]
    tokwright.train("unigram", texts[:30], tmp_path / "ja", vocab_size=4000)
    (model,) = (tmp_path / "ja").glob("*.model")
    processor = sentencepiece.SentencePieceProcessor(model_file=str(model))
    tokenizer = tokwright.load(tmp_path / "ja")
    for text in texts[25:40]:
        result = inspect(tokenizer, text)
        assert result.roundtrip_exact and result.engines_agree
        pieces = processor.encode(text, return_type="proto").pieces
        for ours, theirs in zip(result.tokens, pieces, strict=True):
            assert (ours.id, ours.piece) == (theirs.id, theirs.piece)
            if not ours.byte_fallback:
                assert (ours.byte_begin, ours.byte_end) == (theirs.begin, theirs.end)
            elif theirs.surface:
                # sentencepiece gives the character to its last byte, and nothing to the others.
                assert (ours.surface, ours.byte_end) == (theirs.surface, theirs.end)
