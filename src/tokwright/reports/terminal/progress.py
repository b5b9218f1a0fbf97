"""A progress bar on standard error, shown only on a terminal and only once a job takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield the `progress` of a job: a function of the bytes done, and of all (0 if unknown)."""
    due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
    bar: Any = None

    def update(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            bar = stack.enter_context(_new_bar())
            bar.add_task(label)
        if bar is not None:
            bar.tasks[0].total = total or None
            bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield update


def _new_bar() -> Any:
    from rich import progress

    from tokwright.reports.terminal.console import console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
