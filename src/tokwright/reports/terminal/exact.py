"""Output that other programs read."""

import sys


def write_exactly(text: str) -> None:
    """Print data for other programs: UTF-8 whatever the locale, with line ends untouched.

    A terminal gets its own encoding instead.
    """
    if sys.stdout.isatty():
        sys.stdout.write(text)
        return
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
