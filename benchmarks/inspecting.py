"""`inspect`, `coverage` and `audit` as whole processes, against their time targets."""

from benchmarks.processes import TOKWRIGHT, measure
from benchmarks.tables import print_table
from tests import real

SENTENCE = "The quick brown fox jumps over the lazy dog."
# The command, what it is given, its tokenizers, and the most seconds that it may take.
CASES = (
    ("inspect", "a sentence", ("gpt2",), 0.7),
    ("coverage", "all of Unicode", ("gpt2", "llama3", "deepseek", "mbert", "mistral-v1"), 3.0),
    ("audit", "128,000 entries", ("llama3", "deepseek"), 5.0),
)


def add_options(parser) -> None:
    parser.add_argument("--repeats", type=int, default=5, help="runs of each; the quickest counts")


def run(repeats: int) -> None:
    rows = []
    for command, subject, names, target in CASES:
        for name in names:
            # By its Hub id a tokenizer is a folder, all of whose forms `inspect` compares.
            tokenizer = real.HUB.get(name) or real.tokenizer_path(name)
            text = [SENTENCE] * (command == "inspect")
            took = measure([*TOKWRIGHT, command, tokenizer, *text], repeats=repeats)
            figures = (took.seconds, took.cpu_seconds, took.peak_mb, target)
            rows.append(
                [command, subject, name, *figures, "yes" if took.seconds < target else "no"]
            )
    print_table(
        "Looking inside a tokenizer, whole processes",
        ["command", "of", "tokenizer", "seconds", "CPU seconds", "peak MB", "target", "met"],
        rows,
    )
