"""A token's span covers the text that it came from."""

import unicodedata
from functools import cache

import numpy as np
import pytest
import sentencepiece
from tokenizers import AddedToken, Regex, models, normalizers, pre_tokenizers

import tokwright
from tests import real
from tests.inspection import toys
from tokwright.batch import TextBatch
from tokwright.engines.reference import reference_engine
from tokwright.samples.generated import generated_texts
from tokwright.samples.hard import HARD_TEXTS
from tokwright.spans.groups import token_groups
from tokwright.spans.spans import batch_spans, text_spans

TEXTS = [*HARD_TEXTS, *generated_texts(300, seed=5)]
PUBLISHED = ["gpt2", "pythia", "roberta", "bert-uncased", "mbert", "t5", "xlmr", "deepseek"]
PUBLISHED += ["t5-spm", "mistral-v1", "llama3", "qwen", "tekken"]
GGUFS = ["bert-bge", "llama-spm", "falcon"]
CONVERTED = {"vocab": "bert-cased", "pack": "gpt2", "utok": "cl100k"}


def _unigram(**options):
    pieces = ["<unk>", "▁", *toys.LETTERS, "▁the", "in", *toys.FALLBACK]
    model = models.Unigram([(piece, -3.0) for piece in pieces], 0, **options)
    return toys.build(model, pre_tokenizer=pre_tokenizers.Metaspace())


QUOTES = normalizers.Sequence([normalizers.Replace("''", '"'), normalizers.NFKD()])
TOYS = {
    "nfkc bytes": lambda: toys.staged(toys.byte_bpe(), normalizer=normalizers.NFKC()),
    "quotes": lambda: toys.staged(toys.byte_bpe(), normalizer=QUOTES),
    "digit runs": lambda: toys.staged(
        toys.byte_bpe(), normalizer=normalizers.Replace(Regex("1+"), "#")
    ),
    "prefix space": lambda: toys.staged(toys.byte_bpe(), pre_tokenizer=pre_tokenizers.ByteLevel()),
    "llama": toys.llama_like,
    "unigram": _unigram,
    "unigram fallback": lambda: _unigram(byte_fallback=True),
    "unfused": lambda: toys.build(toys.bpe(["?!", *toys.LETTERS], unk_token="?!")),
    "fused": lambda: toys.build(
        toys.bpe(["?!", " ", *toys.LETTERS], unk_token="?!", fuse_unk=True)
    ),
    "words": lambda: toys.build(
        models.WordLevel(toys.numbered(["?!", "a", "b", "the", ","]), "?!"),
        pre_tokenizer=pre_tokenizers.Whitespace(),
    ),
}
SENTENCEPIECES = {
    "spm": {},
    "spm fallback": {"byte_fallback": True, "model_type": "bpe"},
    "spm suffix": {"treat_whitespace_as_suffix": True},
    "spm raw": {"normalization_rule_name": "identity", "remove_extra_whitespaces": False},
}


@cache
def toy(name):
    if name in SENTENCEPIECES:
        return toys.load_sentencepiece(**SENTENCEPIECES[name])
    return toys.load(TOYS[name]())


@pytest.fixture(params=[*PUBLISHED, *TOYS, *SENTENCEPIECES])
def tokenizer(request, published):
    return published(request.param) if request.param in PUBLISHED else toy(request.param)


def pairs(tokenizer, text, **options):
    spans = text_spans(tokenizer, text, **options)
    return list(zip(spans.begin.tolist(), spans.end.tolist(), strict=True))


def surfaces(tokenizer, text, **options):
    return [text[begin:end] for begin, end in pairs(tokenizer, text, **options)]


def solid(text):
    return "".join(text.replace("▁", " ").split())


def test_each_group_of_tokens_spells_its_own_text(tokenizer):
    assert_groups_spell_their_text(tokenizer, TEXTS)


