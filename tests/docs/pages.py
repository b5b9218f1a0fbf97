"""The README and the pages under docs/."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(name):
    return PAGES[name].read_text("utf-8")


def blocks(name):
    """The language and the code of each fenced block."""
    return _BLOCK.findall(text(name))


def sections(name):
    """The prose under each heading."""
    _, *parts = re.split(r"^#+ (.*)\n", _BLOCK.sub("", text(name)), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))
