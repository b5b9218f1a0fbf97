"""Entries that betray unclean training text: `odd-tokens`."""

import re
from collections.abc import Callable, Iterator

from tokwright.inspection.checks.subject import Finding, Subject

_LONG = 40
_REPEATED = re.compile(r"(.{1,8}?)\1{5}")
_ADDRESS = re.compile(
    r"\w@[\w-]+\.[a-z]{2}|(?:://|www\.)[\w-]+\.[a-z]{2}|\b(?:\d{1,3}\.){3}\d{1,3}\b", re.ASCII
)
_KEY = re.compile(r"[A-Za-z0-9+/]{16,}")
_DIGITS = re.compile("[0-9]+")
_MOJIBAKE = re.compile("[ÂÃ][\x80-\xbf]|ÃÂ|â[€\x80]|ï¿½|ï»¿|[ÐÑ][\x80-\xbf][ÐÑ]|ã[\x81-\x83ƒ‚]")

_KINDS: dict[str, Callable[[str], object]] = {
    "address": _ADDRESS.search,
    # A name has a number or two in it, and a random string many.
    "key": lambda text: any(len(_DIGITS.findall(run)) >= 3 for run in _KEY.findall(text)),
    "mojibake": _MOJIBAKE.search,
    # Runs of spaces and rules of dashes are how text is laid out.
    "repetitive": lambda text: len(text) >= 12 and _has_letters(text) and _REPEATED.search(text),
    "very long": lambda text: len(text) >= _LONG and _has_letters(text),
}
_PRIVATE = ("address", "key")


def _has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))


def odd_tokens(subject: Subject) -> Iterator[Finding]:
    yield Finding("pass", "No entry is very long, repetitive, garbled, an address or a key.")
    # Nearly every entry is a short word, which is not odd in any of these ways.
    candidates = {
        id_: text
        for id_, text in subject.ordinary.items()
        if len(text) >= 12 or not (text.isascii() and text.strip().isalnum())
    }
    for kind, is_odd in _KINDS.items():
        if found := [id_ for id_, text in candidates.items() if is_odd(text)]:
            found.sort(key=lambda id_: -len(candidates[id_]))
            yield Finding(
                "warn" if kind in _PRIVATE else "info",
                f"{kind.capitalize()}: {len(found):,}.",
                [f"{kind}: {subject.entry(id_)}" for id_ in found[:2]],
                "Check that they reveal nothing private before you publish the tokenizer."
                if kind in _PRIVATE
                else "Clean and deduplicate the corpus before training, or `prune` afterwards.",
            )
