"""Training against gigabpe, tokenizers and sentencepiece: time, memory and held-out tokens."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sentencepiece
import tokenizers

import tokwright
from benchmarks import inputs
from benchmarks.environments import python_with
from benchmarks.processes import measure
from benchmarks.tables import note, print_table
from tests import real


@dataclass(frozen=True)
class Contest:
    algorithm: str
    size: int
    peer: str
    corpora: Sequence[str] = real.CORPORA


CONTESTS = {
    "bpe": Contest("bpe", 32_000, "gigabpe"),
    "wordpiece": Contest("wordpiece", 30_000, "tokenizers"),
    "unigram": Contest("unigram", 32_000, "sentencepiece", ("en", "ja")),
    "merges": Contest("bpe", 32_000, "tokenizers"),
}
PARTS = (*CONTESTS, "extend")
_USUAL_PARTS = ("bpe", "wordpiece", "extend")
"""Each of the others takes a peer minutes."""
_HELD_OUT_EVERY = 20
_WARM_UP_BYTES = 1_200_000
"""Enough for the fast engine to be loaded."""


@dataclass(frozen=True)
class Trained:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    folder: Path


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=_USUAL_PARTS)
    parser.add_argument("--corpora", nargs="+", choices=inputs.CORPORA)
    parser.add_argument("--megabytes", type=float, default=100, help="use this much of each corpus")


def run(parts: Sequence[str], corpora: Sequence[str] | None, megabytes: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        warm_up = inputs.first(reversed(inputs.warm_up_texts()), _WARM_UP_BYTES)
        (folder / "warm-up.txt").write_text("\n".join(warm_up), "utf-8")
        for contest in (CONTESTS[part] for part in parts if part in CONTESTS):
            rows = [
                _compare(contest, corpus, megabytes, folder)
                for corpus in corpora or contest.corpora
            ]
            header = ["corpus", "MB", "s", "peer, s", "ratio", "CPU ratio", "peak MB", "peer, MB"]
            header += ["held-out tokens, share of the peer's", "same merges"]
            title = f"{contest.algorithm} with {contest.size:,} entries against {contest.peer}"
            print_table(title, header, rows)
        if "extend" in parts:
            _extend_gpt2(megabytes, folder / "extended")


def _split(corpus: str, megabytes: float) -> tuple[list[str], list[str]]:
    """The documents to learn from, and those held out."""
    documents = inputs.first(inputs.texts(corpus), megabytes * 1e6)
    learned = [text for number, text in enumerate(documents) if number % _HELD_OUT_EVERY]
    return learned, documents[::_HELD_OUT_EVERY]


def _lines(documents: Sequence[str]) -> list[str]:
    """Every trainer reads a text file by lines. They differ on blank ones, and on `\\r`."""
    return [line for text in documents for line in text.splitlines() if line.strip()]


def _compare(contest: Contest, corpus: str, megabytes: float, folder: Path) -> list[object]:
    note(f"{contest.algorithm} on {corpus} against {contest.peer}")
    learned, held_out = map(_lines, _split(corpus, megabytes))
    text = folder / "text.txt"
    size = text.write_bytes("".join(f"{line}\n" for line in learned).encode())
    ours, theirs = (_train(library, contest, text) for library in ("tokwright", contest.peer))
    tokens = [_count(one.folder, contest, held_out) for one in (ours, theirs)]
    same = _merges(ours.folder) == _merges(theirs.folder) if contest is CONTESTS["merges"] else None
    return [
        *(corpus, size / 1e6, ours.seconds, theirs.seconds, theirs.seconds / ours.seconds),
        *(theirs.cpu_seconds / ours.cpu_seconds, ours.peak_mb, theirs.peak_mb),
        *(f"{tokens[0] / tokens[1]:.2%}", {True: "yes", False: "no", None: None}[same]),
    ]


def _train(library: str, contest: Contest, text: Path) -> Trained:
    python = python_with("gigabpe==0.1.0") if library == "gigabpe" else sys.executable
    out = text.parent / contest.algorithm / library
    worker = [python, "-m", "benchmarks.training_worker"]
    process = measure([*worker, library, contest.algorithm, contest.size, text, out])
    seconds, cpu_seconds = map(float, process.output.split())
    return Trained(seconds, cpu_seconds, process.peak_mb, out)


def _count(folder: Path, contest: Contest, texts: list[str]) -> int:
    """The number of tokens, by the library that owns the format."""
    if contest.peer == "sentencepiece":
        processor = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
        return sum(map(len, processor.encode(texts)))
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    return sum(map(len, tokenizer.encode_batch_fast(texts, add_special_tokens=False)))


def _merges(folder: Path) -> list[list[str]]:
    merges = json.loads((folder / "tokenizer.json").read_bytes())["model"]["merges"]
    return [merge.split(" ") if isinstance(merge, str) else merge for merge in merges]


def _extend_gpt2(megabytes: float, out: Path) -> None:
    from transformers import AutoTokenizer

    base = real.tokenizer_path("gpt2")
    tokwright.extend(base, _split("ja", megabytes)[0], out, add=8000)
    extended, rows = AutoTokenizer.from_pretrained(out, model_max_length=1 << 30), []
    for corpus in ("ja", "en"):
        held_out = _split(corpus, megabytes)[1]
        before = _count(base.parent, CONTESTS["bpe"], held_out)
        after = sum(map(len, extended(held_out)["input_ids"]))
        rows.append([corpus, f"{before:,}", f"{after:,}", f"{after / before:.2%}"])
    title = "GPT-2 extended by 8,000 tokens on ja, loaded by transformers: held-out tokens"
    print_table(title, ["corpus", "before", "after", "share"], rows)
