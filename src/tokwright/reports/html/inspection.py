"""The reports of `inspect` and `audit`."""

from collections import Counter

from markupsafe import Markup

from tokwright.inspection.results import Audit, Inspection
from tokwright.reports.html.templating import MOST_CHARACTERS, fill
from tokwright.reports.html.tokens import Pane, pane

_GRAVEST_FIRST = ("fail", "warn", "info", "pass", "skipped")


def inspection(result: Inspection) -> Markup:
    return fill("inspection", result=result, opening=_opening)


def _opening(result: Inspection) -> Pane:
    if result.characters <= MOST_CHARACTERS:
        return pane(result.text, result.tokens)
    tokens = [token for token in result.tokens if token.begin < MOST_CHARACTERS]
    return pane(result.text, tokens, stop=MOST_CHARACTERS)


def audit(result: Audit) -> Markup:
    if result.tokens is not None:
        return fill("entries", result=result)
    checks = sorted(result.checks, key=lambda check: _GRAVEST_FIRST.index(check.status))
    return fill("audit", result=result, checks=checks, counts=Counter(c.status for c in checks))
