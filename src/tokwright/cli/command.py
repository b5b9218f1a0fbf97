"""A click command made from a function, with its help in sections."""

import inspect
from collections.abc import Callable
from typing import get_args

import click

from tokwright.cli.parameters import Argument


class Command(click.Command):
    def __init__(self, name: str, function: Callable[..., None]) -> None:
        about = inspect.getdoc(function) or ""
        summary = about.partition(". ")[0].removesuffix(".") + "."
        super().__init__(name, callback=function, help=about, short_help=summary)
        self._sections: dict[str, list[tuple[click.Parameter, str]]] = {
            "Arguments": [],
            "Options": [],
        }
        for parameter in inspect.signature(function).parameters.values():
            _, mark, *headings = get_args(parameter.annotation)
            heading = "Arguments" if isinstance(mark, Argument) else [*headings, "Options"][0]
            self.params.append(mark.for_click(parameter))
            self._sections.setdefault(heading, []).append((self.params[-1], mark.help))

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        for heading, parameters in self._sections.items():
            rows = [
                one.get_help_record(ctx) if isinstance(one, click.Option) else (one.metavar, about)
                for one, about in parameters
                if about
            ]
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)  # type: ignore[arg-type]
