"""Spans under random mixes of normalizers, splitters and models."""

from random import Random

import pytest
from tokenizers import AddedToken, Regex, models, normalizers
from tokenizers import pre_tokenizers as splitters

from tests.inspection import toys
from tokwright.spans.spans import text_spans

NORMALIZERS = [
    *(normalizers.NFC(), normalizers.NFD(), normalizers.NFKC(), normalizers.NFKD()),
    *(normalizers.Lowercase(), normalizers.StripAccents(), normalizers.Strip()),
    *(normalizers.Nmt(), normalizers.BertNormalizer(), normalizers.Prepend("▁")),
    *map(normalizers.Replace, [Regex(" {2,}"), "''", "ab", " ", "\r\n"], [" ", '"', "", "▁", "\n"]),
]
SPLITTERS = [
    *(splitters.Whitespace(), splitters.WhitespaceSplit(), splitters.BertPreTokenizer()),
    *(splitters.Punctuation(), splitters.Punctuation("removed"), splitters.Digits(True)),
    *(splitters.UnicodeScripts(), splitters.CharDelimiterSplit("b")),
]
SPELLERS = [
    *([], [], [splitters.Metaspace()], [splitters.Metaspace(prepend_scheme="first", split=False)]),
    *([splitters.ByteLevel()], [splitters.ByteLevel(add_prefix_space=False)]),
]
PARTS = [*"abA1, \n\t\0éﬁİΣß鱼𓀀한▁'²½¨\u0323\u200d\u200b\xa0\u3000\ufffd"]
PARTS += ["ab", "the", "  ", "\r\n", "e\u0301", "ㄱㅏ", "''", "ｶﾞ", "zorb"]
KNOWN = ["?!", *toys.LETTERS, *"▁ ,1é"]
MERGES = [("a", "b"), ("▁", "a")]
MODELS = [
    lambda: toys.bpe(KNOWN, MERGES, unk_token="?!"),
    lambda: toys.bpe(KNOWN, MERGES, unk_token="?!", fuse_unk=True),
    lambda: toys.bpe([*KNOWN, *toys.FALLBACK], MERGES, unk_token="?!", byte_fallback=True),
    lambda: models.Unigram([(piece, -3.0) for piece in [*KNOWN, "▁the", "ab"]], 0),
    lambda: models.WordPiece(toys.numbered(KNOWN + [f"##{one}" for one in KNOWN]), unk_token="?!"),
]


def random_tokenizer(random):
    speller = random.choice(SPELLERS)
    as_bytes = any(isinstance(step, splitters.ByteLevel) for step in speller)
    byte_merges = [("a", "b"), ("Ġ", "a"), ("Ã", "©")]
    tokenizer = toys.build(
        toys.bpe(toys.BYTES, byte_merges) if as_bytes else random.choice(MODELS)(),
        normalizer=normalizers.Sequence(random.sample(NORMALIZERS, random.randrange(3))),
        pre_tokenizer=splitters.Sequence(random.sample(SPLITTERS, random.randrange(2)) + speller),
    )
    if random.random() < 0.3:
        tokenizer.add_tokens([AddedToken("zorb", normalized=random.random() < 0.5)])
    return tokenizer


@pytest.mark.parametrize("seed", range(8))
def test_spans_are_in_order_and_meet_the_librarys_offsets(seed):
    """The library's offsets can be too narrow or too wide, but they touch the right text."""
    random = Random(seed)
    for library in (random_tokenizer(random) for _ in range(10)):
        tokenizer = toys.load(library)
        for _ in range(25):
            text = "".join(random.choices(PARTS, k=random.randrange(1, 7)))
            spans, encoding = text_spans(tokenizer, text), library.encode(text)
            begins, ends = spans.begin.tolist(), spans.end.tolist()
            case = (text, library.normalizer, library.pre_tokenizer, encoding.tokens)
            assert (begins, ends) == (sorted(begins), sorted(ends)), case
            for id_, begin, end, theirs in zip(
                encoding.ids, begins, ends, encoding.offsets, strict=True
            ):
                spelled = tokenizer.vocabulary.token_bytes[id_].strip()
                if spelled and spelled.isascii() and id_ != tokenizer.spec.unk_id:
                    assert max(begin, theirs[0]) < min(end, theirs[1]), case
