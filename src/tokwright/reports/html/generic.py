"""Any result, laid out from its plain data: figures as a list, and records as tables."""

from markupsafe import Markup

from tokwright.reports.html.templating import fill
from tokwright.results import Result


def view(result: Result) -> Markup:
    data = {key: value for key, value in result.to_dict().items() if key != "signature"}
    return fill("generic", data=data)
