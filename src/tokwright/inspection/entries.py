"""Listing and searching a vocabulary."""

from functools import lru_cache

import unicodedata2
from fontTools.unicodedata import script as script_code

from tokwright.errors import TokwrightError
from tokwright.inspection.characters import scripts
from tokwright.inspection.results import Entry
from tokwright.remembering import once_per_object
from tokwright.tokenizer import Tokenizer

KINDS = ("word", "number", "punctuation", "space", "mixed", "byte", "added", "special")

_KIND_OF_CATEGORY = {
    "L": "word",
    "M": "word",
    "N": "number",
    "P": "punctuation",
    "S": "punctuation",
}
_SHARED_SCRIPTS = {"Common", "Inherited"}


def search_entries(
    tokenizer: Tokenizer,
    *,
    search: str | None = None,
    script: str | None = None,
    kind: str | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
) -> list[Entry]:
    """The entries that meet every condition, by id.

    `search` is found in an entry's text or in its piece, and a length counts characters.
    """
    if kind is not None and kind not in KINDS:
        raise TokwrightError(f"--kind is {kind!r}. Give one of: {', '.join(KINDS)}.")
    script = script and scripts().find(script)
    return [
        entry
        for entry in _entries(tokenizer)
        if (not search or search in entry.text or search in entry.piece)
        and (not script or script in entry.script.split("+"))
        and kind in (None, entry.kind)
        and (min_length is None or entry.length >= min_length)
        and (max_length is None or entry.length <= max_length)
    ]


@once_per_object
def _entries(tokenizer: Tokenizer) -> list[Entry]:
    vocabulary = tokenizer.vocabulary
    kinds = dict.fromkeys(vocabulary.is_byte_token.nonzero()[0].tolist(), "byte")
    kinds |= {one.id: "special" if one.special else "added" for one in tokenizer.spec.added_tokens}
    entries = []
    for id_, (piece, data) in enumerate(
        zip(tokenizer.spec.pieces, vocabulary.token_bytes, strict=True)
    ):
        if piece is not None:
            text = data.decode(errors="backslashreplace")
            script, kind = _classify(frozenset(map(_traits, data.decode(errors="ignore"))))
            length = len(data.decode(errors="surrogateescape"))
            entries.append(Entry(id_, piece, text, length, script, kinds.get(id_, kind)))
    return entries


@lru_cache(maxsize=1 << 16)
def _traits(character: str) -> tuple[str, str]:
    kind = _KIND_OF_CATEGORY.get(unicodedata2.category(character)[0], "mixed")
    return scripts().aliases[script_code(character)], "space" if character.isspace() else kind


@lru_cache(maxsize=1 << 12)
def _classify(traits: frozenset[tuple[str, str]]) -> tuple[str, str]:
    """The scripts and the kind of an entry. White space beside other characters does not count."""
    names = {script for script, _ in traits}
    kinds = {kind for _, kind in traits}
    kinds = kinds - {"space"} or kinds
    script = "+".join(sorted(names - _SHARED_SCRIPTS or names))
    return script, kinds.pop() if len(kinds) == 1 else "mixed"
