"""The `tokwright` command: finds the subcommand, and turns errors into messages."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from tokwright.cli.command import Command
from tokwright.cli.interruption import INTERRUPTED, exit_soon_after_interrupt
from tokwright.cli.parameters import Exit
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

_BAD_INPUT = 2
_CLOSED_PIPE = 141
_ABOUT = "Evaluate, inspect, audit, train, convert and parity-check tokenizers; freeze corpora."


class App(click.Group):
    def __init__(self) -> None:
        super().__init__(
            help=_ABOUT,
            epilog="'tokwright COMMAND --help' lists a command's options.",
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        )
        click.version_option(__version__, message="tokwright %(version)s")(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"tokwright.cli.{COMMANDS[cmd_name]}")
        return Command(cmd_name, getattr(module, f"{cmd_name}_command"))


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage(), keep="\n"), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        exit_soon_after_interrupt()
        _collect_rarely()
    log = logging.getLogger("tokwright")
    log.handlers = [_Messages()]
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all that it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _CLOSED_PIPE
    except (TokwrightError, OSError) as error:
        log.error("error: %s", error)
        status = _BAD_INPUT
    except KeyboardInterrupt:
        status = INTERRUPTED
    sys.exit(status)


def _collect_rarely() -> None:
    """Modules and vocabularies are many objects that all stay, so searching them is wasted."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _run(arguments: Sequence[str]) -> int:
    """Unlike click's `main`, this keeps status 1 for a check that failed."""
    app = App()
    try:
        with app.make_context("tokwright", list(arguments)) as context:
            app.invoke(context)
    except click.UsageError as error:
        error.show()
        return _BAD_INPUT
    except Exit as stop:
        return stop.exit_code
    return 0
