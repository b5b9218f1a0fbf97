"""The tokenizer object that users hold and that every job works with."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial
from itertools import chain, islice
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tokwright.batch import Ids, Ragged, TextBatch, offsets_from, parts_of
from tokwright.engines.engine import Engine, Specials
from tokwright.errors import EngineMismatchError, TokwrightError
from tokwright.formats.source import Source
from tokwright.spec import Spec
from tokwright.threads import SLAB, ordered_map, slabs
from tokwright.vocabulary import Vocabulary

Text = str | bytes | bytearray | memoryview

_SPECIALS = [[Specials(add, parse) for parse in (False, True)] for add in (False, True)]
_SAMPLED = 1_000
_NOT_IDS = "Ids must be whole numbers in one row. For many, call decode_batch."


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
        string = text if isinstance(text, str) else as_string(text, encoding)
        specials = _SPECIALS[bool(add_special_tokens)][bool(parse_special)]
        try:
            return self.engine.encode_text(string, specials)
        except EngineMismatchError:
            return self.engine.encode_text(string, specials)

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
        if isinstance(texts, Text) or not isinstance(texts, Iterable):
            raise TokwrightError("encode_batch takes many texts. For one, call encode.")
        encode = partial(self.engine.encode, specials=Specials(add_special_tokens, parse_special))
        join = partial(Ragged.concatenate, expected_rows=length_hint(texts))
        ids: Ragged = self._map(encode, join, texts, encoding, threads)
        return ids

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
        many = texts if isinstance(texts, Iterable) and not isinstance(texts, Text) else [texts]

        def tokens(batch: TextBatch) -> int:
            return int(self.engine.count(batch, specials).sum())

        return self._map(tokens, lambda counts: sum(counts), many, encoding, threads)

    def decode(self, ids: ArrayLike) -> str:
        """The text of some ids, special tokens included, with no clean-up of spaces."""
        return self.engine.decode(self._ids(ids))

    def decode_batch(self, rows: Iterable[ArrayLike], *, threads: int | None = None) -> list[str]:
        """The text of each row of ids, on all cores."""

        def joined(slab: list[Any]) -> Ragged:
            arrays = list(map(_as_ids, slab))
            ids = np.concatenate([row for row in arrays if row.size] or [np.zeros(0)], axis=None)
            return Ragged(ids, offsets_from([row.size for row in arrays]))

        def decode(part: Ragged) -> list[str]:
            return self.engine.decode_texts(Ragged(self._ids(part.ids), part.offsets))

        parts = parts_of(rows, SLAB // 4) if isinstance(rows, Ragged) else map(joined, slabs(rows))
        return list(chain.from_iterable(ordered_map(decode, parts, threads)))

    def _ids(self, given: ArrayLike) -> Ids:
        ids = _as_ids(given)
        size = self.vocab_size if self.source else 1 << 32
        if ids.size and (ids.min() < 0 or ids.max() >= size):
            raise TokwrightError(
                f"{ids[(ids < 0) | (ids >= size)][0]} is not an id of {self.name}, whose ids run "
                f"from 0 to {size - 1}. Check that the ids came from this tokenizer."
            )
        return np.ascontiguousarray(ids, np.uint32)

    def _map[Outcome](
        self,
        work: Callable[[TextBatch], Outcome],
        join: Callable[[Iterable[Outcome]], Outcome],
        texts: Iterable[Text],
        encoding: str,
        threads: int | None,
    ) -> Outcome:
        def run(slab: list[Any]) -> Outcome:
            try:
                batch = self.engine.batch_of(slab)
            except TypeError:
                batch = TextBatch.from_texts(as_string(text, encoding) for text in slab)
            return work(batch)

        def job() -> Outcome:
            return join(ordered_map(run, slabs(texts), threads))

        if not isinstance(texts, Collection):
            return job()  # An iterator cannot be read again.
        sample = list(islice(texts, _SAMPLED))
        self.engine.expect(sum(map(length_hint, sample)) * len(texts) // max(len(sample), 1))
        return redo_on_mismatch(job)


def _as_ids(given: ArrayLike) -> NDArray[Any]:
    try:
        ids = np.asarray(given)
    except ValueError as error:
        raise TokwrightError(_NOT_IDS) from error
    huge = ids.dtype == object and all(isinstance(id_, int) for id_ in ids.flat)
    if ids.ndim > 1 or (ids.size and ids.dtype.kind not in "iu" and not huge):
        raise TokwrightError(_NOT_IDS)
    return ids


def as_string(text: object, encoding: str) -> str:
    if isinstance(text, str):
        return text
    if not isinstance(text, bytes | bytearray | memoryview):
        raise TokwrightError(f"A text must be a string or bytes, not {type(text).__name__}.")
    try:
        return str(text, encoding)
    except (UnicodeError, LookupError) as error:
        raise TokwrightError(f"The text is not {encoding} ({error}). Name its encoding.") from error


def redo_on_mismatch[Outcome](job: Callable[[], Outcome]) -> Outcome:
    """Run a job, and run it again from the start if a fast engine was caught out in it.

    Such an engine has reported the input and hands all further work to the reference.
    """
    while True:
        try:
            return job()
        except EngineMismatchError:
            continue
