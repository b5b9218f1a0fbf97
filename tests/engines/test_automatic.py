import pickle
import subprocess
import sys

import numpy as np
import pytest

import tokwright
from tests import real
from tests.engines.made_up import bpe, with_added
from tokwright.batch import Ragged, TextBatch
from tokwright.engines import automatic
from tokwright.engines.automatic import WORTH_TABLES, AutomaticEngine
from tokwright.engines.engine import Specials
from tokwright.engines.fast.encoder import FastEncoder
from tokwright.errors import EngineMismatchError, UnsupportedError
from tokwright.models import WordLevel
from tokwright.spec import Spec
from tokwright.tokenizer import Tokenizer

pytestmark = pytest.mark.usefixtures("scratch_tables")

SPLIT = ({"type": "WhitespaceSplit"},)
SPEC = Spec(bpe("ab", ["a b"]), (), SPLIT)
WHOLE_WORDS = Spec(WordLevel(["?", "ab"], "?"), (), SPLIT)


@pytest.fixture
def faulty(monkeypatch):
    """A tokenizer whose fast engine lacks the merge."""
    build = FastEncoder.__init__
    monkeypatch.setattr(automatic, "CHECK_EVERY", 1)
    monkeypatch.setattr(FastEncoder, "__init__", lambda self, _: build(self, Spec(bpe("ab"))))
    return Tokenizer("faulty", AutomaticEngine(SPEC, force_fast=True), None)


def test_a_short_text_does_not_load_numba(monkeypatch):
    monkeypatch.undo()
    code = (
        "import sys, tokwright as t; print(t.load(sys.argv[1]).count('hi'), 'numba' in sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-c", code, real.tokenizer_path("gpt2")], capture_output=True, text=True
    )
    assert run.stdout.split() == ["1", "False"], run.stderr


def test_the_fast_engine_takes_over_once_enough_text_has_come():
    tok, names = tokwright.load(SPEC), []
    for _ in range(3):
        assert tok.encode("ab a".ljust(WORTH_TABLES * 2 // 5)).tolist() == [2, 0]
        names.append(tok.engine.name)
    assert names == ["reference", "reference", "fast"]


def test_a_large_list_goes_to_the_fast_engine_from_its_first_text(monkeypatch):
    tok = tokwright.load(SPEC)
    monkeypatch.setattr(tok.engine.reference, "encode", None)
    assert tok.count(["ab a " * 100] * (WORTH_TABLES // 400)) == WORTH_TABLES // 2


def test_a_copy_starts_on_the_engine_that_the_original_had_reached():
    tok = tokwright.load(SPEC)
    tok.encode(" " * WORTH_TABLES)
    assert pickle.loads(pickle.dumps(tok)).engine.name == "fast"


def test_what_the_fast_engine_cannot_run_stays_on_the_reference():
    engine = AutomaticEngine(WHOLE_WORDS, expected=WORTH_TABLES)
    assert engine.encode_text("ab a").tolist() == [1, 0]
    assert engine.decode_texts(Ragged.from_lists([[1, 0]])) == ["ab ?"]
    assert engine.name == "reference"


def test_forcing_it_then_says_why_not():
    with pytest.raises(UnsupportedError, match=r"whole words.*Leave out 'fast:'"):
        AutomaticEngine(WHOLE_WORDS, force_fast=True)


def test_forcing_it_also_holds_when_specials_are_parsed():
    engine = AutomaticEngine(with_added(SPEC, ("<s>", {"single_word": True})), force_fast=True)
    with pytest.raises(UnsupportedError, match="whole word"):
        engine.encode_text("a", Specials(parse=True))
    with pytest.raises(UnsupportedError, match="whole word"):
        engine.encode(TextBatch.from_texts(["a"]), Specials(parse=True))


@pytest.mark.parametrize(
    "call",
    [
        lambda tok: len(tok.encode("ab ab")),
        lambda tok: tok.count(["ab", "ab"]),
        lambda tok: len(tok.encode_batch(["ab ab"]).ids),
    ],
)
def test_a_mismatch_is_reported_and_the_reference_does_the_job(faulty, call, caplog):
    assert call(faulty) == 2
    assert faulty.engine.name == "reference"
    assert "different ids for 'ab" in caplog.text


def test_a_mismatch_late_in_a_job_redoes_all_of_it(faulty, monkeypatch):
    monkeypatch.setattr(automatic, "CHECK_EVERY", 500_000)
    texts = ["ab" + " " * 3_000] * 1_000 + ["ab " * 1_000] * 400
    assert np.array_equal(faulty.encode_batch(texts, threads=2).ids, np.full(401_000, 2))


def test_a_mismatch_on_texts_that_cannot_be_read_again_is_an_error(faulty):
    with pytest.raises(EngineMismatchError, match="reference:"):
        faulty.count(iter(["ab"]))


def test_a_copy_does_not_go_back_to_an_engine_that_was_caught_out(faulty):
    faulty.encode("ab")
    assert pickle.loads(pickle.dumps(faulty)).engine.name == "reference"


def test_more_runs_of_marks_than_can_be_remembered_still_get_their_ids():
    marks = [chr(point) for point in range(0x300, 0x315)]
    spec = Spec(bpe(["x", *marks]), ({"type": "NFD"},))
    engine = AutomaticEngine(spec, force_fast=True)
    ids = np.random.default_rng(0).integers(1, len(marks), (6_000, 100))
    ids[:, 0] = 0
    text = "".join(spec.model.pieces[id_] for id_ in ids.ravel().tolist())
    assert np.array_equal(engine.encode_text(text), ids.ravel())
    assert engine.encode_text(text[:100]).tolist() == ids[0].tolist()
