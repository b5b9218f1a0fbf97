"""Tokenizers small enough to read, built with the tokenizers library itself."""

import shlex
import sys

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

MERGES = [("b", "c"), ("a", "b"), ("ab", "c"), ("Ġ", "a"), ("1", "2"), ("12", "3"), ("'", "S")]
"""`abc` is an entry, but merging gives a + bc."""
PATTERN = r"(?i:'s)| ?\p{L}+|\p{N}{1,3}|\s+|[^\s\p{L}\p{N}]+"


def byte_level(merges=MERGES, pattern=PATTERN, ignore_merges=True, nfc=True, more=()):
    pieces = sorted(pre_tokenizers.ByteLevel.alphabet()) + ["".join(pair) for pair in MERGES]
    pieces += more
    vocab = {piece: id_ for id_, piece in enumerate(pieces)}
    toy = Tokenizer(models.BPE(vocab, list(merges), ignore_merges=ignore_merges))
    if nfc:
        toy.normalizer = normalizers.NFC()
    toy.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(pattern), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    toy.decoder = decoders.ByteLevel()
    toy.add_special_tokens(["<|end|>"])
    toy.post_processor = processors.TemplateProcessing(
        "$A <|end|>", special_tokens=[("<|end|>", len(pieces))]
    )
    return toy


def llama_like(prepend_scheme):
    pieces = ["<unk>", "<s>", *(f"<0x{byte:02X}>" for byte in range(256)), *"▁cat", "▁c", "at"]
    vocab = {piece: id_ for id_, piece in enumerate(pieces)}
    model = models.BPE(vocab, [("▁", "c"), ("a", "t")], unk_token="<unk>", byte_fallback=True)
    toy = Tokenizer(model)
    toy.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=prepend_scheme, split=False)
    toy.add_special_tokens(["<unk>", "<s>"])
    return toy


def saved(toy, path):
    path.parent.mkdir(exist_ok=True)
    toy.save(str(path))
    return path


_PROGRAM = """
import json, os, sys, time
{setup}
for line in sys.stdin:
    request = json.loads(line)
    text = request["text"]
    {fault}
    print(json.dumps({{"ids": {ids}}}), flush=True)
"""
_LIBRARY = """
import tokenizers
toy = tokenizers.Tokenizer.from_file({file!r})
def encode(text):
    toy.encode_special_tokens = not request["parse_special"]
    return toy.encode(text, add_special_tokens=request["add_special_tokens"]).ids
"""


def program(folder, fault="pass", file=None):
    """An `exec:` name. It runs the line `fault`, then gives the file's ids or the text's bytes."""
    setup = _LIBRARY.format(file=str(file)) if file else ""
    ids = "encode(text)" if file else "list(text.encode())"
    script = folder / f"port {len(list(folder.glob('port *.py')))}.py"
    script.write_text(_PROGRAM.format(setup=setup, fault=fault, ids=ids), encoding="utf-8")
    return "exec:" + shlex.join([sys.executable, str(script)])
