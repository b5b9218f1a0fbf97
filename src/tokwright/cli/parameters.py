"""What a command declares its parameters with, and ends with."""

from typer import Argument, Exit, Option

__all__ = ["Argument", "Exit", "Option"]
