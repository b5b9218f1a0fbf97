"""What every job's result has: plain data, a signature and a notebook view."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import msgspec

from tokwright.outputs import StrPath, write_file
from tokwright.version import __version__


class Result:
    """The base of result dataclasses. Their fields are the keys of `--json`."""

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.to_builtins(self, str_keys=True)
        return data

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self.to_dict()), indent=2).decode()

    def save_html(self, path: StrPath, *, force: bool = False) -> None:
        """Write the report as one file that needs no network."""
        write_file(path, _views().page(self), force)

    def _repr_html_(self) -> str:
        return str(_views().fragment(self))


def _views() -> Any:
    # Reports sit above the jobs and bring in plotting, so they are found by name, on demand.
    return import_module("tokwright.reports.html.render")


def signature(hashes: Iterable[str], **options: object) -> str:
    """The version, tokenizer hashes and options that a figure was computed with."""
    parts = [f"tokwright:{__version__}", "tok:" + ",".join(digest[:12] for digest in hashes)]
    return "|".join(parts + [f"{name}:{value}" for name, value in options.items()])
