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

SUITES = ("grid", "commands", "training", "freezing", "metrics")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time tokwright.")
    choices = parser.add_subparsers(dest="suite", metavar="SUITE", help="all of them, if left out")
    suites = {name: import_module(f"benchmarks.{name}") for name in SUITES}
    for name, suite in suites.items():
        summary = (suite.__doc__ or "").partition("\n")[0]
        own = choices.add_parser(name, help=summary, description=summary)
        if hasattr(suite, "add_options"):
            suite.add_options(own)
    chosen = parser.parse_args().suite
    if real.data_folder() is None:
        parser.error("set TOKWRIGHT_TEST_DATA to the folder that holds corpus/en.jsonl.zst")
    print(
        f"tokwright {__version__}, Python {platform.python_version()}, {platform.machine()}, "
        f"{thread_count(None)} cores, load {os.getloadavg()[0]:.1f} at the start\n",
        flush=True,
    )
    for name in [chosen] if chosen else SUITES:
        options = vars(parser.parse_args(None if chosen else [name]))
        del options["suite"]
        suites[name].run(**options)


main()
