"""The templates, and the filters that keep users' text as text in them."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tokwright.reports.escaping import printable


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
    return Markup((files(__package__) / "assets" / name).read_text("utf-8"))


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(figure=figure, percent=percent, counted=counted, label=label)


def fill(template: str, /, **values: object) -> Markup:
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values))
