"""What the model is given for a text, with the origin of each part of it.

The normalizer is a black box here. Nearly always it treats each character alone, so one table
serves a whole batch. Where it does not (composition, a pattern of several characters), the
text is halved until the characters that act together are found.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Counts, Offsets, Ragged, TextBatch, code_points
from tokwright.engines.reference import reference_engine, stage_engine
from tokwright.engines.reference.library import ReferenceEngine
from tokwright.models import PieceKind, SentencePiece
from tokwright.spec import SPACE_MARK, Spec

_RESPELLING_SPLITTERS = ("ByteLevel", "Metaspace")
_DROPPING_SPLITTERS = ("BertPreTokenizer", "CharDelimiterSplit", "Whitespace", "WhitespaceSplit")
_POSITIONAL_NORMALIZERS = ("ByteLevel", "Prepend", "Strip")
_SHORT = 8
"""The longest stretch of text whose parts are remembered."""


def character_starts(data: Bytes) -> Offsets:
    """Where each character of UTF-8 data starts, and then the data's size."""
    return np.append(np.flatnonzero(data.view(np.int8) >= -0x40), len(data))


def bare_normalizer(spec: Spec) -> ReferenceEngine | None:
    """The normalizer without what it does to the ends of a text, if anything is left of it."""
    model = spec.model
    if not isinstance(model, SentencePiece):
        steps = [step for step in spec.normalizers if step["type"] not in _POSITIONAL_NORMALIZERS]
        return stage_engine(steps, ()) if steps else None
    if not model.charsmap:
        return None
    # User-defined pieces stay, since the normalizer leaves their text alone.
    kept = np.flatnonzero(np.isin(model.kinds, (PieceKind.UNKNOWN, PieceKind.USER_DEFINED)))
    pieces = [model.pieces[id_] for id_ in kept.tolist()]
    bare = SentencePiece(
        "bpe", pieces, model.scores[kept], model.kinds[kept], False, model.charsmap
    )
    flags = {"add_dummy_prefix": False, "remove_extra_whitespaces": False}
    return reference_engine(Spec(replace(bare, escape_whitespaces=False, **flags)))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Rewritten:
    """Rewritten texts. The other arrays have an entry for each original character."""

    texts: TextBatch
    original: TextBatch
    starts: Offsets
    """Where the character starts in `original`; one more entry holds the size."""
    places: Offsets
    """Where what it became starts in `texts`; one more entry holds the size."""
    unchanged: NDArray[np.bool_]

    def origins(self, begin: Offsets, end: Offsets, counts: Counts) -> tuple[Offsets, Offsets]:
        """The original spans of spans in the rewritten texts, of which text i has `counts[i]`."""
        first = np.searchsorted(self.places, begin, side="right") - 1
        last = np.searchsorted(self.places, end, side="right") - 1
        unchanged = np.append(self.unchanged, True)
        byte_begin = self.starts[first] + (begin - self.places[first]) * unchanged[first]
        inside = end - self.places[last]
        byte_end = self.starts[last + ((inside > 0) & ~unchanged[last])] + inside * unchanged[last]
        # A changed character that is cut short reaches as far as it would when whole.
        cut = np.flatnonzero((inside > 0) & ~unchanged[last])
        following = np.searchsorted(self.places, self.places[last[cut] + 1], side="right") - 1
        byte_end[cut] = self.starts[following]
        limit = np.repeat(self.original.offsets[1:], counts)
        return np.minimum(byte_begin, limit), np.minimum(byte_end, limit)


