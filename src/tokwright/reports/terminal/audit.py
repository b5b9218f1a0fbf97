"""The views of `audit`."""

from collections import Counter
from collections.abc import Sequence

from rich.cells import cell_len
from rich.padding import Padding
from rich.text import Text

from tokwright.inspection.results import Audit, Check, Entry
from tokwright.reports.escaping import printable
from tokwright.reports.terminal.console import show
from tokwright.reports.terminal.visible import visible

_STYLES = {"fail": "bold red", "warn": "yellow", "info": "cyan", "pass": "green", "skipped": "dim"}
_INDENT = 9
_WIDEST = 32


def show_audit(result: Audit) -> None:
    if result.tokens is not None:
        _show_entries(result.tokens)
        return
    show(f"Audit of {result.tokenizer}", "", style="bold")
    for check in result.checks:
        _show_check(check)
    counts = Counter(check.status for check in result.checks)
    tally = ", ".join(f"{counts[status]} {status}" for status in _STYLES if counts[status])  # type: ignore[index]
    show("", f"{'Passed' if result.passed else 'Failed'}: {tally}.", style="bold")


def _show_check(check: Check) -> None:
    status = (check.status.ljust(_INDENT), _STYLES[check.status])
    if check.status in ("pass", "skipped"):
        show(Text.assemble(status, (check.id, "bold"), ": ", printable(check.message)))
        return
    show(Text.assemble(status, (check.id, "bold")))
    lines = [
        check.message,
        *(f"- {example}" for example in check.examples),
        f"Remedy: {check.remedy}",
    ]
    show(*(Padding(Text(printable(line)), (0, 0, 0, _INDENT), expand=False) for line in lines))


def _show_entries(entries: Sequence[Entry]) -> None:
    """Plain lines: a drawn table of a whole vocabulary would take minutes."""
    rows = [("id", "length", "kind", "script", "piece", "text")]
    rows += [
        (str(one.id), str(one.length), one.kind, one.script, visible(one.piece), visible(one.text))
        for one in entries
    ]
    script = min(max(len(row[3]) for row in rows), _WIDEST)
    piece = min(max(cell_len(row[4]) for row in rows), _WIDEST)
    for row in rows:
        padding = " " * (piece - cell_len(row[4]))
        print(
            f"{row[0]:>7}  {row[1]:>6}  {row[2]:11}  {row[3]:{script}}  {row[4]}{padding}  {row[5]}"
        )
