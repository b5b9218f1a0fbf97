"""Small SentencePiece models, trained by that library, with the settings that real ones lack."""

import io
from functools import cache

import sentencepiece

_LINES = [
    "The quick brown fox jumps over the lazy dog, and these geese see it.",
    "She sells <0 or 4 or 12 sea shells; the rest is history, or so they say.",
    "    indented  text with   runs of spaces (and brackets) <sep> between parts",
    "吾輩は猫である。名前はまだ無い。",
]
_USER_DEFINED = {"user_defined_symbols": ["<sep>", "se", "(+)"]}
SETTINGS = {
    "bpe": {"model_type": "bpe", **_USER_DEFINED},
    "bpe-bytes": {
        "model_type": "bpe",
        "byte_fallback": True,
        "vocab_size": 380,
        "add_dummy_prefix": False,
        "remove_extra_whitespaces": False,
        **_USER_DEFINED,
    },
    "unigram-bytes": {"byte_fallback": True, "vocab_size": 380, **_USER_DEFINED},
    "across-words": {"split_by_whitespace": False, "remove_extra_whitespaces": False},
    "nfkc": {"normalization_rule_name": "nmt_nfkc", "unk_id": 3, "pad_id": 0},
    "char": {"model_type": "char"},
    "word": {"model_type": "word"},
    "suffix": {"treat_whitespace_as_suffix": True},
}


@cache
def trained(name):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(_LINES * 3),
        model_writer=model,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **{"vocab_size": 120, "normalization_rule_name": "identity", **SETTINGS[name]},
    )
    return model.getvalue()
