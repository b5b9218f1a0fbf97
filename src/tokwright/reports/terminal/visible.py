"""Text in which every character can be seen, and none steers the terminal."""

import unicodedata

_SIGNS = {" ": "·", "\n": "↵", "\t": "→", "\r": "␍"}
_JOINERS = "\u200c\u200d"


def visible(text: str) -> str:
    """Signs for white space, escapes for the invisible, and a base for a mark that has none."""
    shown = "".join(_shown(text, at) for at in range(len(text)))
    return "◌" + shown if text and unicodedata.category(text[0]).startswith("M") else shown


def _shown(text: str, at: int) -> str:
    character = text[at]
    if character in _SIGNS:
        return _SIGNS[character]
    # Python's tables lag behind Unicode, so a code point that they lack may be a new character.
    if character.isprintable() or (
        unicodedata.category(character) == "Cn" and ord(character) > 0xFFFF
    ):
        return character
    joins = character in _JOINERS and 0 < at < len(text) - 1 and not text[at - 1].isascii()
    return character if joins else ascii(character)[1:-1]
