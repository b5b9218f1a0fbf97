"""Finding Llama 3's `ignore_merges` entries, against a loop over the vocabulary with tokenizers.

Both start from a loaded tokenizer. The whole commands, which also hunt probes for every other
feature, are timed as processes.
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import tokenizers

import tokwright
from benchmarks.inputs import as_tokenizer_json
from benchmarks.processes import TOKWRIGHT, measure
from benchmarks.tables import print_table
from tests import real
from tests.parity.brute_force import ignore_merges_entries
from tokwright.parity.unmerged import lookup_entries

_REPEATS = 3
_COMMAND_TOKENIZERS = ("gpt2", "llama3", "xlmr")


def _best(work: Callable[[], dict[int, str]]) -> tuple[dict[int, str], float]:
    times = []
    for _ in range(_REPEATS):
        start = perf_counter()
        found = work()
        times.append(perf_counter() - start)
    return found, min(times)


def _entries() -> None:
    files = {"tokenizer.json": as_tokenizer_json("llama3"), "ranks": real.tokenizer_path("llama3")}
    library = tokenizers.Tokenizer.from_file(str(files["tokenizer.json"]))
    library.model.ignore_merges = False
    expected, baseline = _best(lambda: ignore_merges_entries(library))
    rows = [["brute force", len(expected), "", baseline, 1.0]]
    for form, path in files.items():
        spec = tokwright.load(path).spec
        # A fresh Spec has nothing cached from the pass before.
        found, seconds = _best(lambda spec=spec: lookup_entries(replace(spec)))
        same = "yes" if found == expected else "NO"
        rows.append([f"tokwright, from {form}", len(found), same, seconds, baseline / seconds])
    header = ["method", "entries", "the same", "seconds", "times as fast"]
    print_table("Llama 3's ignore_merges entries, after start-up", header, rows)


def _commands() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in _COMMAND_TOKENIZERS:
            tok, out = real.tokenizer_path(name), Path(folder, f"{name}.json")
            commands = (
                ("fixtures", tok, "--out", out, "--probes", "all"),
                ("check", tok, out),
                ("diff", tok, as_tokenizer_json(name)),
            )
            rows.append([name, *(measure([*TOKWRIGHT, *one]).seconds for one in commands)])
    header = ["tokenizer", "fixtures --probes all", "check", "diff with its tokenizer.json"]
    print_table("Whole commands, seconds", header, rows)


def run() -> None:
    _entries()
    _commands()
