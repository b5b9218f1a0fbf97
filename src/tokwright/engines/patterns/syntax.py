"""The regular expressions that split patterns are written in, as a tree.

Only the structure is read here. Whatever matches one character (`\\p{L}`, `[^\\r\\n]`, `s` under
`(?i)`) stays as written, and the reference library is asked which characters that means.
"""

import re
from dataclasses import dataclass
from typing import Literal, NoReturn

from tokwright.errors import UnsupportedError

Dialect = Literal["tokenizers", "tiktoken"]

MAX_LENGTH = 20_000
MAX_NESTING = 32


@dataclass(frozen=True)
class Character:
    source: str


@dataclass(frozen=True)
class Lookahead:
    """The next character is in the set or, if negated, is not or does not exist."""

    character: Character
    negated: bool


@dataclass(frozen=True)
class Series:
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Choice:
    options: tuple[Node, ...]


@dataclass(frozen=True)
class Repeat:
    body: Node
    least: int
    most: int | None
    mode: Literal["greedy", "lazy", "possessive"] = "greedy"


Node = Character | Lookahead | Series | Choice | Repeat

ANY = Character(r"[\s\S]")

_ESCAPE = re.compile(
    r"\\(?:[pP]\{[^}]*\}|x\{[0-9a-fA-F]{1,6}\}|x[0-7][0-9a-fA-F]|u[0-9a-fA-F]{4}"
    r"|[sSdDwWrntfv]|[^0-9A-Za-z<>])"
)
_CLASS_PART = re.compile(r"\[\^?\]?|\\.|.", re.DOTALL)
_GROUP = re.compile(r"\((?:\?(?:i?:|[=!])|(?![?*]))")
_QUANTIFIER = re.compile(r"(?:([?*+])|\{(\d{1,4})(?:(,)(\d{0,4}))?\})([?+]?)", re.ASCII)
_BOUNDS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
# Oniguruma lets one character, such as ß or a ligature, match these when case is ignored. It
# first joins letters that only a plain group or a count of one keeps apart.
_FOLDS_TO_SEVERAL = re.compile(r"s[st]|f[fil]|[^\x00-\x7f]|[\[\\]", re.IGNORECASE)
_BETWEEN_LETTERS = re.compile(r"\(\?:|\)|\{[\d,]+\}\??")


def parse(pattern: str, dialect: Dialect = "tokenizers") -> Node:
    """The pattern's tree. A pattern outside the subset raises `UnsupportedError`."""
    return _Parser(pattern, dialect).whole()


def alternatives(pattern: str, dialect: Dialect = "tokenizers") -> list[str]:
    """The text of each top-level alternative."""
    parser = _Parser(pattern, dialect)
    parser.whole()
    edges = [-1, *parser.top_bars, len(pattern)]
    return [pattern[edges[index] + 1 : edges[index + 1]] for index in range(len(edges) - 1)]


def literal(text: str) -> Node:
    return Series(tuple(Character(f"\\x{{{ord(letter):X}}}") for letter in text))


def can_be_empty(node: Node) -> bool:
    match node:
        case Series(parts):
            return all(map(can_be_empty, parts))
        case Choice(options):
            return any(map(can_be_empty, options))
        case Repeat(body, least):
            return least == 0 or can_be_empty(body)
    return isinstance(node, Lookahead)


