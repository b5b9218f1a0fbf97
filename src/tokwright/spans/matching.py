"""Laying tokens over the rewritten text that they were made from.

Tokenizers add, drop and merge spaces at will, but keep every other byte in order. So the solid
(non-space) bytes of the tokens are paired with those of the text first, and each gap's spaces
are then dealt out. Python runs once a text and once an unknown token, never once a token.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from tokwright.batch import Offsets, Ragged, TextBatch
from tokwright.byte_alphabet import unspell
from tokwright.models import Bpe, Ranks, SentencePiece, Unigram
from tokwright.spans.rewriting import Rewriter, stage_engine
from tokwright.vocabulary import Vocabulary

_SPACE = 0x20
_UNKNOWN = b"\xff"
"""Stands for the unknown token among the tokens' bytes. UTF-8 never uses it."""


@dataclass(frozen=True)
class Match:
    """Each token's span in the rewritten texts, and the texts that the tokens did not spell."""

    begin: Offsets
    end: Offsets
    doubtful: list[int]


class Solid:
    """The bytes of some texts other than spaces."""

    def __init__(self, texts: TextBatch) -> None:
        self.texts = texts
        self.places = np.flatnonzero(texts.data != _SPACE)
        self.data = texts.data[self.places].tobytes()
        self.offsets = np.searchsorted(self.places, texts.offsets)


