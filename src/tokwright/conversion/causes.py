"""Differences that the target's library makes, whatever the file.

A text is put down to such a cause only if its ids agree once the cause is taken out of it, so
that a known cause cannot hide an unknown one.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from tokwright.engines.engine import Specials
from tokwright.engines.reference.library import ReferenceEngine
from tokwright.models import PieceKind, SentencePiece, Unigram
from tokwright.spec import SPACE_MARK, Spec
from tokwright.vocabulary import Vocabulary

OTHER = "other-ids"
ALWAYS_LOWERCASED = "always-lowercased"
APPROXIMATE_PATTERN = "approximate-pattern"
APPROXIMATE_NORMALIZER = "approximate-normalizer"
UNMATCHED_TOKENS = "unmatched-tokens"
REFUSED = (OTHER, ALWAYS_LOWERCASED, UNMATCHED_TOKENS)
EXPLANATIONS = {
    OTHER: "The format does not hold all that decides this tokenizer's ids.",
    ALWAYS_LOWERCASED: "Only recent builds of llama.cpp can leave case and accents alone.",
    UNMATCHED_TOKENS: "tiktoken cannot match added tokens that overlap, or that strip spaces.",
    APPROXIMATE_PATTERN: "llama.cpp's pattern knows case only in ASCII, and cuts words at marks.",
    APPROXIMATE_NORMALIZER: "llama.cpp has its own rules for marks, Hangul and very long words.",
    "literal-marker": "The libraries differ on text that itself spells ▁ or a byte like <0x41>.",
    "added-token-spacing": "llama.cpp has its own rule for the spaces beside an added token.",
    "no-nfc": "llama.cpp does not apply NFC.",
    "outer-spaces": "llama.cpp has its own rule for white space at the ends of a text, and U+0085.",
    "character-map": "tokenizers applies a character map by grapheme, the others by longest match.",
    "unigram-tie": "Two ways to cut the text have the same score, and each library picks its own.",
}
_MARKER = re.compile(f"{SPACE_MARK}|<0x[0-9A-F]{{2}}>")
_TIE = 1e-6
"""Scores are single-precision numbers in SentencePiece, so sums agree to about this share."""


@dataclass
class Explainer:
    source: ReferenceEngine
    copy: ReferenceEngine
    target: str

    def cause(self, text: str, specials: Specials) -> str:
        """Why the two give this text different ids."""
        for name, repair in (
            ("literal-marker", self._without_markers),
            ("added-token-spacing", self._without_added_tokens),
            ("no-nfc", self._composed),
            ("outer-spaces", self._stripped),
        ):
            repaired = repair(text, specials)
            if repaired != text:
                text = repaired
                expected, actual = self._ids(text, specials)
                if expected == actual:
                    return name
        if self._maps_differently(text):
            return "character-map"
        return "unigram-tie" if self._is_tie(*self._ids(text, specials)) else OTHER

    def _ids(self, text: str, specials: Specials) -> tuple[list[int], list[int]]:
        return (
            self.source.encode_text(text, specials).tolist(),
            self.copy.encode_text(text, specials).tolist(),
        )

    @cached_property
    def _changes_library(self) -> bool:
        """Whether a model that writes spaces as ▁ moves between sentencepiece and tokenizers."""
        return type(self.source) is not type(self.copy) and Vocabulary(self.copy.spec).marks_spaces

    def _without_markers(self, text: str, _: Specials) -> str:
        return _MARKER.sub("", text) if self._changes_library else text

    @cached_property
    def _added(self) -> dict[int, str]:
        spec = self.source.spec
        added = {token.id: token.content for token in spec.added_tokens if token.id != spec.unk_id}
        if isinstance(spec.model, SentencePiece):
            defined = (spec.model.kinds == PieceKind.USER_DEFINED).nonzero()[0].tolist()
            added |= {id_: str(spec.pieces[id_]) for id_ in defined}
        return added

    def _without_added_tokens(self, text: str, specials: Specials) -> str:
        """Only tokens that both sides found are taken out: a lost one is a true difference."""
        if self.target != "gguf":
            return text
        expected, actual = (
            [id_ for id_ in ids if id_ in self._added] for ids in self._ids(text, specials)
        )
        for id_ in expected if expected == actual else ():
            text = text.replace(self._added[id_], "x")
        return text

    def _composed(self, text: str, _: Specials) -> str:
        lost = self.target == "gguf" and self.source.spec.normalizers == ({"type": "NFC"},)
        return self.source.normalize(text) if lost else text

    def _stripped(self, text: str, _: Specials) -> str:
        if self.target != "gguf" or not self._changes_library:
            return text
        text = text.replace("\x85", " ")
        while text and not self._letters(self.source, text[0]):
            text = text[1:]
        while text and not self._letters(self.source, text[-1]):
            text = text[:-1]
        return text

    @staticmethod
    def _letters(engine: ReferenceEngine, text: str) -> list[str]:
        return engine.normalize(text).replace(SPACE_MARK, " ").split()

    def _maps_differently(self, text: str) -> bool:
        specs = (self.source.spec, self.copy.spec)
        if not self._changes_library or not all(map(_has_character_map, specs)):
            return False
        return self._letters(self.source, text) != self._letters(self.copy, text)

    def _is_tie(self, expected: list[int], actual: list[int]) -> bool:
        model, pieces = self.source.spec.model, self.source.spec.pieces
        if not self._changes_library or not isinstance(model, Unigram | SentencePiece):
            return False
        if isinstance(model, SentencePiece) and model.algorithm != "unigram":
            return False
        spellings = {"".join(pieces[id_] or "" for id_ in ids) for ids in (expected, actual)}
        first, second = (
            math.fsum(model.scores[id_] for id_ in ids if id_ < len(model.scores))
            for ids in (expected, actual)
        )
        return len(spellings) == 1 and math.isclose(first, second, rel_tol=_TIE)


def _has_character_map(spec: Spec) -> bool:
    stepped = any(step["type"] in ("Precompiled", "NFKC") for step in spec.normalizers)
    return stepped or bool(getattr(spec.model, "charsmap", b""))
