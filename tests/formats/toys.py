"""Tiny tokenizer files of every format, made with the libraries that own them or by hand."""

import base64
import json
from functools import cache

from tokenizers import (
    AddedToken,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

LINES = [
    "The ferry left at dawn, and then the other ferry left.",
    "def total(items):\n    return sum(items) + 1234",
    "Grüße aus Köln! 吾輩は猫である。",
]
TEXT = "The ferry's other items: 1234, Grüße <tool>\n  猫!"
WORDS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "the",
    "The",
    "fer",
    "##ry",
    "##s",
    ",",
    "猫",
]
TOKENS = [bytes([byte]) for byte in range(256)] + [b"he", b"er", b" t", b" the", b"ry", b"erry"]
PATTERN = r" ?\p{L}+|\p{N}|[^\p{L}\p{N}]"


def ids(tokenizer, text, **options):
    return tokenizer.encode(text, **options).tolist()


@cache
def _bpe():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=300,
        special_tokens=["<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(LINES, trainer)
    tokenizer.add_tokens([AddedToken("<tool>", normalized=False)])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", 0)])
    return tokenizer.to_str()


def bpe():
    return Tokenizer.from_str(_bpe())


def wordpiece(lowercase=True):
    tokenizer = Tokenizer(models.WordPiece(dict(zip(WORDS, range(99), strict=False))))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(WORDS[:5])
    return tokenizer


def unigram():
    pieces = ["<unk>", "</s>", "▁", "▁The", "▁fer", "ry", *"Thefry"]
    tokenizer = Tokenizer(models.Unigram([(p, -1.5 - n / 7) for n, p in enumerate(pieces)], 0))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Replace("’", "'")])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens(pieces[:2])
    return tokenizer


def rank_file(tokens=TOKENS):
    return b"".join(b"%b %d\n" % (base64.b64encode(one), rank) for rank, one in enumerate(tokens))


def utok_payload(tokens=TOKENS):
    """Before compression. No token may have 128 bytes or more."""
    entries = b"".join(bytes([len(token)]) + token for token in tokens)
    return b"UTOK1\n" + len(tokens).to_bytes(4, "little") + entries


def tekken(**changes):
    """30 special ids, and then all tokens but the last."""
    config = {
        "pattern": PATTERN,
        "default_vocab_size": 30 + len(TOKENS) - 1,
        "default_num_special_tokens": 30,
        "version": "v3",
    }
    vocab = [
        {"rank": rank, "token_bytes": base64.b64encode(token).decode(), "token_str": None}
        for rank, token in enumerate(TOKENS)
    ]
    return {"config": config, "vocab": vocab} | changes


def save(path, content):
    """Write bytes, text, a tokenizers object or JSON, and give the path back."""
    if isinstance(content, Tokenizer):
        content = content.to_str()
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