class _Parser:
    def __init__(self, pattern: str, dialect: Dialect) -> None:
        self.pattern, self.dialect = pattern, dialect
        self.at = 0
        self.top_bars: list[int] = []

    def refuse(self, what: str) -> NoReturn:
        raise UnsupportedError(f"its split pattern has {what} at character {self.at}")

    def whole(self) -> Node:
        if len(self.pattern) > MAX_LENGTH:
            raise UnsupportedError(f"its split pattern is over {MAX_LENGTH:,} characters long")
        node = self.choice(0, ignore_case=False)
        if self.at < len(self.pattern):
            self.refuse("a stray parenthesis")
        return node

    def peek(self) -> str:
        return self.pattern[self.at : self.at + 1]

    def take(self, token: re.Pattern[str], otherwise: str) -> str:
        found = token.match(self.pattern, self.at) or self.refuse(otherwise)
        self.at = found.end()
        return found[0]

    def choice(self, depth: int, ignore_case: bool) -> Node:
        if depth > MAX_NESTING:
            self.refuse(f"groups nested over {MAX_NESTING} deep")
        options: list[Node] = []
        while True:
            parts = []
            while self.peek() not in ("", "|", ")"):
                parts.append(self.quantified(self.atom(depth, ignore_case)))
            options.append(parts[0] if len(parts) == 1 else Series(tuple(parts)))
            if self.peek() != "|":
                return options[0] if len(options) == 1 else Choice(tuple(options))
            if depth == 0:
                self.top_bars.append(self.at)
            self.at += 1

    def atom(self, depth: int, ignore_case: bool) -> Node:
        start, first = self.at, self.peek()
        if first == "(":
            return self.group(depth, ignore_case)
        if first in "^?*+{":
            self.refuse(f"'{first}'")
        if first == "\\":
            self.take(_ESCAPE, "an escape that is not one character")
        elif first == "[":
            self.skip_class()
        else:
            self.at += 1
        if first == "$":
            return Lookahead(ANY if self.dialect == "tiktoken" else Character(r"[^\n]"), True)
        source = self.pattern[start : self.at]
        if ignore_case:
            return Character(f"(?i:{source})")
        return Character(source) if first in ".[\\" else literal(source)

    def skip_class(self) -> None:
        depth = 0
        while True:
            part = self.take(_CLASS_PART, "an unclosed class")
            depth += part.startswith("[") - (part == "]")
            if depth == 0:
                return

    def group(self, depth: int, ignore_case: bool) -> Node:
        opening = self.take(_GROUP, "a kind of group that needs backtracking")
        start = self.at
        body = self.choice(depth + 1, ignore_case or opening == "(?i:")
        if self.peek() != ")":
            self.refuse("an unclosed group")
        if opening == "(?i:" and self.dialect == "tokenizers":
            letters = re.sub(r"\[[A-Za-z]+\]", "-", self.pattern[start : self.at])
            if _FOLDS_TO_SEVERAL.search(_BETWEEN_LETTERS.sub("", letters)):
                self.refuse("letters that match a ligature when case is ignored")
        self.at += 1
        if opening in ("(?=", "(?!"):
            return Lookahead(self.single(body, "a long lookahead"), negated=opening == "(?!")
        return body

    def single(self, node: Node, otherwise: str) -> Character:
        if isinstance(node, Series) and len(node.parts) == 1:
            node = node.parts[0]
        return node if isinstance(node, Character) else self.refuse(otherwise)

    def quantified(self, body: Node) -> Node:
        found = _QUANTIFIER.match(self.pattern, self.at)
        if not found:
            return body
        sign, low, comma, high, suffix = found.groups()
        least, most = _BOUNDS[sign] if sign else (int(low), int(high) if high else None)
        if not sign and not comma:
            most = least
        if can_be_empty(body) or (most is not None and most < least):
            self.refuse("a repeat of something that can be empty")
        self.at = found.end()
        if self.dialect == "tokenizers" and not sign and (suffix == "+" or (suffix and not comma)):
            # To Oniguruma, the suffix of `{1,3}+` or `{2}?` is a second quantifier.
            if least == 0:
                self.refuse("a repeat of something that can be empty")
            return Repeat(Repeat(body, least, most), *_BOUNDS[suffix])
        if suffix == "+":
            return Repeat(self.single(body, "a possessive group"), least, most, "possessive")
        return Repeat(body, least, most, "lazy" if suffix else "greedy")
