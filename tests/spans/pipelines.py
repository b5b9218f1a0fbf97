"""Random mixes of normalizers, splitters and models."""

from tokenizers import AddedToken, Regex, models, normalizers
from tokenizers import pre_tokenizers as splitters

from tests.inspection import toys

NORMALIZERS = [
    *(normalizers.NFC(), normalizers.NFD(), normalizers.NFKC(), normalizers.NFKD()),
    *(normalizers.Lowercase(), normalizers.StripAccents(), normalizers.Strip()),
    *(normalizers.Nmt(), normalizers.BertNormalizer(), normalizers.Prepend("▁")),
    *map(
        normalizers.Replace,
        [Regex(" {2,}"), "''", "ab", " ", "\r\n"],
        [" ", '"', "", "▁", "\n"],
        strict=True,
    ),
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