class Rewriter:
    """Normalizes text, puts a space for what the splitter drops, and reads `▁` as a space."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._normalizer = bare_normalizer(spec)
        steps = list(takewhile(lambda s: s["type"] not in _RESPELLING_SPLITTERS, spec.splitters))
        self.drops = any(
            s["type"] in _DROPPING_SPLITTERS or s.get("behavior") == "Removed" for s in steps
        )
        self._splitter = stage_engine((), steps) if self.drops else None
        self.is_active = self.drops or self._normalizer is not None
        self._images: dict[str, str] = {}
        self._short_parts = lru_cache(1 << 16)(self._find_parts)

    @cached_property
    def marks(self) -> dict[int, str]:
        """A translation table to a space, from each character that is put before words."""
        steps = (*self.spec.normalizers, *self.spec.splitters)
        marks = "".join(step.get("replacement", "") + step.get("prepend", "") for step in steps)
        if isinstance(self.spec.model, SentencePiece) or any(
            step.get("content") == SPACE_MARK for step in steps
        ):
            marks += SPACE_MARK
        return dict.fromkeys(map(ord, marks), " ")

    def rewrite(self, text: str) -> str:
        if self._normalizer is not None:
            text = self._normalizer.normalize(text)
        if self._splitter is not None:
            words = " ".join(self._splitter.split(text))
            if _solid(words) != _solid(text):
                text = words or " "
        return text.translate(self.marks)

    def by_character(self, texts: TextBatch) -> Rewritten:
        """The texts as they would be if each character were rewritten alone."""
        return self._assemble(texts, {})

    def in_context(self, texts: TextBatch, ids: Ragged, chosen: Sequence[int]) -> Rewritten:
        """As `by_character`, but for the chosen texts, which are rewritten as they really are."""
        firsts = np.searchsorted(character_starts(texts.data), texts.offsets).tolist()
        joint: dict[int, str] = {}
        for index in chosen:
            place = firsts[index]
            for stretch in self._between_added_tokens(texts[index], ids[index].tolist()):
                for begin, end, image in self._parts(stretch):
                    joint |= dict.fromkeys(range(place + begin, place + end), "")
                    joint[place + begin] = image
                place += len(stretch)
        return self._assemble(texts, joint)

    def _assemble(self, texts: TextBatch, joint: dict[int, str]) -> Rewritten:
        points = code_points(str(texts.data.data, "utf-8"))
        row_of = np.zeros(int(points.max(initial=0)) + 1, np.int64)
        row_of[points] = 1
        distinct = np.flatnonzero(row_of)
        row_of[distinct] = range(len(distinct))
        characters = list(map(chr, distinct.tolist()))
        images = list(map(self._image, characters))
        rows = row_of[points]
        rows[list(joint)] = range(len(images), len(images) + len(joint))
        unchanged = [*map(str.__eq__, characters, images, strict=True), *[False] * len(joint)]
        parts = TextBatch.from_texts([*images, *joint.values()]).take(rows)
        starts = character_starts(texts.data)
        rewritten = TextBatch(parts.data, parts.offsets[np.searchsorted(starts, texts.offsets)])
        return Rewritten(rewritten, texts, starts, parts.offsets, np.array(unchanged, bool)[rows])

    def _image(self, character: str) -> str:
        if character not in self._images:
            self._images[character] = self.rewrite(character)
        return self._images[character]

    def _between_added_tokens(self, text: str, ids: list[int]) -> list[str]:
        """The normalizer never sees across an added token that is matched before it runs."""
        present = set(ids)
        added = [t.content for t in self.spec.added_tokens if t.id in present and not t.normalized]
        pattern = "|".join(map(re.escape, sorted(added, key=len, reverse=True)))
        return re.split(f"({pattern})", text) if added else [text]

    def _parts(self, text: str) -> list[tuple[int, int, str]]:
        """The span and the image of each run of characters that are rewritten together."""
        return (self._short_parts if len(text) <= _SHORT else self._find_parts)(text)

    def _find_parts(self, text: str) -> list[tuple[int, int, str]]:
        whole = self.rewrite(text)
        solid = _solid(whole)
        if solid == _solid("".join(map(self._image, text))):
            return []
        for cut in _cuts(len(text)):
            left, right = text[:cut], text[cut:]
            if _solid(self.rewrite(left) + self.rewrite(right)) == solid:
                later = [
                    (cut + begin, cut + end, image) for begin, end, image in self._parts(right)
                ]
                return self._parts(left) + later
        return [(0, len(text), whole)]


def _solid(text: str) -> str:
    return text.replace(" ", "")


def _cuts(length: int) -> Iterator[int]:
    """Places inside a text: its middle, then ever further from it, then next to its ends."""
    distances = [*range(1, _SHORT), *(1 << power for power in range(3, length.bit_length()))]
    around = (length // 2 + sign * distance for distance in distances for sign in (1, -1))
    return (cut for cut in dict.fromkeys((length // 2, *around, 1, length - 1)) if 0 < cut < length)
