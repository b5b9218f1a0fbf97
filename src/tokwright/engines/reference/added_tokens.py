"""Added tokens for the libraries that have none: cut the text at them, encode each part alone."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from tokwright.engines.reference.library import ReferenceEngine
from tokwright.spec import AddedToken, Spec

# Unicode's White_Space, which tokenizers strips. Python's own adds U+001C to U+001F.
_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_WORD_CHARACTER = re.compile(r"\w")

Part = tuple[int, int, int | None]
"""A stretch of text: its start, its end, and its id if it is an added token."""


class AddedTokenCutter:
    """Finds added tokens in raw text, leftmost and then longest. Special ones only if asked."""

    def __init__(self, spec: Spec, parse_special: bool) -> None:
        self._tokens = {
            token.content: token
            for token in spec.added_tokens
            if token.content and (parse_special or not token.special)
        }
        longest_first = sorted(self._tokens, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def cut(self, text: str) -> Iterator[Part]:
        """The parts of a text, in order. A token's part takes in the white space it strips."""
        done = 0
        for match in self._pattern.finditer(text) if self._tokens else ():
            token, (begin, end) = self._tokens[match.group()], match.span()
            if token.single_word and _touches_word(text, begin, end):
                continue
            while token.lstrip and begin > done and text[begin - 1] in _WHITE_SPACE:
                begin -= 1
            end = max(end, done)
            while token.rstrip and end < len(text) and text[end] in _WHITE_SPACE:
                end += 1
            if begin > done:
                yield done, begin, None
            yield max(begin, done), end, token.id
            done = end
        if done < len(text):
            yield done, len(text), None

    def encode(self, texts: list[str], encode: Callable[[str], list[int]]) -> list[list[int]]:
        """The ids of each text, given a way to encode text that holds no added token."""
        if not self._tokens:
            return list(map(encode, texts))
        rows = []
        for text in texts:
            row: list[int] = []
            for begin, end, id_ in self.cut(text):
                row += encode(text[begin:end]) if id_ is None else [id_]
            rows.append(row)
        return rows


class CuttingEngine(ReferenceEngine):
    """A reference engine whose library is given only the text between added tokens."""

    @cached_property
    def _parsing(self) -> AddedTokenCutter:
        return AddedTokenCutter(self.spec, parse_special=True)

    @cached_property
    def _plain(self) -> AddedTokenCutter:
        return AddedTokenCutter(self.spec, parse_special=False)

    def cutter(self, parse_special: bool) -> AddedTokenCutter:
        return self._parsing if parse_special else self._plain


def _touches_word(text: str, begin: int, end: int) -> bool:
    return bool(_WORD_CHARACTER.search(text[max(begin - 1, 0) : begin] + text[end : end + 1]))


def decode_around(
    ids: Iterable[int], tokens: Sequence[AddedToken], decode: Callable[[list[int]], str]
) -> str:
    """The text of some ids, given a way to decode a run that holds no added token."""
    contents = {token.id: token.content for token in reversed(tokens)}
    return "".join(
        "".join(map(contents.__getitem__, run)) if added else decode(list(run))
        for added, run in groupby(ids, contents.__contains__)
    )