class Matcher:
    def __init__(self, vocabulary: Vocabulary, rewriter: Rewriter) -> None:
        self.spec = vocabulary.spec
        self.vocabulary = vocabulary
        self.rewriter = rewriter
        self.lengths = vocabulary.table.lengths
        self._word_size = lru_cache(1 << 16)(self._first_word_size)

    def spells_exactly(self, texts: TextBatch, ids: Ragged) -> bool:
        """Whether the tokens' bytes are the texts' own."""
        spec = self.spec
        edges = np.append(0, self.lengths[ids.ids].cumsum())
        if not np.array_equal(edges[ids.offsets], texts.offsets):
            return False
        if isinstance(spec.model, Ranks) and not spec.normalizers:
            return True
        return np.array_equal(self.vocabulary.table.take(ids.ids).data, texts.data)

    @cached_property
    def _table(self) -> TextBatch:
        """Each token's bytes as the rewritten text has them."""
        tokens = list(self.vocabulary.token_bytes)
        for mark in map(chr, self.rewriter.marks):
            if mark.encode() in self.vocabulary.table.data.tobytes():
                tokens = [token.replace(mark.encode(), b" ") for token in tokens]
        for added in self.spec.added_tokens:
            tokens[added.id] = self.rewriter.rewrite(added.content).encode()
        if self.spec.unk_id is not None:
            tokens[self.spec.unk_id] = _UNKNOWN
        return TextBatch.from_bytes(tokens)

    def match(self, texts: TextBatch, ids: Ragged, parse_special: bool) -> Match:
        tokens = self._table.take(ids.ids)
        text, spelled = Solid(texts), Solid(TextBatch(tokens.data, tokens.offsets[ids.offsets]))
        walk = _Walk(self, text, spelled, tokens.offsets, parse_special)
        if text.data != spelled.data or not np.array_equal(text.offsets, spelled.offsets):
            walk.run()
        begin, end = self._deal_spaces(walk, tokens.offsets, ids)
        self._widen_stripping_tokens(begin, end, texts, ids)
        return Match(begin, end, walk.doubtful)

    def _deal_spaces(self, walk: "_Walk", edges: Offsets, ids: Ragged) -> tuple[Offsets, Offsets]:
        """Place each edge between tokens, in the gap between the solid bytes on its two sides."""
        text, spelled = walk.text, walk.spelled
        solid_begin, solid_end = walk.solid_spans()

        def per_token(offsets: Offsets) -> tuple[Offsets, Offsets]:
            return np.repeat(offsets[:-1], ids.lengths), np.repeat(offsets[1:], ids.lengths)

        low, high = per_token(text.texts.offsets)
        first, last = per_token(spelled.offsets)
        spelled_low, _ = per_token(spelled.texts.offsets)
        places = np.append(spelled.places, 0)
        solids_before = np.searchsorted(spelled.places, edges)
        trims = getattr(self.spec.model, "remove_extra_whitespaces", False)

        def place(edge: Offsets, following: Offsets) -> tuple[Offsets, Offsets, Offsets]:
            opening, closing = following == first, following == last
            gap_end = np.where(closing, high, solid_begin[following])
            gap_begin = np.where(opening, gap_end if trims else low, solid_end[following - 1])
            before = edge - np.where(opening, spelled_low, places[following - 1] + 1)
            # Spaces are counted back from the next word, so that an added one gets no text.
            spot = np.where(closing, gap_begin + before, gap_end - (places[following] - edge))
            spot = np.where(before == 0, gap_begin, spot)
            return np.clip(spot, gap_begin, np.maximum(gap_begin, gap_end)), gap_end, following

        begin, gap_end, following = place(edges[:-1], solids_before[:-1])
        end, _, _ = place(edges[1:], solids_before[1:])
        starts_solid = (places[following] == edges[:-1]) & (following < solids_before[1:])
        begin = np.where(starts_solid, gap_end, begin)
        return begin, np.maximum(begin, end)

    def _widen_stripping_tokens(
        self, begin: Offsets, end: Offsets, texts: TextBatch, ids: Ragged
    ) -> None:
        """Give added tokens the white space that they swallow."""
        added = self.spec.added_tokens
        for strips, is_left in (
            ([t.id for t in added if t.lstrip], True),
            ([t.id for t in added if t.rstrip], False),
        ):
            tokens = np.flatnonzero(np.isin(ids.ids, strips))
            rows = np.searchsorted(ids.offsets, tokens, side="right") - 1
            for token, row in zip(tokens.tolist(), rows.tolist(), strict=True):
                if is_left:
                    begin[token] = (
                        end[token - 1] if token > ids.offsets[row] else texts.offsets[row]
                    )
                else:
                    is_last = token + 1 == ids.offsets[row + 1]
                    end[token] = texts.offsets[row + 1] if is_last else begin[token + 1]

    @cached_property
    def unknown_spelling(self) -> bytes:
        """The solid bytes of text that spells the unknown token."""
        spelling = self.rewriter.rewrite(self.spec.pieces[self.spec.unk_id or 0] or "")
        return spelling.replace(" ", "").encode()

    @cached_property
    def spells_spaces(self) -> bool:
        """False if a space reaches the model and is unknown to it."""
        return bool((self._table.data == _SPACE).any()) or self._splitter.split(" ") == []

    @cached_property
    def _splitter(self):  # type: ignore[no-untyped-def]
        return stage_engine((), self.spec.splitters)

    def word_size(self, text: bytes, begin: int, limit: int) -> int:
        """The size of the splitter's word that starts at `begin`, up to its first space."""
        reach = 48
        while True:
            window, space, _ = text[begin : min(begin + reach, limit)].partition(b" ")
            size = self._word_size(window) if self.spec.splitters else len(window)
            if space or begin + reach >= limit or size < len(window) - 8:
                return size
            reach *= 4

    def _first_word_size(self, window: bytes) -> int:
        for word in self._splitter.split(window.decode(errors="ignore")):
            data = unspell([word]).data.tobytes() if self.spec.byte_level else None
            data = data or word.translate(self.rewriter.marks).encode()
            if size := len(data.replace(b" ", b"")):
                return size
        return len(window)


