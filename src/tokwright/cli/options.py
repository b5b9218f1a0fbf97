"""Options that several commands share, and the printing of a result."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tokwright.cli.parameters import Argument, Option
from tokwright.reports.terminal.exact import write_exactly as write_exactly

if TYPE_CHECKING:
    from tokwright.results import Result

_TOKENIZER = "A file, a folder, a Hub id or a family alias."

Tok = Annotated[str, Argument(metavar="TOK", help=_TOKENIZER)]
Toks = Annotated[list[str], Argument(metavar="TOK...", help=_TOKENIZER)]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write a self-contained report.")]
Force = Annotated[bool, Option("--force", help="Allow overwriting.")]
Threads = Annotated[int | None, Option(min=1, help="Threads to use. Default: one a core.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, or 'local'.")]
AddSpecialTokens = Annotated[
    bool, Option("--add-special-tokens", help="Add the tokenizer's BOS and EOS template.")
]
ParseSpecial = Annotated[
    bool, Option("--parse-special", help="Read text that spells a special token as that token.")
]


def emit(
    result: Result, view: str, *, json: bool, html: Path | None = None, force: bool = False
) -> None:
    """Print a result as JSON, or through `view`: a `module.function` of `reports.terminal`."""
    if html is not None:
        result.save_html(html, force=force)
    if json:
        write_exactly(result.to_json() + "\n")
        return
    module, function = view.split(".")
    show: Callable[[Result], None] = getattr(
        import_module(f"tokwright.reports.terminal.{module}"), function
    )
    show(result)
