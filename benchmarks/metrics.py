"""`eval` of GPT-2 on the multi corpus with every metric on, beside TokEval, as whole processes."""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import pyarrow as pa

from benchmarks.environments import python_with
from benchmarks.processes import TOKWRIGHT, Measured, measure
from benchmarks.tables import note, print_table
from tests import real

Languages = dict[str, list[str]]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tokeval",
        metavar="SOURCE",
        help="a checkout or git URL of cimeister/tokenizer-intrinsic-evals; without it, only ours",
    )
    parser.add_argument(
        "--every", type=int, default=1, metavar="N", help="use every Nth document, for a quick look"
    )


def run(tokeval: str | None, every: int) -> None:
    with pa.input_stream(real.corpus_path("multi")) as stream:
        lines = stream.read().splitlines(keepends=True)[::every]
    languages: Languages = defaultdict(list)
    for document in map(json.loads, lines):
        languages[document["lang"]].append(document["text"])
    megabytes = sum(len(text.encode()) for texts in languages.values() for text in texts) / 1e6

    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "multi.jsonl")
        corpus.write_bytes(b"".join(lines))
        command = [*TOKWRIGHT, "eval", real.tokenizer_path("gpt2"), "--corpus", corpus, "--json"]
        command += ["--by", "lang"]
        note("eval, best of three")
        runs = {
            "eval, default metrics": measure(command, repeats=3),
            "eval --metrics all": measure([*command, "--metrics", "all"], repeats=3),
        }
        if tokeval:
            note("TokEval, once")
            runs["TokEval, no plots or code metrics"] = _tokeval(tokeval, languages, Path(scratch))
        else:
            note("TokEval has no release to install: pass --tokeval SOURCE to time it too")

    ours = runs["eval --metrics all"].seconds
    rows = [
        [
            name,
            one.seconds,
            one.cpu_seconds,
            one.peak_mb,
            megabytes / one.seconds,
            one.seconds / ours,
        ]
        for name, one in runs.items()
    ]
    header = ["command", "s", "CPU s", "peak MB", "MB/s", "time against --metrics all"]
    print_table(f"GPT-2 on {megabytes:.1f} MB in {len(languages)} languages", header, rows)


def _tokeval(source: str, languages: Languages, folder: Path) -> Measured:
    """Its plots and its syntax-tree metrics are off, since `eval` does no such work here."""

    def saved(name: str, value: object) -> Path:
        path = folder / f"{name}.json"
        path.write_text(json.dumps(value), encoding="utf-8")
        return path

    files = {
        name: {"name": name, "data_path": str(saved(name, [{"text": text} for text in texts]))}
        for name, texts in languages.items()
    }
    tokenizers = {"gpt2": {"class": "huggingface", "path": str(real.tokenizer_path("gpt2"))}}
    return measure(
        [
            # It writes a log into the current folder.
            *("sh", "-c", 'cd "$0" && exec "$@"', folder),
            python_with("transformers==5.27.1", source).with_name("tokenizer-analysis"),
            *("--tokenizer-config", saved("tokenizers", tokenizers)),
            *("--language-config", saved("languages", {"languages": files})),
            *("--samples-per-lang", max(map(len, languages.values()))),
            *("--output-dir", folder / "results", "--no-plots", "--no-code-ast"),
        ],
        env={"HF_HUB_OFFLINE": "1"},
    )
