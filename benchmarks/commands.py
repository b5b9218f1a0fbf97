"""Commands as whole processes: wall time and peak memory, with kernels already compiled."""

import argparse
import json
import tempfile
from collections.abc import Sequence

from benchmarks import inputs
from benchmarks.environments import FOLDER, python_with
from benchmarks.processes import TOKWRIGHT, ProcessError, measure
from benchmarks.sizes import SIZES
from benchmarks.tables import figure, note, print_table
from tests import real

PARTS = ("eval", "small", "bulk")
_GPT2 = real.HUB["gpt2"]
# {} is a scratch folder. `verify` reads what `freeze` wrote.
_BULK = {
    "count": f"count {_GPT2}",
    "encode": f"encode {_GPT2}",
    "eval": f"eval {_GPT2}",
    "coverage": f"coverage {_GPT2}",
    "audit": f"audit {_GPT2}",
    "fixtures": f"fixtures {_GPT2} --out {{}}/fixtures.json",
    "diff": f"diff {_GPT2} {_GPT2}",
    "freeze": f"freeze {_GPT2} --out {{}}/stream",
    "verify": f"verify {{}}/stream --tokenizer {_GPT2}",
    "train": "train bpe --vocab-size 32000 --out {}/trained",
    "extend": f"extend {_GPT2} --add 2000 --out {{}}/extended",
    "prune": f"prune {_GPT2} --vocab-size 30000 --out {{}}/pruned",
}
_FOUND_SOMETHING = (0, 1)


def add_options(parser: argparse.ArgumentParser) -> None:
    for name, choices in (("parts", PARTS), ("commands", tuple(_BULK)), ("sizes", tuple(SIZES))):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--patience", type=int, default=120, help="seconds for one bulk command")


def run(parts: Sequence[str], commands: Sequence[str], sizes: Sequence[str], patience: int) -> None:
    real.tokenizer_path("gpt2")
    if "eval" in parts:
        _eval_against_transformers(tenfold="1.5GB" in sizes)
    if "small" in parts:
        _small_jobs()
    if "bulk" in parts:
        _bulk([name for name in _BULK if name in commands], sizes, patience)


def _eval_against_transformers(tenfold: bool) -> None:
    """The script runs on the five corpora only: on ten times as much it would take minutes."""
    script = [python_with("transformers==5.27.1"), "-m", "benchmarks.transformers_script"]
    command = [*TOKWRIGHT, "eval", _GPT2, "--add-special-tokens", "--parse-special", "--json"]
    note("the transformers script")
    theirs = measure([*script, real.tokenizer_path("gpt2").parent, inputs.corpus_folder()])
    tokens = json.loads(theirs.output)["tokens"]
    rows = [["script", "150MB", f"{tokens:,}", theirs.seconds, theirs.peak_mb, None]]
    for size, times, repeats in [("150MB", 1, 3), ("1.5GB", 10, 1)][: 1 + tenfold]:
        note(f"eval on {size}")
        ours = measure([*command, "--corpus", SIZES[size]()], repeats=repeats)
        found = json.loads(ours.output)["tokenizers"][0]["total"]["tokens"]
        if found != tokens * times:
            raise SystemExit(f"eval counts {found} tokens, and transformers {tokens * times}")
        ratio = theirs.seconds / ours.seconds if times == 1 else None
        rows.append(["eval", size, f"{found:,}", ours.seconds, ours.peak_mb, ratio])
    header = ["program", "text", "tokens", "s", "peak MB", "times as fast"]
    print_table("eval of GPT-2 against a script around transformers", header, rows)


def _small_jobs() -> None:
    jobs = {
        "--version": ["--version"],
        "count hello, GPT-2": ["count", _GPT2, "hello"],
        "eval on the built-in sample, GPT-2": ["eval", _GPT2],
    }
    rows = []
    for name, arguments in jobs.items():
        process = measure([*TOKWRIGHT, *arguments], repeats=5)
        rows.append([name, process.seconds, process.peak_mb])
    print_table("Small jobs, best of five", ["command", "s", "MB"], rows)


def _bulk(commands: Sequence[str], sizes: Sequence[str], patience: int) -> None:
    if "verify" in commands and "freeze" not in commands:
        commands = ["freeze", *commands]
    if set(sizes) - {"sentence", "1MB"}:
        note("compiling the kernels")
        _column(commands, "150MB", patience)
    columns = [_column(commands, size, patience) for size in sizes]
    rows = zip(commands, *columns, strict=True)
    print_table("Bulk commands with GPT-2: seconds / peak MB", ["command", *sizes], rows)


def _column(commands: Sequence[str], size: str, patience: int) -> list[str]:
    corpus, cells = SIZES[size](), []
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        for name in commands:
            arguments = [word.format(folder) for word in _BULK[name].split()]
            try:
                process = measure(
                    [*TOKWRIGHT, *arguments, "--corpus", corpus],
                    keep_output=False,
                    statuses=_FOUND_SOMETHING if name == "audit" else (0,),
                    patience=patience,
                )
            except TimeoutError:
                cells.append(f"over {patience} s")
            except ProcessError as error:
                note(str(error))
                cells.append("failed")
            else:
                cells.append(f"{figure(process.seconds)} / {figure(process.peak_mb)}")
            note(f"{name} on {size}: {cells[-1]}")
    return cells
