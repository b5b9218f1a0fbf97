"""Finding a result's view, and wrapping it for a file, a notebook or the playground."""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from importlib import import_module

from markupsafe import Markup

from tokwright.corpus.documents import ReadReport
from tokwright.reports.html.templating import asset, fill
from tokwright.results import Result

# The `module.function` that draws each kind of result. Only the one in use is imported.
_VIEWS = {
    "Evaluation": "evaluation.view",
    "Coverage": "coverage.view",
    "Inspection": "inspection.inspection",
    "Audit": "inspection.audit",
    "DiffResult": "parity.diff",
    "CheckResult": "parity.check",
    "Training": "training.training",
    "Adaptation": "training.adaptation",
}


def body(result: Result) -> Markup:
    """The report alone, for a page that already has the style sheet and the scripts."""
    module, function = _VIEWS.get(type(result).__name__, "generic.view").split(".")
    content = getattr(import_module(f"{__package__}.{module}"), function)(result)
    signature = getattr(result, "signature", "")
    cautions = list(_reading_messages(result))
    return fill(
        "report", title=_title(result), content=content, signature=signature, cautions=cautions
    )


def _reading_messages(holder: object) -> Iterator[str]:
    """What reading the corpus left out or changed, wherever the result keeps that."""
    for value in getattr(holder, "__dict__", {}).values():
        if isinstance(value, ReadReport):
            yield from value.messages()
        elif is_dataclass(value):
            yield from _reading_messages(value)


def fragment(result: Result) -> str:
    """The report for a notebook. It styles nothing outside itself, and reads well unscripted."""
    return str(fill("fragment", body=body(result), style=style(), script=script()))


def page(result: Result) -> str:
    """The report as one file, whose policy lets it load nothing and run only its own script."""
    return page_around(result, body(result))


def page_around(result: Result, report: Markup) -> str:
    """`page`, for a caller that has the `body` already."""
    digest = base64.b64encode(hashlib.sha256(script().encode()).digest()).decode()
    parts = {"body": report, "style": style(), "script": script()}
    return str(fill("page", title=_title(result), digest=digest, **parts))


def style() -> Markup:
    return asset("style.css") + asset("tokens.css") + asset("charts.css")


def script() -> Markup:
    """What makes any report on a page interactive. It may run more than once."""
    return asset("tables.js") + asset("tokens.js")


def _title(result: Result) -> str:
    name = type(result).__name__.removesuffix("Result")
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).capitalize()
