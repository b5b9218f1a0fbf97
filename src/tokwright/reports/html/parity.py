"""The reports of `diff` and `check`."""

from markupsafe import Markup

from tokwright.parity.results import CheckResult, DiffResult, shared_start
from tokwright.reports.html.templating import counted, fill

_SHORT = 6
_MOST_CHARACTERS = 500


def _shared_ends(ids: list[int], other: list[int]) -> tuple[int, int]:
    """How many ids are equal at the start, and how many more at the end."""
    head = shared_start(ids, other)
    return head, shared_start(ids[head:][::-1], other[head:][::-1])


def _describe(text: str) -> str:
    """What quoting cannot show: the code points of a short input, or how much was left out."""
    if len(text) > _MOST_CHARACTERS:
        return f"and {counted(len(text) - _MOST_CHARACTERS, 'more character')}"
    if len(text) > _SHORT or (text.isascii() and text.isalnum()):
        return ""
    return " ".join(f"U+{ord(character):04X}" for character in text)


_LAYOUT = {
    "describe": _describe,
    "shared_ends": _shared_ends,
    "context": 5,
    "most_chips": 60,
    "most_examples": 20,
    "most_quoted": _MOST_CHARACTERS,
}


def diff(result: DiffResult) -> Markup:
    return fill(
        "diff", result=result, first=result.first.name, second=result.second.name, **_LAYOUT
    )


def check(result: CheckResult) -> Markup:
    return fill("check", result=result, first="expected", second=result.tokenizer.name, **_LAYOUT)