@pytest.mark.parametrize("name", GGUFS)
def test_spans_of_a_gguf_vocabulary(data, name):
    tokenizer = tokwright.load(data / "ggml-vocab" / f"ggml-vocab-{name}.gguf")
    assert_groups_spell_their_text(tokenizer, HARD_TEXTS)


@pytest.mark.parametrize("target", CONVERTED)
def test_spans_of_the_other_formats(published, tmp_path, target):
    tokwright.convert(published(CONVERTED[target]), tmp_path / "made", to=target)
    tokenizer = tokwright.load(tmp_path / "made", family="cl100k" if target == "utok" else None)
    assert_groups_spell_their_text(tokenizer, HARD_TEXTS)


def assert_groups_spell_their_text(tokenizer, texts):
    normalize = reference_engine(tokenizer.spec).normalize
    for text in texts:
        spans = text_spans(tokenizer, text)
        assert (np.diff(spans.byte_begin) >= 0).all() and (np.diff(spans.byte_end) >= 0).all()
        groups, position = token_groups(text, spans), 0
        for index in range(len(groups)):
            ids = spans.ids.ids[groups.offsets[index] : groups.offsets[index + 1]]
            begin, end = groups.begin[index], groups.end[index]
            assert position <= begin <= end <= len(text), text
            assert solid(normalize(text[position:begin])) == "", text
            expected, position = solid(normalize(text[begin:end])), end
            if tokenizer.spec.unk_id not in ids:
                spelled = b"".join(tokenizer.vocabulary.token_bytes[id_] for id_ in ids)
                # Unigram takes text that spells `<0x41>` for that piece.
                assert expected in (solid(spelled.decode()), tokenizer.spec.pieces[ids[0]]), text
        assert solid(normalize(text[position:])) == "", text


def test_a_batch_has_the_spans_of_its_texts(tokenizer):
    batch = TextBatch.from_texts(TEXTS)
    spans = batch_spans(tokenizer, batch, tokenizer.encode_batch(TEXTS))
    shift = np.repeat(batch.offsets[:-1], spans.ids.lengths)
    alone = [text_spans(tokenizer, text) for text in TEXTS]
    for name in ("byte_begin", "byte_end"):
        expected = np.concatenate([getattr(one, name) for one in alone])
        assert (getattr(spans, name) - shift).tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["gpt2", "llama3", "mistral-v1"])
def test_byte_spans_are_exact(published, name):
    tokenizer = published(name)
    for text in (text for text in TEXTS if "▁" not in text):
        spans = text_spans(tokenizer, text)
        cut = [text.encode()[b:e] for b, e in zip(spans.byte_begin, spans.byte_end, strict=True)]
        spelled = [tokenizer.vocabulary.token_bytes[id_] for id_ in spans.ids.ids]
        assert b"".join(cut) == text.encode()
        assert cut[1:] == spelled[1:]


@pytest.mark.parametrize("name", ["bert-cased", "words", "unfused", "fused"])
def test_unknowns_cover_what_tokenizers_says_they_do(published, name):
    tokenizer = toy(name) if name in TOYS else published(name)
    engine = reference_engine(tokenizer.spec)
    unchanged = [text for text in TEXTS if solid(engine.normalize(text)) == solid(text)]
    assert len(unchanged) > 200
    for text in unchanged:
        if name != "bert-cased" or text.isprintable():
            encoding = engine.tokenizer(False).encode(text, add_special_tokens=False)
            assert pairs(tokenizer, text) == encoding.offsets, text


@pytest.mark.parametrize("name", ["t5-spm", "xlmr-spm"])
def test_spans_agree_with_sentencepiece_where_it_gives_every_token_text(published, name):
    processor = sentencepiece.SentencePieceProcessor(model_file=str(real.tokenizer_path(name)))
    compared = 0
    for text in TEXTS:
        pieces = processor.encode(text, return_type="proto").pieces
        # sentencepiece gives a character that expands to only the last of its tokens.
        expands = any(len(unicodedata.normalize("NFKC", one)) > 1 for one in text)
        if not expands and all(piece.end > piece.begin for piece in pieces[1:]):
            spans = text_spans(published(name), text)
            ours = list(zip(spans.byte_begin.tolist(), spans.byte_end.tolist(), strict=True))
            assert ours[1:] == [(piece.begin, piece.end) for piece in pieces[1:]], text
            compared += 1
    assert compared > 300


