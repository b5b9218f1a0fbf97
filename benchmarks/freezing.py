"""`freeze` against datatrove's tokenizer step, and `verify`, as whole processes."""

import argparse
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks import inputs
from benchmarks.environments import FOLDER, python_with
from benchmarks.processes import TOKWRIGHT, Measured, measure
from benchmarks.sizes import SIZES
from benchmarks.tables import note, print_table
from tests import real
from tokwright.threads import thread_count

PARTS = ("peer", "options", "scale")
_DATATROVE = ("datatrove==0.10.1", "tokenizers==0.23.3", "orjson", "regex")
_EOS = {"gpt2": "<|endoftext|>", "llama3": "<|end_of_text|>"}
_OPTIONS = ("--format raw", "--format megatron", "--format llmc", "--shuffle 0", "--threads 1")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--tokenizers", nargs="+", choices=tuple(_EOS), default=["gpt2"])
    parser.add_argument(
        "--tasks",
        nargs="+",
        type=int,
        default=[thread_count(None)],
        help="datatrove's processes: one a core by default, or 1, which encodes on all cores",
    )
    parser.add_argument("--corpus", type=Path, help="a folder of JSONL files, for the five corpora")


def run(
    parts: Sequence[str], tokenizers: Sequence[str], tasks: Sequence[int], corpus: Path | None
) -> None:
    corpus = corpus.resolve() if corpus else inputs.corpus_folder()
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        out = Path(scratch) / "out"
        note("compiling the kernels")
        for name in tokenizers:
            _freeze(name, corpus, out)
        if "peer" in parts:
            rows = [
                row for name in tokenizers for row in _against_datatrove(name, corpus, out, tasks)
            ]
            header = ["tokenizer", "program", "s", "CPU, s", "MB", "times our time"]
            print_table("freeze against datatrove, writing the same ids", header, rows)
        header = ["freeze, s", "MB", "verify, s", "MB", "verify --corpus, s", "MB"]
        if "options" in parts:
            rows = [[one, *_cycle(tokenizers[0], corpus, out, *one.split())] for one in _OPTIONS]
            print_table(f"freeze and verify, {tokenizers[0]}", ["options", *header], rows)
        if "scale" in parts:
            rows = [["1.5GB", *_cycle(tokenizers[0], SIZES["1.5GB"](), out)]]
            print_table(f"Ten times the five corpora, {tokenizers[0]}", ["text", *header], rows)


def _freeze(name: str, corpus: Path, out: Path, *options: str) -> Measured:
    shutil.rmtree(out, ignore_errors=True)
    tokenizer = real.tokenizer_path(name)
    return measure([*TOKWRIGHT, "freeze", tokenizer, "--corpus", corpus, "--out", out, *options])


def _against_datatrove(
    name: str, corpus: Path, out: Path, task_counts: Sequence[int]
) -> list[list[object]]:
    same = ["--format", "datatrove", "--bos", "none", "--eos", _EOS[name], "--parse-special"]
    ours = min((_freeze(name, corpus, out, *same) for _ in range(3)), key=lambda one: one.seconds)
    runs = {"tokwright freeze, best of three": ours}
    tokenizer = inputs.as_tokenizer_json(name)
    script = [python_with(*_DATATROVE), "-m", "benchmarks.datatrove_script", tokenizer, _EOS[name]]
    for tasks in task_counts:
        note(f"datatrove with {name}, tasks={tasks}")
        shutil.rmtree(out)
        runs[f"datatrove, tasks={tasks}"] = measure([*script, corpus, out, tasks])
    # Their files must hold the ids that we give for the corpus.
    measure([*TOKWRIGHT, "verify", out / "tokens", "--tokenizer", tokenizer, "--corpus", corpus])
    return [
        [name, program, one.seconds, *_usage(one, program), one.seconds / ours.seconds]
        for program, one in runs.items()
    ]


def _usage(process: Measured, program: str) -> tuple[float | None, float | None]:
    """datatrove's pool is started by a server process, whose children are not counted."""
    whole = "tasks=" not in program or program.endswith("tasks=1")
    return (process.cpu_seconds, process.peak_mb) if whole else (None, None)


def _cycle(name: str, corpus: Path, out: Path, *options: str) -> list[float]:
    note(f"freeze and verify {corpus.name} {' '.join(options)}")
    runs = [_freeze(name, corpus, out, *options), measure([*TOKWRIGHT, "verify", out])]
    runs.append(measure([*TOKWRIGHT, "verify", out, "--corpus", corpus]))
    return [figure for one in runs for figure in (one.seconds, one.peak_mb)]
