"""`llama.cpp:FILE`: a GGUF file, run by llama.cpp's own `llama-tokenize` program."""

import logging
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from tokwright.batch import Ids, Ragged, TextBatch
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.engines.external import failures
from tokwright.engines.external.failures import InputFailedError
from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats.reading import read_source
from tokwright.formats.source import Source
from tokwright.spec import AddedToken
from tokwright.threads import ordered_map

log = logging.getLogger(__name__)

_TEXTS_PER_RUN = 4000
"""llama.cpp's time grows with the square of the number of control tokens in a prompt."""
_BYTES_PER_SECOND = 50_000
"""The least speed at which a long prompt is not taken for a hang."""
_TRIAL = ("a ", " b\n", "", "c")
_PARSED = Specials(parse=True)
_MARKER = re.compile(r".?(<(?!0x).+>|\[.+\])")


class LlamaCppEngine(Engine):
    """The program takes one prompt a run, so texts go to it many at once, between control tokens.

    llama.cpp cuts a prompt at such tokens first and encodes each part as if it stood alone.
    A text that spells a control token itself, and must be read as plain text, gets its own run.
    """

    def __init__(self, program: str, model: Path, controls: Sequence[AddedToken]) -> None:
        self._program, self._model, self._controls = program, model, tuple(controls)
        spellings = "|".join(re.escape(token.content) for token in controls)
        self._spells_control = re.compile(spellings or "(?!)").search

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._program, self._model, self._controls)

    @property
    def name(self) -> str:
        return "llama.cpp"

    def encode(self, batch: TextBatch, specials: Specials = PLAIN) -> Ragged:
        texts = batch.to_texts()
        separator = self._separator if len(texts) > 1 and not specials.add else None
        rows: dict[str, list[int]] = {}
        if separator:
            joinable = [
                text
                for text in dict.fromkeys(texts)
                if separator.content not in text
                and (specials.parse or not self._spells_control(text))
            ]
            for start in range(0, len(joinable), _TEXTS_PER_RUN):
                some = joinable[start : start + _TEXTS_PER_RUN]
                rows.update(zip(some, self._together(some, separator, specials), strict=True))
        alone = [text for text in dict.fromkeys(texts) if text not in rows]
        rows.update(
            zip(alone, ordered_map(partial(self.run, specials=specials), alone), strict=True)
        )
        return Ragged.from_lists([rows[text] for text in texts])

    @cached_property
    def _separator(self) -> AddedToken | None:
        """A control token that leaves its neighbours alone. Some take the spaces beside them."""
        alone = [self.run(text, PLAIN) for text in _TRIAL]
        # The shortest is searched for last, so it is the fastest.
        shortest = sorted(self._controls, key=lambda one: (not one.special, len(one.content)))
        for token in shortest[:4]:
            if _cut(self.run(token.content.join(_TRIAL), _PARSED), token.id) == alone:
                return token
        log.warning("llama-tokenize has to start anew for each text here, which is slow.")
        return None

    def _together(
        self, texts: list[str], separator: AddedToken, specials: Specials
    ) -> list[list[int]]:
        """If the run fails, or its parts do not match the texts, halving finds the culprit."""
        if len(texts) == 1:
            return [self.run(texts[0], specials)]
        try:
            rows = _cut(self.run(separator.content.join(texts), _PARSED), separator.id)
        except InputFailedError:
            rows = []
        if len(rows) == len(texts):
            return rows
        halves = texts[: len(texts) // 2], texts[len(texts) // 2 :]
        return [row for half in halves for row in self._together(half, separator, specials)]

    def run(self, text: str, specials: Specials) -> list[int]:
        """One run of the program, on one prompt."""
        command = [self._program, "--model", str(self._model), "--ids", "--stdin", "--no-escape"]
        command += [] if specials.add else ["--no-bos"]
        command += [] if specials.parse else ["--no-parse-special"]
        prompt, name = text.encode(), f"llama.cpp:{self._model}"
        seconds = failures.timeout() + len(prompt) // _BYTES_PER_SECOND
        try:
            done = subprocess.run(command, input=prompt, capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired as error:
            raise InputFailedError(name, text, failures.hung(seconds)) from error
        if done.returncode:
            raise InputFailedError(name, text, failures.crashed(done.returncode, done.stderr))
        try:
            return msgspec.json.decode(done.stdout, type=list[failures.Id])
        except msgspec.MsgspecError as error:
            shown = failures.excerpt(done.stdout.decode(errors="replace"))
            raise InputFailedError(name, text, f"printed {shown}, not a list of ids") from error

    def decode(self, ids: Ids) -> str:
        raise UnsupportedError("llama-tokenize only encodes. Decode without 'llama.cpp:'.")


def _cut(ids: list[int], separator: int) -> list[list[int]]:
    rows: list[list[int]] = [[]]
    for id_ in ids:
        if id_ == separator:
            rows.append([])
        else:
            rows[-1].append(id_)
    return rows


def _controls(source: Source, engine: LlamaCppEngine) -> list[AddedToken]:
    """What llama.cpp may parse: it also promotes some end-of-turn markers that a file leaves plain.

    Those that are sure to work as separators are marked special.
    """
    spec = source.spec
    marked = [
        replace(one, special=one.id != spec.unk_id) for one in spec.added_tokens if one.special
    ]
    known = {token.id for token in marked}
    pieces = ((id_, piece or "") for id_, piece in enumerate(spec.pieces) if id_ not in known)
    markers = {id_: piece for id_, piece in pieces if _MARKER.fullmatch(piece)}
    prompt = "a" + "".join(f"{piece}a " for piece in markers.values())
    promoted = Counter(engine.run(prompt, _PARSED)) - Counter(engine.run(prompt, PLAIN))
    return marked + [AddedToken(id_, markers[id_], False) for id_ in markers if id_ in promoted]


def open_llama_cpp(file: str) -> tuple[Engine, Source | None]:
    wanted = os.environ.get("TOKWRIGHT_LLAMA_TOKENIZE") or "llama-tokenize"
    program, model = shutil.which(wanted), Path(file).expanduser().absolute()
    if program is None:
        raise TokwrightError(
            f"The program {wanted} was not found. Install llama.cpp and put it on PATH, "
            "or set TOKWRIGHT_LLAMA_TOKENIZE to its path."
        )
    bare = LlamaCppEngine(program, model, ())
    try:
        bare.run("a", PLAIN)
    except InputFailedError as error:
        raise TokwrightError(
            f"llama.cpp cannot load {file}: it {error.what}. "
            "Give it a GGUF file; 'tokwright convert TOK OUT --to gguf' makes one."
        ) from error
    try:
        source = read_source(model)
    except TokwrightError as error:
        log.warning("Only the ids of llama.cpp:%s can be seen. %s", file, error)
        return bare, None
    return LlamaCppEngine(program, model, _controls(source, bare)), source
