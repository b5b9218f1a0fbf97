"""What a normalizer does to each character, as its library says, and where neighbours matter.

A *cluster* is a character with those after it that `STICKS` marks, or that follow one with
`GLUES`. No normalizer here looks across the edge of a cluster. A cluster whose characters' weights
add up to less than `CHANGES` is left as it is. Marking too many characters only costs time, so the
marks come from the newest Unicode data, whichever version the library has.
"""

import base64
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokwright.batch import TextBatch, code_points
from tokwright.engines.fast.kernels.layout import CHANGES, GLUES, STICKS, WEIGHT
from tokwright.engines.patterns.characters import UNICODE_SIZE, every_character, library_version
from tokwright.engines.reference import reference_engine, stage_engine
from tokwright.engines.reference.library import ReferenceEngine
from tokwright.engines.stored_tables import Arrays, stored_tables
from tokwright.errors import UnsupportedError
from tokwright.models import PieceKind, SentencePiece
from tokwright.spec import Spec, Step

STEPS = ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "BertNormalizer")
Flags = NDArray[np.uint8]

_SEPARATOR = "\U0001f34e"
"""No normalizer changes it or joins it to a neighbour."""


@dataclass(frozen=True)
class CharacterMap:
    """A normalizer step of tokenizers, or with the type `SentencePiece` that library's own map."""

    step: Step

    @cached_property
    def reference(self) -> ReferenceEngine:
        if self.step["type"] == "SentencePiece":
            return reference_engine(self._bare_model)
        return stage_engine([self.step], ())

    @cached_property
    def tables(self) -> Arrays:
        """The `points` that need a look, their `flags`, and the `choices` among the outputs."""
        versions = map(library_version, ("tokenizers", "sentencepiece"))
        return stored_tables(self._probe, msgspec.json.encode(self.step), *versions)

    def sticks(self, character: str) -> bool:
        """Whether the character can be normalized together with the one before it."""
        flags = self.tables["flags"][self.tables["points"] == ord(character)]
        return bool((flags & STICKS).any())

    @property
    def _bare_model(self) -> Spec:
        kinds = np.array([PieceKind.UNKNOWN, PieceKind.NORMAL], np.uint8)
        model = SentencePiece(
            "unigram",
            ["<unk>", "a"],
            np.zeros(2, np.float32),
            kinds,
            charsmap=base64.b64decode(self.step["precompiled_charsmap"]),
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            escape_whitespaces=False,
        )
        return Spec(model)

    def _probe(self) -> Arrays:
        before = every_character().replace(_SEPARATOR, "")
        after = self.reference.normalize(_SEPARATOR.join(before)).split(_SEPARATOR)
        if len(after) != len(before):
            raise UnsupportedError("its normalizer has rules for emoji")
        changes = {ord(old): new for old, new in zip(before, after, strict=True) if old != new}
        flags = self._neighbour_flags([point for point, new in changes.items() if not new])
        flags[list(changes)] = flags[list(changes)] & ~np.uint8(WEIGHT) | CHANGES
        outputs = {new: number for number, new in enumerate(dict.fromkeys(changes.values()))}
        choices = np.full(UNICODE_SIZE, -1, np.int32)
        choices[list(changes)] = [outputs[new] for new in changes.values()]
        points, pool = np.flatnonzero(flags), TextBatch.from_texts(outputs)
        return {
            "points": points.astype(np.int32),
            "flags": flags[points],
            "choices": choices[points],
            "pool": pool.data,
            "offsets": pool.offsets,
        }

    def _neighbour_flags(self, deleted: list[int]) -> Flags:
        kind, flags = self.step["type"], np.zeros(UNICODE_SIZE, np.uint8)
        strips = self.step.get("strip_accents")
        if kind.startswith("NF"):
            _mark_combining(flags, kind)
        elif kind == "BertNormalizer" and (self.step["lowercase"] if strips is None else strips):
            _mark_combining(flags, "NFD")
            flags[deleted] = STICKS  # Marks that come together once these are gone are sorted.
        elif kind in ("Precompiled", "SentencePiece"):
            if kind == "Precompiled":
                _mark_graphemes(flags)
            flags[code_points(self._rule_tails())] |= STICKS | CHANGES
        return flags

    def _rule_tails(self) -> str:
        """The characters that a rule of a precompiled map has after its first."""
        import sentencepiece

        from tokwright.formats import sentencepiece_model

        proto = sentencepiece_model.write(self._bare_model)
        try:
            rules = sentencepiece.SentencePieceNormalizer(model_proto=proto).Decompile()
        except (RuntimeError, ValueError) as error:
            raise UnsupportedError(f"its character map cannot be listed: {error}") from error
        if any("  " in new or _SEPARATOR in old for old, new in rules):
            raise UnsupportedError("its character map has rules for emoji or runs of spaces")
        return "".join(old[1:] for old, _ in rules)


def _mark_combining(flags: Flags, form: str) -> None:
    """A mark can change places with another mark, and some characters merge into the one before."""
    import unicodedata2

    assigned = every_character()[:0x30000]
    merging = set()
    if form.endswith("C"):
        parts = map(str.split, map(unicodedata2.decomposition, assigned))
        merging = {int(pair[1], 16) for pair in parts if len(pair) == 2 and pair[0][0] != "<"}
        merging |= {*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)}
    for character in assigned:
        first = unicodedata2.normalize(form[:-1] + "D", character)[0]
        if ord(first) in merging:
            flags[ord(character)] = STICKS | CHANGES
        elif unicodedata2.combining(first) or unicodedata2.combining(character):
            flags[ord(character)] = STICKS | 1


def _mark_graphemes(flags: Flags) -> None:
    """tokenizers applies a precompiled map to each short grapheme as a whole."""
    import regex

    for flag, members in (
        (STICKS, r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}]"),
        (GLUES, r"[\r\p{GCB=Prepend}\p{GCB=ZWJ}\p{GCB=L}\p{ccc=9}]"),
    ):
        flags[code_points("".join(regex.findall(members, every_character())))] |= flag
