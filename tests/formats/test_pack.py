import hashlib
from compression import zstd
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import tokwright
from tests import real
from tests.formats import toys
from tokwright.errors import TokwrightError
from tokwright.formats import pack
from tokwright.models import Bpe, WordLevel
from tokwright.spec import Spec


def assert_same(first, second):
    assert type(first.model) is type(second.model)
    for field in fields(first.model):
        one, other = getattr(first.model, field.name), getattr(second.model, field.name)
        assert np.array_equal(one, other) if isinstance(one, np.ndarray) else one == other
    assert pack.digest(first) == pack.digest(second)


@pytest.mark.parametrize("name", ["smollm2", "minilm", "t5"])
def test_a_pack_holds_the_whole_spec_in_a_quarter_of_the_size(published, name):
    spec = published(name).spec
    data = pack.write(spec)
    copy = pack.read(data)
    assert_same(copy, spec)
    assert (copy.chat_template, copy.roles) == (spec.chat_template, spec.roles)
    assert (copy.saved_state, copy.added_tokens) == (spec.saved_state, spec.added_tokens)
    assert len(data) <= real.tokenizer_path(name).stat().st_size / 4


def test_a_sentencepiece_model_stays_one(published):
    spec = published("mistral-v1").spec
    assert_same(pack.read(pack.write(spec)), spec)


def chain(length):
    """Each piece is the one before it and one more letter."""
    merges = np.array([(size, 0, size + 1) for size in range(length - 1)], np.int32)
    return Bpe(["a" * (size + 1) for size in range(length)], merges)


@pytest.mark.parametrize(
    "model",
    [
        chain(200),
        Bpe(["a", None, "b", "ab"], np.array([[0, 2, 3]], np.int32), aliases={"A": 0}),
        Bpe(["a", "##b", "ab"], np.array([[0, 1, 2]], np.int32), continuing_prefix="##"),
        Bpe(["a"], np.zeros((0, 3), np.int32)),
        WordLevel(["\0", "", "\x01\n", None, "𓀀"], "\0"),
    ],
)
def test_odd_vocabularies_survive(model):
    assert_same(pack.read(pack.write(Spec(model))), Spec(model))


def test_a_pack_of_version_1_still_opens():
    """The file holds `toys.bpe()`."""
    tokenizer = tokwright.load(Path(__file__).with_name("version-1.pack"))
    expected = toys.bpe().encode(toys.TEXT).ids
    assert toys.ids(tokenizer, toys.TEXT, add_special_tokens=True) == expected


def test_any_cut_or_changed_byte_is_noticed():
    data = pack.write(Spec(chain(5)))
    for at in range(12, len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            with pytest.raises(TokwrightError, match="checksum"):
                pack.read(damaged)


def test_a_later_version_asks_for_an_upgrade():
    data = pack.write(Spec(chain(5)))
    with pytest.raises(TokwrightError, match=r"version 2.*Upgrade"):
        pack.read(data[:8] + b"\x02" + data[9:])


def test_merges_that_double_a_piece_without_end_are_refused(monkeypatch):
    merges = np.array([(level, level, level + 1) for level in range(60)], np.int32)
    monkeypatch.setattr(pack, "_joinable", lambda *_: np.arange(1, 61))
    with pytest.raises(TokwrightError, match="far too long"):
        pack.read(pack.write(Spec(Bpe(["a"] * 61, merges))))


def test_a_merge_of_a_hole_is_refused(monkeypatch):
    monkeypatch.setattr(pack, "_joinable", lambda *_: np.arange(0))
    model = replace(chain(3), pieces=["a", None, "aaa"])
    with pytest.raises(TokwrightError, match="not there"):
        pack.read(pack.write(Spec(model)))


@pytest.mark.parametrize(
    ("pieces", "message"),
    [(["a", "b", "ab", "b"], "more than one id"), (["a", "b", "ba"], "does not spell")],
)
def test_merges_that_mean_one_thing_as_ids_and_another_as_text_are_refused(pieces, message):
    with pytest.raises(TokwrightError, match=message):
        pack.read(pack.write(Spec(Bpe(pieces, np.array([[0, 1, 2]], np.int32)))))


def test_a_decompression_bomb_is_refused():
    stream = zstd.ZstdCompressor(level=1)
    packed = b"".join(stream.compress(bytes(1 << 20)) for _ in range(600)) + stream.flush()
    with pytest.raises(TokwrightError, match="unpacks to over 256 MiB"):
        pack.read(pack.MAGIC + b"\x01\0\0\0" + hashlib.sha256(packed).digest() + packed)
