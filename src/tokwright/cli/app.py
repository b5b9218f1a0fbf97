"""The `tokwright` command: finds the subcommand, and turns errors into messages."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from tokwright.cli.interruption import exit_soon_after_interrupt
from tokwright.errors import TokwrightError
from tokwright.reports.escaping import printable
from tokwright.version import __version__

# Each command is the function `<name>_command` of its module. Only the one in use is imported.
COMMANDS = {
    "eval": "evaluation",
    "count": "encoding",
    "encode": "encoding",
    "decode": "encoding",
    "inspect": "inspection",
    "coverage": "inspection",
    "audit": "inspection",
    "train": "training",
    "extend": "training",
    "prune": "training",
    "convert": "conversion",
    "families": "conversion",
    "fixtures": "parity",
    "check": "parity",
    "diff": "parity",
    "freeze": "streams",
    "verify": "streams",
    "serve": "playground",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tokwright {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Evaluate, inspect, audit, train, convert and parity-check tokenizers; freeze corpora."""


def build_app(names: Sequence[str] = tuple(COMMANDS)) -> typer.Typer:
    app = typer.Typer(
        callback=_overview,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        module = import_module(f"tokwright.cli.{COMMANDS[name]}")
        app.command(name)(getattr(module, f"{name}_command"))
    return app


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage(), keep="\n"), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        exit_soon_after_interrupt()
    log = logging.getLogger("tokwright")
    log.handlers = [_Messages()]
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app = build_app([name for name in arguments[:1] if name in COMMANDS] or tuple(COMMANDS))
    try:
        try:
            app(arguments, prog_name="tokwright")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all that it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (TokwrightError, OSError) as error:
        log.error("error: %s", error)
        sys.exit(2)
