"""Laying tokens over the rewritten text that they were made from.

Tokenizers add, drop and merge spaces at will, but keep every other byte in order. So the solid
(non-space) bytes of the tokens are paired with those of the text first, and each gap's spaces
are then dealt out.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokwright.batch import Bytes, Offsets, Ragged, TextBatch, offsets_from
from tokwright.spans.pairing import UNKNOWN, Pairing, Solid, UnknownRules
from tokwright.spans.rewriting import Rewriter
from tokwright.vocabulary import Vocabulary


@dataclass(frozen=True)
class Match:
    """Each token's span in the rewritten texts, and the texts that the tokens did not spell."""

    begin: Offsets
    end: Offsets
    doubtful: list[int]


class Matcher:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.spec = vocabulary.spec
        self.vocabulary = vocabulary
        self.rewriter = Rewriter(self.spec)
        self._marks = [chr(point).encode() for point in self.rewriter.marks]
        self._lengths = vocabulary.table.lengths
        self._trims = getattr(self.spec.model, "remove_extra_whitespaces", False)
        self._never_adds = (
            self.spec.byte_level
            and not (self.spec.normalizers or self._marks or self.spec.unk_id is not None)
            and not any(step.get("add_prefix_space") for step in self.spec.splitters)
        )
        """Whether tokens hold only the text's own bytes, so that equal lengths mean all of them."""

    def exact_edges(self, texts: TextBatch, ids: Ragged) -> Offsets | None:
        """The edges between the tokens, if their bytes are the texts' own."""
        edges = offsets_from(self._lengths.take(ids.ids))
        if self._trims or not np.array_equal(edges[ids.offsets], texts.offsets):
            return None
        if self._never_adds:
            return edges
        same = np.array_equal(self.vocabulary.table.take(ids.ids).data, texts.data)
        return edges if same else None

    def match(self, texts: TextBatch, ids: Ragged, parse_special: bool) -> Match:
        tokens = self._table.take(ids.ids)
        spelled = Solid(TextBatch(self._unmarked(tokens.data), tokens.offsets[ids.offsets]))
        stops = self._added_after_unknowns(ids, tokens, spelled)
        pairing = Pairing(self._rules, Solid(texts), spelled, stops, parse_special)
        begin, end = _place_tokens(pairing, tokens.offsets, ids.lengths, self._trims)
        self._widen_stripping_tokens(begin, end, texts.offsets, ids)
        return Match(begin, end, pairing.doubtful)

    def _added_after_unknowns(
        self, ids: Ragged, tokens: TextBatch, spelled: Solid
    ) -> dict[int, bytes]:
        """The added tokens that follow an unknown one, by its place among the solid bytes."""
        added = [token.id for token in self.spec.added_tokens if not token.single_word]
        unknowns = np.flatnonzero(ids.ids[:-1] == self.spec.unk_id)
        unknowns = unknowns[np.isin(ids.ids[unknowns + 1], added)]
        unknowns = unknowns[ids.ids[unknowns + 1] != self.spec.unk_id]
        places = np.searchsorted(spelled.places, tokens.offsets[unknowns]).tolist()
        spellings = (one.replace(b" ", b"") for one in tokens.take(unknowns + 1).to_bytes())
        return {at: one for at, one in zip(places, spellings, strict=True) if one}

    def _unmarked(self, data: Bytes) -> Bytes:
        """A word-start mark that is spread over byte tokens becomes a space in each of them."""
        spelled = data.tobytes()
        for mark in self._marks:
            spelled = spelled.replace(mark, b" " * len(mark))
        return np.frombuffer(spelled, np.uint8)

    @cached_property
    def _table(self) -> TextBatch:
        """Each token's bytes as the rewritten text has them."""
        tokens = list(self.vocabulary.token_bytes)
        for mark in self._marks:
            tokens = [token.replace(mark, b" ") for token in tokens]
        for added in self.spec.added_tokens:
            tokens[added.id] = self.rewriter.rewrite(added.content).encode()
        if self.spec.unk_id is not None:
            tokens[self.spec.unk_id] = UNKNOWN
        return TextBatch.from_bytes(tokens)

    @cached_property
    def _rules(self) -> UnknownRules:
        return UnknownRules(self.rewriter, has_space=bool((self._table.data == ord(" ")).any()))

    def _widen_stripping_tokens(
        self, begin: Offsets, end: Offsets, bounds: Offsets, ids: Ragged
    ) -> None:
        """Give added tokens the white space that they swallow."""

        def find(wanted: list[int]) -> tuple[Offsets, Offsets]:
            tokens = np.flatnonzero(np.isin(ids.ids, wanted))
            return tokens, np.searchsorted(ids.offsets, tokens, side="right") - 1

        tokens, rows = find([token.id for token in self.spec.added_tokens if token.rstrip])
        is_last = tokens + 1 == ids.offsets[rows + 1]
        end[tokens] = np.where(is_last, bounds[rows + 1], begin.take(tokens + 1, mode="clip"))
        tokens, rows = find([token.id for token in self.spec.added_tokens if token.lstrip])
        begin[tokens] = np.where(tokens == ids.offsets[rows], bounds[rows], end[tokens - 1])


def _place_tokens(
    pairing: Pairing, edges: Offsets, counts: Offsets, trims: bool
) -> tuple[Offsets, Offsets]:
    """Put each edge between tokens into the gap between the solid bytes on its two sides.

    `trims` says that the spaces before a text's first word never reach the model.
    """
    text, spelled = pairing.text, pairing.spelled
    solid_begin, solid_end = pairing.solid_spans()
    rows = np.repeat(np.arange(len(counts)), counts)
    places = np.append(spelled.places, -1)
    solids_before = np.searchsorted(spelled.places, edges)

    def place(edge: Offsets, following: Offsets) -> tuple[Offsets, Offsets]:
        opening, closing = (
            following == spelled.offsets[rows],
            following == spelled.offsets[rows + 1],
        )
        gap_end = np.where(closing, text.texts.offsets[rows + 1], solid_begin[following])
        text_begin = gap_end if trims else text.texts.offsets[rows]
        gap_begin = np.where(opening, text_begin, solid_end[following - 1])
        before = edge - np.where(opening, spelled.texts.offsets[rows], places[following - 1] + 1)
        # Spaces are counted back from the next word, so that one that was added gets no text.
        spot = np.where(closing, gap_begin + before, gap_end - (places[following] - edge))
        spot = np.maximum(np.minimum(spot, gap_end), gap_begin)
        return np.where(before == 0, gap_begin, spot), gap_end

    begin, word_begin = place(edges[:-1], solids_before[:-1])
    end, _ = place(edges[1:], solids_before[1:])
    starts_solid = (places[solids_before[:-1]] == edges[:-1]) & (edges[:-1] < edges[1:])
    begin = np.where(starts_solid, word_begin, begin)
    return begin, np.maximum(begin, end)
