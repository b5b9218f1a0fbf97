"""What comes before a Spec's model, restated as rewriting passes and stages of patterns.

A model that writes a space as `▁` is run the other way round: each `▁` of the text and of the
vocabulary becomes a space, which leaves nearly all text as it is.
"""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tokwright.engines.fast import character_maps
from tokwright.engines.fast.character_maps import CharacterMap
from tokwright.engines.fast.kernels import layout
from tokwright.engines.fast.kernels.utf8 import FIRST_WITH_ID, marker
from tokwright.engines.fast.splitting import drops_white_space, stage_of
from tokwright.engines.patterns.scanner import Stage
from tokwright.engines.patterns.syntax import Dialect
from tokwright.engines.reference import reference_engine
from tokwright.errors import UnsupportedError
from tokwright.formats.sentencepiece_translation import OUTER_SPACE, SPACE_RUN
from tokwright.models import PieceKind, Ranks, SentencePiece, WordLevel
from tokwright.spec import HIDDEN, SPACE_MARK, AddedToken, Spec, Step

MAX_STAGES = 16

_MARK = SPACE_MARK.encode()
_WHITE_SPACE = [chr(point) for point in range(0x3001) if chr(point).isspace() and point >> 2 != 7]
_PREFIX_RULES = {
    "always": layout.IF_ABSENT,
    "first": layout.IF_ABSENT_AND_FIRST,
    "never": layout.NEVER,
}


@dataclass(frozen=True)
class Replace:
    outputs: Mapping[bytes, bytes]
    strips: Mapping[bytes, int] | None = None


@dataclass(frozen=True)
class Trim:
    """Applies to each stretch between added tokens: first the stripping, then the prefix."""

    prefix: bytes = b""
    rule: int = layout.NEVER
    left: int = layout.NOTHING
    right: int = layout.NOTHING
    squeeze: bool = False


Pass = Replace | CharacterMap | Trim

_COLLAPSE = Trim(left=layout.SPACES, right=layout.SPACES, squeeze=True)


