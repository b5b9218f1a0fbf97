"""Whatever a form holds, the answer is a result or a message, and never a server error."""

import gzip
import json
import os
import tempfile
from urllib.parse import urlencode

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.web.asking import request

EXAMPLES = int(os.environ.get("TOKWRIGHT_FUZZ_ROUNDS", "60"))
PARTS = [*" \n\r\t\x00<&\u200d\u0301\ufeff\u202e▁ﬁ鱼ع²", "👩‍🚀", "[MASK]", "</s>", "word", "12"]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=12).map("".join)
NUMBERS = st.integers(-2, 3) | st.integers()
SWITCHES = dict.fromkeys(("add_special_tokens", "parse_special", "stages"), st.booleans())


def form(required, **optional):
    chosen = st.lists(st.integers(0, 2), min_size=1, max_size=3)
    return st.fixed_dictionaries({"tokenizers": chosen, **required}, optional=optional)


@settings(max_examples=EXAMPLES)
@given(
    form(
        {"text": TEXTS},
        style=st.sampled_from(["text", "pieces", "ids"]),
        page=st.integers(-2, 3),
        caret=st.integers(-2, 40),
        **SWITCHES,
    )
)
def test_any_text_is_drawn_with_all_of_its_ids(address, question):
    status, answer, _ = request(address, "/api/tokenize", question)
    assert status == 200, answer
    ids = [str(row[1]) for row in json.loads(answer)["columns"][0]["pane"]["rows"]]
    assert ids == json.loads(request(address, "/api/encode", question)[1])["ids"].split()


IDS = st.lists(NUMBERS | st.integers(0, 60_000), max_size=5).map(str)
RANGES = st.integers(0, 0x110010).map(lambda first: f"U+{first:X}-U+{first + 20:X}")
QUESTIONS = st.one_of(
    st.tuples(st.just("decode"), form({"ids": IDS | TEXTS})),
    st.tuples(st.just("vocabulary"), form({"query": TEXTS}, page=NUMBERS, script=TEXTS)),
    st.tuples(st.just("coverage"), form({"kind": st.just("range"), "name": RANGES})),
    st.tuples(
        st.just("coverage"), form({"kind": st.just("block"), "name": TEXTS.map("x".__add__)})
    ),
)


@settings(max_examples=EXAMPLES)
@given(QUESTIONS)
def test_any_question_gets_an_answer_or_a_message(address, asked):
    status, answer, _ = request(address, f"/api/{asked[0]}", asked[1])
    assert status in (200, 400), answer


@settings(max_examples=EXAMPLES // 3)
@given(
    st.tuples(TEXTS, st.sampled_from(["", ".txt", ".jsonl", ".csv", ".parquet", ".txt.gz"])),
    TEXTS.map(str.encode) | st.binary(max_size=30),
    st.dictionaries(st.sampled_from(["field", "by", "encoding", "table"]), TEXTS, max_size=1),
)
def test_any_file_gets_a_report_or_a_message(address, name, content, options):
    query = urlencode({"tokenizers": 0, "name": "".join(name), **options})
    status, answer, _ = request(address, f"/api/evaluate?{query}", content)
    assert status in (200, 400), answer
    assert "tokwright-" not in answer


def test_a_dropped_file_is_read_as_asked_and_then_deleted(address, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    content = gzip.compress("body,lang\nHello world,eng\n".encode("utf-16"))
    query = (
        "tokenizers=0&name=Tides.CSV.gz&field=body&by=file,+lang&encoding=utf-16&all_metrics=true"
    )
    status, answer, _ = request(address, f"/api/evaluate?{query}", content)
    assert status == 200, answer
    assert "needs 2 tokens" in answer
    assert "round trip" in answer
    assert "eng" in json.loads(answer)["html"].partition("<h2>Examples")[2][:100]
    assert list(tmp_path.iterdir()) == []