class _Walk:
    """Pairs the tokens' solid bytes with the text's, a run between unknown tokens at a time."""

    def __init__(
        self, matcher: Matcher, text: Solid, spelled: Solid, edges: Offsets, parse_special: bool
    ) -> None:
        self.matcher = matcher
        self.text = text
        self.spelled = spelled
        self.edges = edges
        self.parse_special = parse_special
        self.doubtful: list[int] = []
        self.shifts = {0: 0}
        """From each of these token bytes on, how much further along the text its partner is."""
        self.sizes: dict[int, int] = {}
        """The token bytes that stand for another number of text bytes than one."""

    @cached_property
    def _spaced(self) -> bytes:
        return self.text.texts.data.tobytes()

    def run(self) -> None:
        text, spelled = self.text.data, self.spelled.data
        starts, bounds = self.spelled.offsets.tolist(), self.text.offsets.tolist()
        for row in range(len(starts) - 1):
            at, place, limit = starts[row], bounds[row], bounds[row + 1]
            runs = spelled[at : starts[row + 1]].split(_UNKNOWN)
            exact = True
            for index, run in enumerate(runs):
                if index:
                    self.shifts[at] = place - at
                    self.sizes[at] = size = self._unknown_size(at, place, row, run)
                    at, place = at + 1, place + size
                self.shifts[at] = place - at
                if text.startswith(run, place, limit):
                    place += len(run)
                else:
                    exact = False
                    place = self._skip_dropped(run, at, place, limit)
                at += len(run)
            if not exact or place != limit:
                self.doubtful.append(row)

    def _unknown_size(self, at: int, place: int, row: int, following: bytes) -> int:
        """How many solid bytes of the text, from `place` on, an unknown token stands for."""
        matcher, text, limit = self.matcher, self.text.data, int(self.text.offsets[row + 1])
        model = matcher.spec.model
        if place == limit:
            return 0
        if self.parse_special and text.startswith(matcher.unknown_spelling, place, limit):
            return len(matcher.unknown_spelling)
        begin = int(self.text.places[place])
        if not matcher.spells_spaces and self._is_unknown_space(at, begin):
            return 0
        one = 1 if matcher.spec.byte_level else _character_size(text[place])
        if isinstance(model, Bpe) and not model.fuse_unk:
            return one
        word = matcher.word_size(self._spaced, begin, int(self.text.texts.offsets[row + 1]))
        if not isinstance(model, Bpe | Unigram | SentencePiece):
            return word
        if getattr(model, "algorithm", "") == "word" or not matcher.spells_spaces:
            word = limit - place
        # A fused run ends where the next token's text starts, which no unknown character does.
        following = following[:16]
        found = (
            text.find(following, place + one, place + word + len(following)) if following else -1
        )
        if found < 0 and following:
            found = text.find(following[: _character_size(following[0])], place + one, place + word)
        return found - place if found >= 0 else word

    def _is_unknown_space(self, at: int, begin: int) -> bool:
        """Whether this unknown token is for one of the spaces before the text's byte `begin`."""
        taken = 0
        while self.sizes.get(at - taken - 1) == 0:
            taken += 1
        return self._spaced.endswith(b" " * (taken + 1), 0, begin)

    def _skip_dropped(self, run: bytes, at: int, place: int, limit: int) -> int:
        """Pair a run with text that has further bytes among its own, and return where it ends."""
        text = self.text.data
        done = 0
        while done < len(run):
            size = 1 if self.matcher.spec.byte_level else _character_size(run[done])
            found = text.find(run[done : done + size], place, limit)
            if found < 0:
                self.shifts[at + done] = place - at - done
                self.sizes[at + done] = 0
                done += 1
                continue
            self.shifts[at + done] = found - at - done
            while (
                text.startswith(step := run[done : done + 2 * size], found, limit)
                and len(step) > size
            ):
                size = len(step)
            while (
                done + size < len(run)
                and size > 1
                and _inside(run[done + size])
                and not self.matcher.spec.byte_level
            ):
                size -= 1
            done, place = done + size, found + size
        return place

    def solid_spans(self) -> tuple[Offsets, Offsets]:
        """Where the text of each of the tokens' solid bytes begins and ends, plus a spare entry."""
        count = len(self.spelled.places) + 1
        anchors = np.fromiter(self.shifts, np.int64, len(self.shifts))
        shifts = np.fromiter(self.shifts.values(), np.int64, len(self.shifts))
        partners = np.arange(count) + np.repeat(shifts, np.diff(anchors, append=count))
        places = np.append(self.text.places, len(self.text.texts.data))
        begin = places.take(partners, mode="clip")
        end = begin + 1
        odd = np.fromiter(self.sizes, np.int64, len(self.sizes))
        sizes = np.fromiter(self.sizes.values(), np.int64, len(self.sizes))
        end[odd] = places.take(partners[odd] + sizes - 1, mode="clip") + 1
        self._place_on_spaces(odd[sizes == 0], begin, end)
        return begin, end

    def _place_on_spaces(self, empty: Offsets, begin: Offsets, end: Offsets) -> None:
        """Give each byte that has no solid partner the next space, if there is one."""
        rows = np.searchsorted(self.spelled.offsets, empty, side="right") - 1
        bounds = self.text.texts.offsets
        for at, row in zip(empty.tolist(), rows.tolist(), strict=True):
            begin[at] = end[at - 1] if at > self.spelled.offsets[row] else bounds[row]
            end[at] = begin[at] + self._spaced.startswith(b" ", begin[at], bounds[row + 1])


def _inside(byte: int) -> bool:
    return byte & 0xC0 == 0x80


def _character_size(lead: int) -> int:
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
