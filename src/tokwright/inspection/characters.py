"""Unicode's scripts and blocks as arrays, and the characters that a corpus holds."""

import codecs
import difflib
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import unicodedata2
from fontTools.unicodedata import Blocks, Scripts
from numpy.typing import NDArray

from tokwright.batch import Counts, TextBatch, code_points
from tokwright.errors import TokwrightError

Points = NDArray[np.int64]

UNICODE_VERSION: str = unicodedata2.unidata_version
CODE_SPACE = sys.maxunicode + 1

_BLOCK = 1 << 20
_RANGE = re.compile(
    r"(?:U\+|0x)?([0-9a-f]{1,6})(?:\s*(?:-|–|\.\.)\s*(?:U\+|0x)?([0-9a-f]{1,6}))?", re.I
)


@dataclass(frozen=True, eq=False)
class Property:
    """A name for each code point: `names[codes[i]]` holds from `starts[i]` on."""

    kind: str
    names: list[str]
    starts: Points
    codes: NDArray[np.intp]
    aliases: dict[str, str]

    def of(self, points: NDArray[np.integer]) -> NDArray[np.intp]:
        """Each code point's index into `names`."""
        return self.codes[np.searchsorted(self.starts, points, side="right") - 1]

    def find(self, name: str) -> str:
        """A name as Unicode spells it. Case, spaces, hyphens and underscores do not matter."""
        known = {_loose(alias): one for alias, one in self.aliases.items()}
        known |= {_loose(one): one for one in self.names}
        if _loose(name) in known:
            return known[_loose(name)]
        close = [key for key in known if _loose(name) in key][:5]
        close = close or difflib.get_close_matches(_loose(name), known)
        hint = ", ".join(dict.fromkeys(known[key] for key in close)) or "Hiragana, Cyrillic"
        raise TokwrightError(f"Unicode has no {self.kind} named {name!r}. Try: {hint}.")

    def points(self, name: str) -> Points:
        sizes = np.diff(self.starts, append=CODE_SPACE)
        return np.flatnonzero(np.repeat(self.codes == self.names.index(name), sizes))


def _loose(name: str) -> str:
    return re.sub("[ _-]", "", name).lower()


def _property(kind: str, starts: list[int], values: list[str], aliases: dict[str, str]) -> Property:
    names, codes = np.unique(values, return_inverse=True)
    return Property(kind, names.tolist(), np.array(starts), codes, aliases)


@cache
def scripts() -> Property:
    names = {code: name.replace("_", " ") for code, name in Scripts.NAMES.items()}
    values = [names[code] for code in Scripts.VALUES]
    aliases = {code: names[code] for code in Scripts.VALUES}
    return _property("script", Scripts.RANGES, values, aliases)


@cache
def blocks() -> Property:
    return _property("block", Blocks.RANGES, Blocks.VALUES, {})


def parse_range(text: str) -> Points:
    """`U+3040-U+309F`, `3040..309f` or one code point. Both ends are included."""
    match = _RANGE.fullmatch(text.strip())
    first, last = (int(end, 16) for end in (match[1], match[2] or match[1])) if match else (1, 0)
    if not first <= last < CODE_SPACE:
        raise TokwrightError(
            f"{text!r} is not a range of code points. Write it as U+3040-U+309F, the lower end "
            "first, and up to U+10FFFF."
        )
    return np.arange(first, last + 1)


def is_assigned(points: Points) -> NDArray[np.bool_]:
    """True for characters, private-use ones included."""
    categories = map(unicodedata2.category, map(chr, points.tolist()))
    return np.array([category not in ("Cn", "Cs") for category in categories], np.bool_)


def all_characters() -> Points:
    """Every assigned code point that is not for private use."""
    points = np.arange(CODE_SPACE)
    points = points[scripts().of(points) != scripts().names.index("Unknown")]
    return np.compress(is_assigned(points), points)


def character_name(point: int) -> str:
    return str(unicodedata2.name(chr(point), ""))


def count_characters(texts: TextBatch) -> tuple[Points, Counts]:
    """The distinct code points of some texts, and how often each occurs."""
    blocks = (texts.data[at : at + _BLOCK].tobytes() for at in range(0, len(texts.data), _BLOCK))
    counts = np.zeros(0, np.int64)
    for text in codecs.iterdecode(blocks, "utf-8"):
        earlier, counts = counts, np.bincount(code_points(text), minlength=len(counts))
        counts[: len(earlier)] += earlier
    points = np.flatnonzero(counts)
    return points, counts[points]


def add_counts(parts: Iterable[tuple[Points, Counts]]) -> Counts:
    total = np.zeros(CODE_SPACE, np.int64)
    for points, counts in parts:
        total[points] += counts
    return total
