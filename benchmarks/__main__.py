"""Run one suite, or all of them, and print Markdown tables.

A suite is a module with `run()`. If it also has `add_options(parser)`, `run` gets the options.
"""

import argparse
import os
import platform
from importlib import import_module

from tests import real
from tokwright.threads import thread_count
from tokwright.version import __version__

SUITES = (
    "grid",
    "commands",
    "library",
    "reading",
    "training",
    "freezing",
    "metrics",
    "inspecting",
    "page",
    "probes",
    "loading",
    "exactness",
)
_PROGRAM = "python -m benchmarks"


def main() -> None:
    parser = argparse.ArgumentParser(prog=_PROGRAM, description="Time tokwright and its peers.")
    parser.add_argument("suite", nargs="?", choices=SUITES, help="all of them, if left out")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="the suite's own: see its --help")
    arguments = parser.parse_args()
    for name in [arguments.suite] if arguments.suite else SUITES:
        suite = import_module(f"benchmarks.{name}")
        own = argparse.ArgumentParser(prog=f"{_PROGRAM} {name}", description=suite.__doc__)
        if hasattr(suite, "add_options"):
            suite.add_options(own)
        options = vars(own.parse_args(arguments.options))
        if real.data_folder() is None:
            parser.error("set TOKWRIGHT_TEST_DATA to the folder that holds corpus/en.jsonl.zst")
        print(
            f"## {name}\n\ntokwright {__version__}, Python {platform.python_version()}, "
            f"{platform.machine()}, {thread_count(None)} cores, "
            f"load {os.getloadavg()[0]:.1f} at the start\n",
            flush=True,
        )
        suite.run(**options)


main()
