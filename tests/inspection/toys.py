"""Tiny tokenizers, built with the tokenizers library, for cases that no published one shows."""

import io
from functools import cache

import sentencepiece
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

import tokwright
from tokwright.formats import sentencepiece_model, tokenizer_json
from tokwright.samples.hard import HARD_TEXTS

BYTES = sorted(pre_tokenizers.ByteLevel.alphabet())
FALLBACK = [f"<0x{byte:02X}>" for byte in range(256)]
LETTERS = list("abcdefghijklmnopqrstuvwxyz")


def numbered(pieces):
    return {piece: id_ for id_, piece in enumerate(pieces)}


def build(model, **stages):
    return staged(Tokenizer(model), **stages)


def staged(tokenizer, **stages):
    for name, stage in stages.items():
        setattr(tokenizer, name, stage)
    return tokenizer


def bpe(alphabet, merges=(), extra=(), **options):
    pieces = [*alphabet, *(left + right for left, right in merges), *extra]
    return models.BPE(numbered(dict.fromkeys(pieces)), list(merges), **options)


def byte_bpe(merges=(), extra=(), alphabet=BYTES, **options):
    return build(
        bpe(alphabet, merges, extra, **options),
        pre_tokenizer=pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoder=decoders.ByteLevel(),
    )


def llama_like(fallback=FALLBACK, merges=(("▁", "a"),)):
    """The pipeline of Llama 2's tokenizer.json: the normalizer puts `▁` in front."""
    alphabet = ["<unk>", *fallback, "▁", *LETTERS]
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    return build(
        bpe(alphabet, merges, unk_token="<unk>", byte_fallback=True, fuse_unk=True),
        normalizer=normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
        decoder=decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)]),
    )


def load(tokenizer):
    return tokwright.load(tokenizer_json.read(tokenizer.to_str()))


@cache
def sentencepiece_bytes(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(HARD_TEXTS[:55]),
        model_writer=model,
        vocab_size=600,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def load_sentencepiece(**options):
    return tokwright.load(sentencepiece_model.read(sentencepiece_bytes(**options)))
