"""The tokenizer object that users hold and that every job works with."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tokwright.batch import Ids, Ragged, TextBatch
from tokwright.engines.engine import Engine, Specials
from tokwright.errors import EngineMismatchError, TokwrightError
from tokwright.formats.source import Source
from tokwright.spec import Spec
from tokwright.vocabulary import Vocabulary

Outcome = TypeVar("Outcome")
Text = str | bytes

_BATCH_CHARACTERS = 1 << 19


class Tokenizer:
    """A tokenizer on an engine. Make one with `tokwright.load`."""

    def __init__(self, name: str, engine: Engine, source: Source | None) -> None:
        self.name = name
        self.engine = engine
        self.source = source
        """None for an outside program, whose vocabulary cannot be seen."""

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}>"

    @property
    def spec(self) -> Spec:
        if self.source is None:
            raise TokwrightError(
                f"{self.name} gives only ids, and this needs its vocabulary. Name its file instead."
            )
        return self.source.spec

    @property
    def sha256(self) -> str:
        """The hash of the file that the tokenizer was read from."""
        return self.source.sha256 if self.source else ""

    @property
    def vocab_size(self) -> int:
        """The id space: the highest id, added tokens included, plus one."""
        return self.spec.size

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.spec)

    def encode(
        self,
        text: Text,
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
        encoding: str = "utf-8",
    ) -> Ids:
        """The ids of one text: a string, or bytes in the named encoding."""
        specials = Specials(add_special_tokens, parse_special)
        return redo_on_mismatch(lambda: self.engine.encode_text(_string(text, encoding), specials))

    def encode_batch(
        self,
        texts: Iterable[Text],
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> Ragged:
        """The ids of many texts, on all cores."""
        specials = Specials(add_special_tokens, parse_special)
        parts = self._map(
            lambda batch: self.engine.encode(batch, specials), texts, encoding, threads
        )
        return Ragged.concatenate(parts)

    def count(
        self,
        texts: Text | Iterable[Text],
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> int:
        """The number of tokens in one text, or in many."""
        specials = Specials(add_special_tokens, parse_special)
        texts = [texts] if isinstance(texts, Text) else texts
        parts = self._map(
            lambda batch: self.engine.count(batch, specials), texts, encoding, threads
        )
        return sum(int(part.sum()) for part in parts)

    def decode(self, ids: ArrayLike) -> str:
        """The text of some ids, special tokens included, with no clean-up of spaces."""
        return self.engine.decode(np.asarray(ids, np.uint32))

    def _map(
        self,
        work: Callable[[TextBatch], Outcome],
        texts: Iterable[Text],
        encoding: str,
        threads: int | None,
    ) -> list[Outcome]:
        strings = [_string(text, encoding) for text in texts]
        return [work(TextBatch.from_texts(strings))]


def _string(text: Text, encoding: str) -> str:
    return text if isinstance(text, str) else text.decode(encoding)


def redo_on_mismatch(job: Callable[[], Outcome]) -> Outcome:
    """Run a job, and run it again from the start if a fast engine was caught out in it.

    Such an engine has reported the input and hands all further work to the reference.
    """
    while True:
        try:
            return job()
        except EngineMismatchError:
            continue
