"""The results of `convert` and `families`."""

from urllib.parse import urlsplit

from tokwright.conversion.results import CauseReport, Conversion
from tokwright.formats.families import Families
from tokwright.formats.patterns import NAMES
from tokwright.reports.terminal.console import show, table


def show_conversion(result: Conversion) -> None:
    show(
        f"{result.tokenizer}: {result.source_format} to {result.target}, "
        f"base size {result.base_size:,}, id space {result.vocab_size:,}",
        table(["file", "bytes"], result.files.items()),
        "",
    )
    if not result.causes:
        show(f"Read back, it gives the same ids on all {result.cases:,} test texts.")
    else:
        show(f"Read back, it gives the same ids on {result.cases:,} test texts but for these:")
    for cause in result.causes:
        _show_cause(cause)
    show(*(f"Note: {note}" for note in result.notes))


def _show_cause(cause: CauseReport) -> None:
    show(
        f"  {cause.cause} ({cause.texts:,}): {cause.explanation}",
        style=None if cause.unavoidable else "red",
    )
    show(*(f"    {one.text!r}: {one.expected} becomes {one.actual}" for one in cause.examples))


def show_families(result: Families) -> None:
    headers = ["family", "pattern", "norm.", "download"]
    headers += ["ignore\nmerges", "BOS", "base\nsize", "added\ntokens"]
    rows = [
        (
            family.name,
            NAMES[tuple(family.patterns)],
            family.normalizer,
            urlsplit(family.download).netloc or family.download,
            family.ignore_merges,
            family.adds_bos,
            family.base_size,
            len(family.added_tokens),
        )
        for family in result.families
    ]
    show(table(headers, rows, left=4))
