"""The templates, and the filters that keep users' text as text in them."""

from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tokwright.reports.escaping import printable

# Longer lists and texts are cut, and say so.
MOST_ROWS = 1_000
MOST_CHARACTERS = 20_000
_PACKAGE = "tokwright.reports.html"


def _visible(value: object) -> object:
    """Escaping stops markup; this stops controls from hiding or reordering what is around them."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value, keep="\n\t")
    return value


def figure(value: object, digits: int = 3) -> str:
    """A value for a table: a dash for None, and digit groups for numbers."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.{digits}f}"
    return str(value)


def percent(share: float | None) -> str:
    """A share, rounded so that only nothing shows as 0% and only everything as 100%."""
    if share is None:
        return "–"
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def label(key: str) -> str:
    """A JSON key as a heading."""
    return (key[:1].upper() + key[1:]).replace("_", " ")


@cache
def asset(name: str) -> Markup:
    return Markup((files(_PACKAGE) / "assets" / name).read_text("utf-8"))


class Templates:
    """Fills the templates of a package, which can use the parts that reports are made of."""

    def __init__(self, package: str) -> None:
        self._environment = Environment(
            loader=ChoiceLoader([PackageLoader(package), PackageLoader(_PACKAGE)]),
            autoescape=True,
            finalize=_visible,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.filters.update(
            figure=figure, percent=percent, counted=counted, label=label, inline=printable
        )
        self._environment.globals.update(most_rows=MOST_ROWS, most_characters=MOST_CHARACTERS)

    def __call__(self, template: str, /, **values: object) -> Markup:
        return Markup(self._environment.get_template(f"{template}.html").render(values))


fill = Templates(_PACKAGE)
