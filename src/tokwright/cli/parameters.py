"""How a command's annotated parameters become click's arguments and options."""

import inspect
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import click
from click.exceptions import Exit

__all__ = ["Argument", "Exit", "Option"]


class Argument:
    """Marks a positional parameter. One that is a list takes all the remaining words."""

    def __init__(self, *, metavar: str, help: str = "") -> None:
        self.metavar, self.help = metavar, help

    def for_click(self, parameter: inspect.Parameter) -> click.Parameter:
        kind, many = _kind(parameter)
        return click.Argument(
            [parameter.name],
            type=kind,
            nargs=-1 if many else 1,
            metavar=self.metavar,
            callback=_listed if many else None,
            **_default(parameter),
        )


class Option:
    """Marks an option, by default named after its parameter. One that is a list can repeat."""

    def __init__(
        self,
        *names: str,
        help: str,
        metavar: str | None = None,
        min: int | None = None,
        max: int | None = None,
    ) -> None:
        self.names, self.help, self.metavar, self.bounds = names, help, metavar, (min, max)

    def for_click(self, parameter: inspect.Parameter) -> click.Parameter:
        kind, many = _kind(parameter)
        return click.Option(
            [*(self.names or [f"--{parameter.name.replace('_', '-')}"]), parameter.name],
            type=kind if self.bounds == (None, None) else click.IntRange(*self.bounds),
            is_flag=kind is bool or None,
            multiple=many,
            metavar=self.metavar or {int: "N", float: "NUMBER"}.get(kind),
            help=self.help,
            show_default=bool(parameter.default),
            callback=_listed if many else None,
            **_default(parameter),
        )


def _kind(parameter: inspect.Parameter) -> tuple[Any, bool]:
    """The type of one value, and whether there can be many."""
    kind = get_args(parameter.annotation)[0]
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    many = get_origin(kind) is list
    kind = get_args(kind)[0] if many else kind
    return click.Path(path_type=Path, readable=False) if kind is Path else kind, many


def _default(parameter: inspect.Parameter) -> dict[str, Any]:
    if parameter.default is parameter.empty:
        return {"required": True}
    return {"required": False, "default": parameter.default}


def _listed(_context: click.Context, _parameter: click.Parameter, values: Any) -> list[Any] | None:
    return list(values) if values else None
