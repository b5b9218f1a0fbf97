"""Texts made from a tokenizer's own vocabulary, where a change of ids has the best chance."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from tokwright.engines.reference import reference_engine
from tokwright.models import WordLevel
from tokwright.remembering import once_per_object
from tokwright.spec import Spec
from tokwright.vocabulary import Vocabulary

RARE_LETTER = "龘"
"""Joins a word without merging with it, so the word is no entry and the merge loop must run."""

_RARE = (RARE_LETTER, "꧁", "༣", "\u2005\u2005")
"""The same for each class that split patterns keep together: letters, symbols, digits, spaces."""
_STRIKE = "\u0338"
"""Composes with the `>` that ends most added tokens, if the normalizer gets there first."""
_NEIGHBOURS = ("", "a", "A", "1", ".", " ", "\n")
_LONGEST_SHAPE = 10
_ENTRIES_PER_TEXT = 32
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_DIGIT, _OTHER_DIGIT = "0", "9"
_THIRD_OF_A_KIND = re.compile(f"([^{_DIGIT}{_OTHER_DIGIT}\0])(?=\\1\\1)")


@once_per_object
def entry_texts(spec: Spec) -> list[str]:
    """The text of each vocabulary entry that is whole UTF-8 and not an added token."""
    tokens = list(Vocabulary(spec).token_bytes)
    for token in spec.added_tokens:
        tokens[token.id] = b""
    texts = (token.decode(errors="replace") for token in tokens)
    return [text for text in texts if text and "\ufffd" not in text]


def _kind(letter: str) -> str:
    """A stand-in that is the same for characters which no published split pattern tells apart."""
    if letter in "\0 \t\r\n'/":
        return letter
    category = unicodedata.category(letter)
    if category[0] == "N":
        return _DIGIT if letter.isascii() else _OTHER_DIGIT
    if letter.isascii():
        return {"Lu": "A", "Ll": "a", "Cc": "\x01"}.get(category, ".")
    if "\u3040" <= letter <= "\u9fff" and category[0] == "L":
        return "か" if letter < "\u3100" else "字"
    return {"Lu": "É", "Lt": "É", "Ll": "é"}.get(category, category[0])


@once_per_object
def shape_texts(spec: Spec) -> list[str]:
    """One entry for each sequence of character kinds, between each kind of neighbour.

    Another split changes ids only if some entry spans the cut in dispute. Entries of one shape
    span the same cuts, so a few thousand stand for the whole vocabulary.
    """
    texts = [text for text in entry_texts(spec) if len(text) <= _LONGEST_SHAPE and "\0" not in text]
    joined = "\0".join(texts)
    kinds = joined.translate({ord(letter): _kind(letter) for letter in set(joined)})
    shapes = _THIRD_OF_A_KIND.sub("", kinds).split("\0")
    first = dict(zip(reversed(shapes), reversed(texts), strict=False))
    return [f"{side}{text}{side}" for side in _NEIGHBOURS for text in first.values()]


def vocabulary_texts(spec: Spec, looked_up: bool) -> list[str]:
    """Every entry. Words go many to a text; if they are `looked_up` whole, also with a tail."""
    entries = entry_texts(spec)
    words = [text for text in entries if text[-1].isalpha()]
    others = [text for text in entries if not text[-1].isalpha()]
    if looked_up:
        words += [word + RARE_LETTER for word in words]
        others += [text + _RARE[2 if text[-1].isdigit() else 1] for text in others]
    return others + ["\n".join(some) for some in _in_groups(words)]


def _in_groups(items: Sequence[str]) -> Iterator[Sequence[str]]:
    starts = range(0, len(items), _ENTRIES_PER_TEXT)
    return (items[start : start + _ENTRIES_PER_TEXT] for start in starts)


def among_rare(texts: Iterable[str]) -> list[str]:
    """Each text alone, and with each rare character before it and after it."""
    return [
        padded
        for text in texts
        for padded in (text, *(rare + text for rare in _RARE), *(text + rare for rare in _RARE))
    ]


def _respelled(content: str) -> tuple[str, ...]:
    """A normalized token also matches the spellings that the normalizer turns into its own."""
    return (
        content.swapcase(),
        content[0].translate(_FULL_WIDTH) + content[1:],
        unicodedata.normalize("NFD", content),
        f"{content[0]}\x01{content[1:]}",
    )


def beside_token(content: str) -> list[str]:
    """An added token in each position that one of its flags cares about."""
    before = [f"{text}{content}" for text in ("", "a", "a ", "a\n")]
    after = [f"{content}{text}" for text in ("a", " a", "\na", _STRIKE)]
    return [*before, *after, *_respelled(content)]


def added_token_texts(spec: Spec, contents: Sequence[str], parsed: bool) -> list[str]:
    """Every one of some added tokens, many to a text: bare, or where each flag would show."""
    normalize = reference_engine(Spec(WordLevel([], ""), spec.normalizers)).normalize

    def exposed(content: str) -> str:
        text = f"a{content}b \n{content}\n "
        if not spec.normalizers:
            return text
        own = normalize(content)
        alike = [one for one in _respelled(content) if one != content and normalize(one) == own]
        return " ".join([text + content + _STRIKE, *alike[:1], ""])

    parts = [exposed(content) if parsed else f"{content} " for content in contents]
    return ["".join(group) for group in _in_groups(parts)]
