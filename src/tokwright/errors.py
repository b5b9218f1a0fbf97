"""Errors that users see. Each message names the cause, the place and a remedy."""

from importlib import import_module
from types import ModuleType


class TokwrightError(Exception):
    """Wrong usage or bad input: the command line prints the message and exits with status 2."""


class VocabularyError(TokwrightError):
    """A tokenizer file parses, but its vocabulary contradicts itself."""


class UnsupportedError(TokwrightError):
    """An engine or a file format cannot express this tokenizer exactly."""


class EngineMismatchError(TokwrightError):
    """The fast engine disagreed with the reference, so what it gave so far cannot be trusted."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that an optional extra provides, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise TokwrightError(
            f"This needs {error.name}, from the extra '{extra}'. "
            f'In the tokwright folder, run: pip install ".[{extra}]"'
        ) from error
