"""The reports of `inspect` and `audit`."""

from collections import Counter

from markupsafe import Markup

from tokwright.inspection.results import Audit, Inspection
from tokwright.reports.html.templating import fill
from tokwright.reports.html.tokens import MOST_IN_A_REPORT, pane_of

_GRAVEST_FIRST = ("fail", "warn", "info", "pass", "skipped")


def inspection(result: Inspection) -> Markup:
    return fill("inspection", result=result, pane_of=pane_of, most_characters=MOST_IN_A_REPORT)


def audit(result: Audit) -> Markup:
    if result.tokens is not None:
        return fill("entries", result=result)
    checks = sorted(result.checks, key=lambda check: _GRAVEST_FIRST.index(check.status))
    return fill("audit", result=result, checks=checks, counts=Counter(c.status for c in checks))
