"""A .json file: an array of records, objects one after another, or JSON Lines under that name."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain

from tokwright.corpus.documents import Pending
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.inputs import jsonl
from tokwright.corpus.options import MAX_DOCUMENT_BYTES, ReadOptions, check_document_size
from tokwright.corpus.records import BatchBuilder
from tokwright.errors import TokwrightError

_SPACE = re.compile(r"[ \t\r\n]*")
_OBJECT_ON_A_LINE = re.compile(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_LONGEST_WORD = 16
"""A fault this near the end of what has been read may be only a cut number or escape."""


def is_json_lines(head: bytes) -> bool:
    return _OBJECT_ON_A_LINE.match(head) is not None


def read(blocks: Iterator[bytes], file: CorpusFile, options: ReadOptions) -> Iterator[Pending]:
    head = next(blocks)
    blocks = chain([head], blocks)
    if is_json_lines(head):
        return jsonl.read(blocks, file, options)
    records = _Window(blocks, file).records()
    return BatchBuilder(file, options, "record").batches(enumerate(records, 1))


class _Window:
    """The part of the file that is being parsed, so that an array of any length can be read."""

    def __init__(self, blocks: Iterator[bytes], file: CorpusFile) -> None:
        self._blocks, self._file = blocks, file
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._parse = json.JSONDecoder().raw_decode
        self._text, self._at, self._line = "", 0, 1
        self._size = 0

    def records(self) -> Iterator[object]:
        while mark := self._peek():
            if mark == "[":
                yield from self._elements()
            else:
                yield self._value()

    def _elements(self) -> Iterator[object]:
        self._at += 1
        while self._peek() != "]":
            yield self._value()
            if (mark := self._peek()) == ",":
                self._at += 1
            elif mark != "]":
                raise self._error("Expecting ',' or ']'", self._at)
        self._at += 1

    def _peek(self) -> str:
        """The next character that is not a space, or nothing at the end of the file."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._grow():
                return self._text[self._at : self._at + 1]

    def _value(self) -> object:
        while True:
            try:
                value, end = self._parse(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = "Unterminated" in error.msg or error.pos + _LONGEST_WORD > len(self._text)
                fault, ahead = error.msg.removesuffix(" at"), error.pos - self._at
            except (ValueError, RecursionError) as error:
                raise self._error("too deeply nested, or too long a number", self._at) from error
            else:
                length = end - self._at
                if end < len(self._text) or not self._grow():
                    self._at += length
                    return value
                continue
            # Not in the handler, where the error would keep a copy of the text.
            if not (cut and self._grow()):
                raise self._error(fault, self._at + ahead)

    def _grow(self) -> bool:
        """At least double the unparsed text, which keeps the time linear in a record's length."""
        if self._at:
            self._line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :], 0
            self._size = len(self._text.encode())
        check_document_size(self._size, f"{self._file.shown}, line {self._line}")
        parts, before = [self._text], self._size
        for block in chain(self._blocks, [None]):
            try:
                parts.append(self._decoder.decode(block or b"", final=block is None))
            except UnicodeDecodeError as error:
                line = self._line + sum(part.count("\n") for part in parts)
                line += error.object.count(b"\n", 0, error.start)
                raise TokwrightError(
                    f"{self._file.shown}, line {line}: this is not UTF-8. "
                    "Name the encoding with --encoding."
                ) from error
            self._size += len(block or b"")
            if self._size > min(2 * before, MAX_DOCUMENT_BYTES):
                break
        self._text = "".join(parts)
        return self._size > before

    def _error(self, fault: str, position: int) -> TokwrightError:
        line = self._line + self._text.count("\n", 0, position)
        return TokwrightError(
            f"{self._file.shown}, line {line}: this is not JSON ({fault}). Repair the file or, "
            "if it has one record a line, pass --input-format jsonl."
        )
