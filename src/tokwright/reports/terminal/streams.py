"""The results of `freeze` and `verify`."""

from collections import Counter

from rich.text import Text

from tokwright.reports.escaping import printable
from tokwright.reports.terminal.console import show, table
from tokwright.streams.results import Failure, Frozen, Verification

_STYLES = {"fail": "bold red", "pass": "green", "skipped": "dim"}
_INDENT = 9
_FILES_SHOWN = 40


def show_frozen(result: Frozen) -> None:
    rows = [(file.name, file.documents, file.tokens) for file in result.files[:_FILES_SHOWN]]
    show(table(["file", "documents", "tokens"], rows))
    if len(result.files) > len(rows):
        show(f"and {len(result.files) - len(rows):,} more files, listed in manifest.json")
    show(
        "",
        f"{result.out}: {result.documents:,} documents, {result.tokens:,} tokens, "
        f"{result.format} format, {result.dtype}.",
        f"BOS: {result.bos or 'none'}  EOS: {result.eos or 'none'}",
    )
    if result.empty_documents:
        show(f"Empty documents, each kept: {result.empty_documents:,}.")
    if result.duplicate_ids:
        show(f"Documents with the id of an earlier one, each kept: {result.duplicate_ids:,}.")


def show_verification(result: Verification) -> None:
    documents = "" if result.documents is None else f"{result.documents:,} documents, "
    show(f"{result.stream}: {documents}{result.tokens:,} tokens, {result.format} format.", "")
    for check in result.checks:
        status = (check.status.ljust(_INDENT), _STYLES[check.status])
        show(Text.assemble(status, (check.id, "bold"), ": ", printable(check.message)))
        show(*(Text(" " * _INDENT + printable(_in_words(one))) for one in check.failures))
    counts = Counter[str](check.status for check in result.checks)
    tally = ", ".join(f"{counts[status]} {status}" for status in _STYLES if counts[status])
    show("", f"{'Passed' if result.ok else 'Failed'}: {tally}.", style="bold")


def _in_words(failure: Failure) -> str:
    parts = [] if failure.file is None else [failure.file]
    if failure.document is not None:
        parts.append(f"document {failure.document}")
    if failure.position is not None:
        parts.append(f"token {failure.position}")
    if failure.file_position is not None:
        parts.append(f"file position {failure.file_position}")
    return f"- {', '.join(parts)}: {failure.message}" if parts else f"- {failure.message}"
