"""Choosing between the reference and the fast engine, so that users never have to."""

import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from tokwright.batch import Counts, Ids, Ragged, TextBatch, not_unicode
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.engines.reference import reference_engine
from tokwright.errors import EngineMismatchError, UnsupportedError
from tokwright.models import WordPiece
from tokwright.spec import Spec

if TYPE_CHECKING:
    from tokwright.engines.fast.decoder import FastDecoder
    from tokwright.engines.fast.encoder import FastEncoder


WORTH_LOADING = 4_000_000
"""The bytes that the reference encodes in the time that the kernels take to load."""
WORTH_TABLES = 1_000_000
"""The same for making one tokenizer's tables."""
CHECK_EVERY = 8_000_000
"""At the start of bulk work and after this many bytes, both engines encode `_SAMPLE` of them."""

_SAMPLE = 1_000
_CALL = 50
"""What each text costs the reference, in bytes."""
_BYTES_PER_ID = 2
_LONG_WORD = 200

log = logging.getLogger(__name__)


def is_worth_fast(size: int) -> bool:
    loaded = "tokwright.engines.fast.plan" in sys.modules
    return size >= (WORTH_TABLES if loaded else WORTH_LOADING)


class AutomaticEngine(Engine):
    """Runs on the reference until enough text has come, or is expected, to repay the set-up."""

    def __init__(self, spec: Spec, force_fast: bool = False, expected: int = 0) -> None:
        self.reference = reference_engine(spec)
        self._spec, self._forced, self._expected = spec, force_fast, expected
        self._encoders: dict[bool, FastEncoder | None] = {}
        self._decoders: list[FastDecoder | None] = []
        self._seen = self._decoded = 0
        self._unchecked = CHECK_EVERY * (expected >= WORTH_TABLES)
        self._caught_out = False
        self._lock = Lock()
        if force_fast:
            self._encoder(0, parse_special=False)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._caught_out:
            return reference_engine, (self._spec,)
        return type(self), (self._spec, self._forced, max(self._expected, self._seen))

    @property
    def name(self) -> str:
        encoders = list(self._encoders.values()) or [self._encoder(0, parse_special=False)]
        return "fast" if any(encoders) else "reference"

    def expect(self, size: int) -> None:
        if self._expected < WORTH_TABLES <= size:
            self._unchecked = CHECK_EVERY
        self._expected = max(self._expected, size)

    def batch_of(self, texts: list[str]) -> TextBatch:
        if not any(self._encoders.copy().values()):
            return TextBatch.from_texts(texts)
        from tokwright.engines.fast.strings import as_batch

        return as_batch(texts)

    def encode(self, batch: TextBatch, specials: Specials = PLAIN) -> Ragged:
        if encoder := self._checked_encoder(batch.data.data, specials.parse, len(batch)):
            with suppress(UnsupportedError):
                ids = encoder.encode(batch)
                return ids.wrapped(*self._spec.template) if specials.add else ids
        return self.reference.encode(batch, specials)

    def count(self, batch: TextBatch, specials: Specials = PLAIN) -> Counts:
        if encoder := self._checked_encoder(batch.data.data, specials.parse, len(batch)):
            with suppress(UnsupportedError):
                return encoder.count(batch) + specials.add * sum(map(len, self._spec.template))
        return self.reference.count(batch, specials)

    def encode_text(self, text: str, specials: Specials = PLAIN) -> Ids:
        try:
            data = text.encode()
            if encoder := self._checked_encoder(data, specials.parse, 1):
                ids = encoder.encode_one(data)
                if not specials.add:
                    return ids
                before, after = self._spec.template
                return np.concatenate((before, ids, after), dtype=np.uint32, casting="unsafe")
        except UnicodeEncodeError as error:
            raise not_unicode(error) from error
        except UnsupportedError:
            if self._forced and specials.parse not in self._encoders:
                raise
        return self.reference.encode_text(text, specials)

    def decode(self, ids: Ids) -> str:
        if len(ids) < _SAMPLE:
            return self.reference.decode(ids)
        return self.decode_texts(Ragged(ids, np.array([0, len(ids)])))[0]

    def decode_texts(self, rows: Ragged) -> list[str]:
        self._decoded += len(rows.ids) * _BYTES_PER_ID + len(rows) * _CALL
        if not self._decoders and is_worth_fast(max(self._decoded, self._expected)):
            from tokwright.engines.fast.decoder import FastDecoder

            with self._lock:
                if not self._decoders:
                    self._decoders = [
                        _unless_unsupported(lambda: FastDecoder(self._spec, self.reference))
                    ]
        decoder = next(iter(self._decoders), None)
        return decoder.decode(rows) if decoder else self.reference.decode_texts(rows)

    def _encoder(self, size: int, parse_special: bool) -> FastEncoder | None:
        self._seen += size
        if not (self._forced or is_worth_fast(max(self._seen, self._expected))):
            return None
        with self._lock:
            if parse_special not in self._encoders:
                self._encoders[parse_special] = self._new_encoder(parse_special)
        return self._encoders[parse_special]

    def _new_encoder(self, parse_special: bool) -> FastEncoder | None:
        from tokwright.engines.fast.encoder import FastEncoder

        spec = self._spec if parse_special else self._spec.plain
        if not self._forced:
            return _unless_unsupported(lambda: FastEncoder(spec))
        try:
            return FastEncoder(spec)
        except UnsupportedError as error:
            raise UnsupportedError(
                f"The fast engine cannot run this tokenizer: {error}. Leave out 'fast:'."
            ) from error

    def _checked_encoder(
        self, data: bytes | memoryview, parse_special: bool, texts: int
    ) -> FastEncoder | None:
        encoder = self._encoders.get(parse_special)
        encoder = encoder or self._encoder(self._cost(data) + texts * _CALL, parse_special)
        self._unchecked += len(data)
        if encoder and self._unchecked >= CHECK_EVERY:
            self._unchecked = 0
            start = max(len(data) - _SAMPLE, 0) // 2
            self._check(
                encoder, str(data[start : start + _SAMPLE], "utf-8", "ignore"), parse_special
            )
        return encoder

    def _cost(self, data: bytes | memoryview) -> int:
        """In bytes of usual text. The reference's WordPiece takes the cube of a word's length."""
        model = self._spec.model
        if not isinstance(model, WordPiece) or model.max_word_length < _LONG_WORD:
            return len(data)
        long_words = re.findall(rb"(?<!\S)\S{%d,}" % _LONG_WORD, data)
        return len(data) + sum(len(word) ** 3 for word in long_words) // _LONG_WORD**2

    def _check(self, encoder: FastEncoder, text: str, parse_special: bool) -> None:
        [expected] = self.reference.encode_texts([text], parse_special)
        with suppress(UnsupportedError):
            if encoder.encode_one(text.encode()).tolist() != expected:
                self._encoders, self._caught_out = {False: None, True: None}, True
                message = (
                    f"The fast engine and the reference gave different ids for {text!a}. That is "
                    "a bug in tokwright: please report it with this text and the tokenizer."
                )
                log.warning("%s The reference takes over.", message)
                raise EngineMismatchError(f"{message} Put 'reference:' before the tokenizer.")


def _unless_unsupported[Made](make: Callable[[], Made]) -> Made | None:
    try:
        return make()
    except UnsupportedError as error:
        log.info("The reference engine is used, since %s.", error)
        return None


def automatic_engine(spec: Spec, *, force_fast: bool = False) -> Engine:
    return AutomaticEngine(spec, force_fast)
