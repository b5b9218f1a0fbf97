"""Any other result: its answer, its figures as a list, and its records as tables."""

from markupsafe import Markup

from tokwright.encoding import Encoding
from tokwright.reports.html.templating import fill
from tokwright.results import Result

_MOST_DOCUMENTS = 20
_SHOWN_APART = ("signature", "reading", "corpus")


def view(result: Result) -> Markup:
    data = _opening(result) if isinstance(result, Encoding) else result.to_dict()
    shown = {key: value for key, value in data.items() if key not in _SHOWN_APART}
    tables = {key: value for key, value in shown.items() if _is_records(value)}
    facts = {key: value for key, value in shown.items() if key not in tables}
    return fill("generic", result=result, kind=type(result).__name__, facts=facts, tables=tables)


def _is_records(value: object) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(one, dict) for one in value[:1])


def _opening(result: Encoding) -> dict[str, object]:
    """A corpus has more ids than could ever be shown, so only the first rows become lists."""
    rows = [result.ids[row].tolist() for row in range(min(len(result.ids), _MOST_DOCUMENTS))]
    key = "ids" if len(rows) == len(result.ids) else f"ids of the first {len(rows)} documents"
    return {**result.totals().to_dict(), key: rows}
