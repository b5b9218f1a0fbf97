"""Library calls on strings in memory, by size and shape of text, and on long runs."""

import random
from collections.abc import Callable
from timeit import repeat

import tokwright
from benchmarks.sizes import SIZES
from benchmarks.tables import print_table
from tests import real
from tokwright.tokenizer import Tokenizer

_RUNS = {
    "one letter": "a",
    "spaces": " ",
    "digits": "0123456789",
    "DNA": "ACGT",
    "Han": "的一是不了人",
}
_RUN_LENGTHS = (1_000_000, 8_000_000)


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    return min(repeat(work, number=1, repeat=repeats))


def _warm(name: str) -> Tokenizer:
    tok = tokwright.load(real.tokenizer_path(name))
    tokwright.evaluate(tok, ["Load every kernel. " * 1_000] * 500)
    tok.decode_batch(tok.encode_batch(["Make the decoder."]))
    return tok


def _texts(size: str) -> list[str]:
    if size == "1.5GB":
        return _texts("150MB") * 10
    path = SIZES[size]()
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [text for file in files for text in real.jsonl_texts(file)]


def _calls(size: str) -> list[float]:
    tok, texts = _warm("gpt2"), _texts(size)
    rows = tok.encode_batch(texts)
    return [
        _seconds(work, repeats=2)
        for work in (
            lambda: tok.count(texts),
            lambda: tok.encode_batch(texts),
            lambda: tok.decode_batch(rows),
            lambda: tokwright.evaluate(tok, texts),
        )
    ]


def _growth(tok: Tokenizer, alphabet: str) -> str:
    texts = ["".join(random.Random(0).choices(alphabet, k=length)) for length in _RUN_LENGTHS]
    return " / ".join(f"{_seconds(lambda text=text: tok.count(text)):.2f}" for text in texts)


def run() -> None:
    names = ("count", "encode_batch", "decode_batch", "evaluate")
    rows = zip(names, *map(_calls, SIZES), strict=True)
    print_table("Library calls with GPT-2, warm, seconds", ["call", *SIZES], rows)
    toks = {name: _warm(name) for name in ("gpt2", "o200k", "mistral-v1", "mbert", "xlmr")}
    growth = [[name, *(_growth(tok, run) for run in _RUNS.values())] for name, tok in toks.items()]
    title = "count of one run of 1 million / 8 million characters, seconds"
    print_table(title, ["tokenizer", *_RUNS], growth)
