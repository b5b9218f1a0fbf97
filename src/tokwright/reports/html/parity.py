"""The reports of `diff` and `check`."""

from os.path import commonprefix

from markupsafe import Markup

from tokwright.parity.results import CheckResult, DiffResult
from tokwright.reports.html.templating import fill


def _shared_ends(ids: list[int], other: list[int]) -> tuple[int, int]:
    """How many ids are equal at the start, and how many more at the end."""
    head = len(commonprefix([ids, other]))  # type: ignore[list-item]
    return head, len(commonprefix([ids[head:][::-1], other[head:][::-1]]))  # type: ignore[list-item]


_LAYOUT = {
    "shared_ends": _shared_ends,
    "context": 5,
    "most_chips": 60,
    "most_examples": 20,
    "most_characters": 500,
}


def diff(result: DiffResult) -> Markup:
    return fill(
        "diff", result=result, first=result.first.name, second=result.second.name, **_LAYOUT
    )


def check(result: CheckResult) -> Markup:
    return fill("check", result=result, first="expected", second=result.tokenizer.name, **_LAYOUT)