def test_each_token_of_a_split_character_has_its_whole_span(published):
    assert pairs(published("deepseek"), "a𓀀b") == [(0, 1), (1, 2), (1, 2), (1, 2), (2, 3)]


def test_a_word_start_mark_alone_has_no_text(published):
    assert pairs(published("xlmr"), "鱼") == [(0, 0), (0, 1)]


def test_a_composed_character_covers_its_parts(published):
    assert surfaces(published("pythia"), "cafe\u0301!")[-2:] == ["e\u0301", "!"]


def test_each_token_of_an_expansion_covers_the_character():
    assert pairs(toy("nfkc bytes"), "a\ufb01b") == [(0, 1), (1, 2), (1, 2), (2, 3)]


def test_spans_do_not_slip_after_a_dropped_character():
    tokenizer = toys.load(toys.build(toys.bpe(toys.LETTERS, [("a", "b")])))
    assert surfaces(tokenizer, "aÉb Ωc" * 2) == ["aÉb", "c"] * 2


def test_text_that_the_splitter_removes_is_in_no_token():
    splitter = pre_tokenizers.Split("<br>", "removed")
    tokenizer = toys.load(toys.build(toys.bpe([*toys.LETTERS, "<"]), pre_tokenizer=splitter))
    assert pairs(tokenizer, "a<br>b<r") == [(0, 1), (5, 6), (6, 7), (7, 8)]


def test_added_tokens_cover_their_spelling_and_the_spaces_that_they_strip(published):
    assert surfaces(published("roberta"), "a \n<mask> b", parse_special=True)[1] == " \n<mask>"
    text = "A [MASK][UNK]𓀀 É"
    expected = ["A", "[MASK]", "[UNK]", "𓀀", "É"]
    assert surfaces(published("bert-uncased"), text, parse_special=True) == expected
    llama = toys.llama_like()
    llama.add_tokens([AddedToken("<x>", rstrip=True, normalized=False)])
    assert "".join(surfaces(toys.load(llama), "a <x>  b")) == "a <x>  b"


@pytest.mark.parametrize("name", ["words", "fused", "unigram"])
def test_an_unknown_ends_where_an_added_token_starts(name):
    tokenizer = TOYS[name]()
    tokenizer.add_tokens(["éx"])
    assert list(filter(None, surfaces(toys.load(tokenizer), "Ωééx"))) == ["Ωé", "éx"]


def test_a_word_start_mark_that_is_spelled_in_bytes_shifts_nothing():
    tokenizer = toys.staged(toys.byte_bpe(), normalizer=normalizers.Prepend("▁"))
    assert surfaces(toys.load(tokenizer), "ab") == ["", "", "", "a", "b"]


def test_a_mark_that_is_added_inside_an_expansion_has_its_character():
    splitter = pre_tokenizers.Sequence([pre_tokenizers.Digits(), pre_tokenizers.Metaspace()])
    tokenizer = toys.staged(
        _unigram(byte_fallback=True), normalizer=normalizers.NFKC(), pre_tokenizer=splitter
    )
    assert set(pairs(toys.load(tokenizer), "½")[1:]) == {(0, 1)}


def test_groups_hold_whole_graphemes(published):
    text = "hi 👩🏽\u200d🔬 q\u0323\r\n🇯🇵🇫🇷🇯"
    groups = token_groups(text, text_spans(published("gpt2"), text))
    shown = [text[begin:end] for begin, end in zip(groups.begin, groups.end, strict=True)]
    assert shown == ["hi", " 👩🏽\u200d🔬", " q\u0323", "\r", "\n", "🇯🇵", "🇫🇷", "🇯"]