class Front:
    """Raises `UnsupportedError` for any step that it cannot restate exactly."""

    def __init__(self, spec: Spec) -> None:
        self.passes: list[Pass] = []
        self.marker_ids = [0] * FIRST_WITH_ID
        self.stages: list[Stage] = []
        self.dialect: Dialect = "tiktoken" if isinstance(spec.model, Ranks) else "tokenizers"
        self.marks_spaces = self.drops_white_space = False
        # BERT puts spaces around Han characters only to split there, which the scanner can do.
        self._isolates_han = False
        self._spec = spec
        tokens = [t for t in spec.added_tokens if t.content and not t.content.startswith(HIDDEN)]
        on_raw_text = isinstance(spec.model, Ranks | SentencePiece)
        self._normalized = [token for token in tokens if token.normalized and not on_raw_text]
        self._find([token for token in tokens if on_raw_text or not token.normalized])
        if isinstance(spec.model, SentencePiece):
            self._sentencepiece(spec.model)
        else:
            self._tokenizers()

    def _marker(self, id_: int) -> bytes:
        self.marker_ids.append(id_)
        return marker(len(self.marker_ids) - 1)

    def _find(self, tokens: Iterable[AddedToken]) -> None:
        found = {token.content: token for token in tokens}
        strips = {
            content.encode(): token.lstrip * layout.STRIPS_LEFT | token.rstrip * layout.STRIPS_RIGHT
            for content, token in found.items()
        }
        if "" in found or any(token.single_word for token in found.values()):
            raise UnsupportedError("an added token is empty, or matches only as a whole word")
        if any(token.rstrip for token in found.values()) and any(c[0].isspace() for c in found):
            raise UnsupportedError("an added token can strip the start of another")
        if self.marks_spaces and any(strips.values()):
            raise UnsupportedError(f"an added token strips spaces after they became {SPACE_MARK}")
        if found:
            markers = {content.encode(): self._marker(t.id) for content, t in found.items()}
            self.passes.append(Replace(markers, strips))

    def _trim(self, trim: Trim) -> None:
        """One pass does the work of two that follow each other, where it can."""
        last = self.passes[-1] if self.passes else None
        if isinstance(last, Trim) and not (last.rule or (trim.left and last.left)):
            left, right = max(last.left, trim.left), max(last.right, trim.right)
            trim = replace(trim, left=left, right=right, squeeze=last.squeeze or trim.squeeze)
            self.passes.pop()
        self.passes.append(trim)

    def _mark_spaces(self, others: Mapping[bytes, bytes] | None = None) -> None:
        if not self.marks_spaces:
            self.passes.append(Replace({_MARK: b" ", **(others or {})}))
        self.marks_spaces = True

    def _sentencepiece(self, model: SentencePiece) -> None:
        if model.whitespace_as_suffix or not model.escape_whitespaces:
            raise UnsupportedError(f"it does not write a space as a leading {SPACE_MARK}")
        ids = np.flatnonzero(model.kinds == PieceKind.USER_DEFINED).tolist()
        whole = {str(model.pieces[id_]).encode(): self._marker(id_) for id_ in ids}
        if any(b" " in piece for piece in whole):
            raise UnsupportedError("a user-defined piece holds a plain space")
        collapses, prefix = model.remove_extra_whitespaces, self._marker(0)
        if model.add_dummy_prefix and not collapses:
            self._trim(Trim(prefix if model.charsmap else b" ", layout.ALWAYS))
        if model.charsmap:
            # As markers, the prefix and the user-defined pieces are safe from the map.
            step = {
                "type": "SentencePiece",
                "precompiled_charsmap": base64.b64encode(model.charsmap),
            }
            mapping = CharacterMap(step)
            if any(mapping.sticks(piece.decode()[0]) for piece in whole):
                raise UnsupportedError("a user-defined piece can start inside a rule of its map")
            self.passes += [Replace(whole), mapping]
            restored = {stand_in: piece for piece, stand_in in whole.items()}
            self.passes.append(Replace(restored if collapses else {**restored, prefix: b" "}))
        if collapses:
            self._trim(replace(_COLLAPSE, prefix=b" ", rule=layout.ALWAYS * model.add_dummy_prefix))
        self._mark_spaces()
        if collapses:
            self._trim(Trim(right=layout.SPACES))
        if model.algorithm == "bpe":
            self.passes.append(Replace({p.replace(_MARK, b" "): m for p, m in whole.items()}))

    def _tokenizers(self) -> None:
        spec, splitters = self._spec, list(self._spec.splitters)
        for number, step in enumerate(spec.normalizers, 1):
            self._normalize(step, last=number == len(spec.normalizers) and not self._normalized)
        if self._normalized:
            normalize = reference_engine(Spec(WordLevel([], ""), spec.normalizers)).normalize
            mark = SPACE_MARK if self.marks_spaces else " "
            tokens = [
                replace(token, content=normalize(token.content).replace(mark, " "))
                for token in self._normalized
            ]
            if len({token.content for token in tokens}) < len({token.id for token in tokens}):
                raise UnsupportedError("two added tokens are the same once they are normalized")
            self._find(tokens)
        kinds = [step["type"] for step in splitters]
        if kinds[:2] == ["WhitespaceSplit", "Metaspace"] and not self.marks_spaces:
            self._prefix_each_word(splitters[1])
            splitters = [{**splitters[1], "prepend_scheme": "never"}, *splitters[2:]]
        if len(splitters) > MAX_STAGES:
            raise UnsupportedError(f"it has over {MAX_STAGES} split patterns")
        for number, step in enumerate(splitters, 1):
            self._split(step, first=number == 1, last=number == len(splitters))

    def _normalize(self, step: Step, last: bool) -> None:
        kind, pattern, content = step["type"], step.get("pattern", {}), step.get("content")
        after = (
            next((splitter["type"] for splitter in self._spec.splitters), None) if last else None
        )
        squeezed = self.passes[-1:] == [Trim(squeeze=True)]
        if self.marks_spaces:
            raise UnsupportedError(f"its {kind} normalizer comes after spaces became {SPACE_MARK}")
        if kind == "BertNormalizer" and after == "BertPreTokenizer":
            self.passes.append(CharacterMap({**step, "handle_chinese_chars": False}))
            self._isolates_han = step["handle_chinese_chars"]
        elif kind in character_maps.STEPS or (
            kind == "Precompiled" and step["precompiled_charsmap"]
        ):
            self.passes.append(CharacterMap(step))
        elif kind == "Prepend":
            self._trim(Trim(step["prepend"].encode(), layout.ALWAYS))
        elif kind == "Strip":
            left, right = (layout.WHITE_SPACE * step[f"strip_{side}"] for side in ("left", "right"))
            self._trim(Trim(left=left, right=right))
        elif pattern == {"String": " "} and content == SPACE_MARK and not self._spec.byte_level:
            self._mark_spaces()
        elif kind == "Replace" and pattern.get("String"):
            self.passes.append(Replace({pattern["String"].encode(): step["content"].encode()}))
        elif pattern == {"Regex": SPACE_RUN} and (
            content == " " or (content, after) == (SPACE_MARK, "Metaspace")
        ):
            self._trim(Trim(squeeze=True))
        elif pattern == {"Regex": OUTER_SPACE} and content == "" and squeezed:
            self._trim(_COLLAPSE)
        else:
            raise UnsupportedError(f"its {kind} normalizer is not one that is implemented")

    def _prefix_each_word(self, metaspace: Step) -> None:
        """Words split at white space, each given a `▁` if it has none: one space between words."""
        if _prefix_rule(metaspace) != layout.IF_ABSENT or not metaspace.get("split", True):
            raise UnsupportedError(
                f"it splits at white space without giving each word a {SPACE_MARK}"
            )
        self.passes.append(
            Replace({space.encode(): b" " for space in _WHITE_SPACE if space != " "})
        )
        self._trim(replace(_COLLAPSE, prefix=b" ", rule=layout.ALWAYS))
        self._mark_spaces({b" " + _MARK: b" "})

    def _split(self, step: Step, first: bool, last: bool) -> None:
        kind = step["type"]
        if kind == "Metaspace":
            rule = _prefix_rule(step)
            if not first or step["replacement"] != SPACE_MARK or self._spec.byte_level:
                raise UnsupportedError("its Metaspace splitter is in an unusual place")
            if rule == layout.IF_ABSENT_AND_FIRST and self._spec.normalizers:
                raise UnsupportedError("its prefix depends on what its normalizer removed")
            self._mark_spaces()
            if rule:
                self._trim(Trim(b" ", rule))
        elif kind == "ByteLevel":
            if not last or (step["add_prefix_space"] and not first):
                raise UnsupportedError("its ByteLevel splitter is in an unusual place")
            if step["add_prefix_space"]:
                self._trim(Trim(b" ", layout.IF_ABSENT))
        if self.drops_white_space and (
            kind == "Split" or step.get("use_regex", kind == "ByteLevel")
        ):
            raise UnsupportedError("it applies a pattern after dropping white space")
        if drops_white_space(step):
            if self.marks_spaces:
                raise UnsupportedError(f"it drops white space after spaces became {SPACE_MARK}")
            self.drops_white_space = True
        if stage := stage_of(step, self.dialect, self.marks_spaces, self._isolates_han):
            self.stages.append(stage)


def _prefix_rule(metaspace: Step) -> int:
    scheme = "always" if metaspace.get("add_prefix_space", True) else "never"
    return _PREFIX_RULES[metaspace.get("prepend_scheme", scheme)]
