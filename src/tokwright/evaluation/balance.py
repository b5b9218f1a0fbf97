"""Counting lost characters without spans, where the tokens account for all the other ones.

A character that no entry holds is lost wherever it stands. Each other character has a checksum,
and so has each token. If a text's checksums add up to its tokens', nothing else was lost.
"""

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts, Offsets, Ragged, TextBatch, code_points, offsets_from
from tokwright.evaluation.text_counts import Mask, count_true
from tokwright.formats.sentencepiece_translation import OUTER_SPACE, SPACE_RUN
from tokwright.spans.pairing import UnknownRules
from tokwright.spans.rewriting import Rewriter
from tokwright.vocabulary import Vocabulary

Weights = NDArray[np.uint64]
"""A checksum in the high half, and a number of lost characters in the low half."""

_HALF = 32
_CODE_SPACE = 0x110000
_BYTE_WEIGHTS = np.random.default_rng(0).integers(1, 1 << _HALF, 256, np.uint64) << _HALF
_NEVER_BALANCED = int(_BYTE_WEIGHTS[ord(" ")])
_BYTE_WEIGHTS[ord(" ")] = 0
_SPACE_PATTERNS = ({"String": " "}, {"Regex": SPACE_RUN}, {"Regex": OUTER_SPACE})


class Balance:
    def __init__(self, vocabulary: Vocabulary) -> None:
        spec, table = vocabulary.spec, vocabulary.table
        self._rewriter = Rewriter(spec)
        self._held = set(table.data.tobytes().decode(errors="ignore"))
        self._tokens = _sums(_BYTE_WEIGHTS[table.data], table.offsets)
        self._tokens[spec.unk_id] = 0
        self._characters = np.zeros(_CODE_SPACE, np.uint64)
        self._weighed = np.zeros(_CODE_SPACE, np.bool_)
        # Neither a lost space nor text that a pattern removes would upset the sums.
        rules = UnknownRules(self._rewriter, " " in self._held)
        self._applies = not (rules.crosses_words or rules.words_hold_spaces) and all(
            step["pattern"] in _SPACE_PATTERNS
            for step in (*spec.normalizers, *spec.splitters)
            if step["type"] == "Replace" or ("pattern" in step and step["behavior"] == "Removed")
        )

    def lost(self, texts: TextBatch, ids: Ragged) -> tuple[Counts, Mask]:
        """Each text's lost characters, or 0 if its sums differ; and where they differ."""
        points = code_points(str(texts.data.data, "utf-8")).astype(np.intp)
        for point in np.unique(points[~self._weighed[points]]).tolist():
            self._characters[point] = self._weight(chr(point))
            self._weighed[point] = True
        sizes = count_true(texts.data.view(np.int8) >= -0x40, texts.offsets)
        rest = _sums(self._characters[points], offsets_from(sizes))
        rest -= _sums(self._tokens.take(ids.ids), ids.offsets)
        balanced = (rest >> _HALF == 0) & self._applies
        return rest.astype(np.int64) * balanced, ~balanced

    def _weight(self, character: str) -> int:
        image = self._rewriter.rewrite(character)
        solid = set(image) - {" "}
        if image and solid <= self._held:
            return int(_BYTE_WEIGHTS[list(image.encode())].sum())
        # What becomes of a deleted character, or of white space, depends on its neighbours.
        is_lost = image.strip() and solid.isdisjoint(self._held)
        return 1 if is_lost else _NEVER_BALANCED


def _sums(weights: Weights, offsets: Offsets) -> Weights:
    """The sum of each stretch. It wraps around."""
    sums, filled = np.zeros(len(offsets) - 1, np.uint64), np.diff(offsets) > 0
    sums[filled] = np.add.reduceat(weights, offsets[:-1][filled])
    return sums
