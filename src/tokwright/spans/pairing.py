"""Pairing the solid (non-space) bytes of tokens with those of the text.

They are the same bytes, but for unknown tokens and for text that the model drops. Python runs once
for each text and each such event, never for each token.
"""

from functools import cached_property, lru_cache

import numpy as np

from tokwright.batch import Offsets, TextBatch
from tokwright.byte_alphabet import FALLBACK_PIECES, unspell
from tokwright.engines.reference import stage_engine
from tokwright.models import Bpe, SentencePiece, Unigram
from tokwright.spans.rewriting import Rewriter

UNKNOWN = b"\xff"
"""Stands for the unknown token among the tokens' bytes. UTF-8 never uses it."""

_LOOK_AHEAD = 16


class Solid:
    """The bytes of some texts other than spaces, and where each of them lies."""

    def __init__(self, texts: TextBatch) -> None:
        self.texts = texts
        self.places = np.flatnonzero(texts.data != ord(" "))
        self.data = texts.data[self.places].tobytes()
        self.offsets = np.searchsorted(self.places, texts.offsets)


class UnknownRules:
    """How much text one unknown token stands for: a word, a character or a run of characters."""

    def __init__(self, rewriter: Rewriter, has_space: bool) -> None:
        spec = self._spec = rewriter.spec
        self._marks = rewriter.marks
        self._splitter = stage_engine((), spec.splitters if spec.unk_id is not None else ())
        self._first_word_size = lru_cache(1 << 16)(self._find_first_word_size)
        self._byte_level = spec.byte_level
        model = spec.model
        self.whole_words = not isinstance(model, Bpe | Unigram | SentencePiece)
        self.fuses = model.fuse_unk if isinstance(model, Bpe) else not self.whole_words
        spelling = "" if spec.unk_id is None else spec.pieces[spec.unk_id] or ""
        self.spelling = rewriter.rewrite(spelling).replace(" ", "").encode()
        self.covers_spaces = bool(spelling) and not has_space and self._splitter.split(" ") != []
        """True if a space reaches the model and is unknown to it."""
        self.crosses_words = self.covers_spaces or getattr(model, "algorithm", "") == "word"
        two_words = stage_engine(spec.normalizers, ()).normalize("a a") if self.whole_words else ""
        self.words_hold_spaces = len(self._splitter.split(two_words)) == 1
        """True if an unknown word runs on over spaces, since the splitter does not cut there."""
        # In the rewritten text, a space also stands for whatever the splitter drops.
        self._ends_at_space = rewriter.drops or not self.words_hold_spaces

    def unit_size(self, lead: int) -> int:
        """The size of the model's smallest unit, a byte or a character, given its first byte."""
        return 1 if self._byte_level else 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)

    def word_size(self, text: bytes, begin: int, limit: int) -> int:
        """The solid bytes of the splitter's word that starts at `begin`."""
        reach = 4 * _LOOK_AHEAD
        while True:
            window, space = text[begin : min(begin + reach, limit)], b""
            if self._ends_at_space:
                window, space, _ = window.partition(b" ")
            size = self._first_word_size(window) if self._spec.splitters else len(window)
            if space or begin + reach >= limit or size < len(window) - _LOOK_AHEAD:
                return size - window.count(b" ", 0, size)
            reach *= 4

    def _find_first_word_size(self, window: bytes) -> int:
        words = self._splitter.split(window.decode(errors="ignore"))
        if self._byte_level:
            spelled = unspell(words).to_bytes()
        else:
            spelled = [word.translate(self._marks).encode() for word in words]
        return next(filter(None, (len(word.strip(b" ")) for word in spelled)), len(window))


class Pairing:
    """`spelled` holds the tokens' bytes. A position in it is `at`; one in `text` is `place`."""

    def __init__(
        self,
        rules: UnknownRules,
        text: Solid,
        spelled: Solid,
        stops: dict[int, bytes],
        parse_special: bool,
    ) -> None:
        self.text = text
        self.spelled = spelled
        self.doubtful: list[int] = []
        """The texts that the tokens and their unknowns do not spell exactly."""
        self._rules = rules
        self._stops = stops
        """The added token that ends an unknown one, even in the middle of a word."""
        self._parse_special = parse_special
        self._shifts = {0: 0}
        """From each of these token bytes on, how much further along the text its partner is."""
        self._sizes: dict[int, int] = {}
        """The token bytes that stand for another number of text bytes than one."""
        if text.data != spelled.data or not np.array_equal(text.offsets, spelled.offsets):
            self._walk()

    @cached_property
    def _spaced(self) -> bytes:
        return self.text.texts.data.tobytes()

    def _walk(self) -> None:
        starts, bounds = self.spelled.offsets.tolist(), self.text.offsets.tolist()
        for row in range(len(starts) - 1):
            at, place, limit = starts[row], bounds[row], bounds[row + 1]
            exact = True
            for index, run in enumerate(self.spelled.data[at : starts[row + 1]].split(UNKNOWN)):
                if index:
                    self._shifts[at] = place - at
                    self._sizes[at] = size = self._unknown_size(at, place, limit, row, run)
                    at, place = at + 1, place + size
                self._shifts[at] = place - at
                if self.text.data.startswith(run, place, limit):
                    place += len(run)
                else:
                    exact, place = False, self._skip_dropped(run, at, place, limit)
                at += len(run)
            if not exact or place != limit:
                self.doubtful.append(row)

    def _unknown_size(self, at: int, place: int, limit: int, row: int, following: bytes) -> int:
        """How many of the text's solid bytes an unknown token stands for."""
        rules, text = self._rules, self.text.data
        if place == limit:
            return 0
        begin = int(self.text.places[place])
        if rules.covers_spaces and self._is_unknown_space(at, begin, place, following):
            return 0
        if self._parse_special and text.startswith(rules.spelling, place, limit):
            return len(rules.spelling)
        unit = rules.unit_size(text[place])
        if not rules.whole_words and not rules.fuses:
            return unit
        stop = int(self.text.texts.offsets[row + 1])
        if at in self._stops and (found := text.find(self._stops[at], place + unit, limit)) >= 0:
            stop, following = int(self.text.places[found]), following * rules.crosses_words
        if rules.whole_words or not following:
            return rules.word_size(self._spaced, begin, stop)
        # A fused run ends where the next known text starts, which no unknown character does.
        first = following[: rules.unit_size(following[0])]
        found = text.find(following if rules.crosses_words else first, place + unit, limit)
        if found < 0:
            return rules.word_size(self._spaced, begin, stop)
        if rules.crosses_words or self.text.places[found] - begin == found - place:
            return found - place
        return rules.word_size(self._spaced, begin, stop)

    def _is_unknown_space(self, at: int, begin: int, place: int, following: bytes) -> bool:
        """Whether this unknown token is for a space before the text's byte `begin`, and no more."""
        if self._rules.fuses:
            return bool(following) and self.text.data.startswith(following, place)
        taken = 0
        while self._sizes.get(at - taken - 1) == 0:
            taken += 1
        return self._spaced.endswith(b" " * (taken + 1), 0, begin)

    def _skip_dropped(self, run: bytes, at: int, place: int, limit: int) -> int:
        """Pair a run with text that has further bytes among its own, and return where it ends."""
        text, done = self.text.data, 0
        while done < len(run):
            if text.startswith(piece := FALLBACK_PIECES[run[done]].encode(), place, limit):
                # Unigram takes text that spells `<0x41>` for that piece.
                self._shifts[at + done], self._sizes[at + done] = place - at - done, len(piece)
                done, place = done + 1, place + len(piece)
                continue
            size = self._rules.unit_size(run[done])
            found = text.find(run[done : done + size], place, limit)
            if found < 0:
                # Nothing explains the rest, so it gets no text. Searching on would be quadratic.
                self._sizes |= dict.fromkeys(range(at + done, at + len(run)), 0)
                break
            self._shifts[at + done] = found - at - done
            size = self._shared_size(run, done, found, limit)
            done, place = done + size, found + size
        return place

    def _shared_size(self, run: bytes, done: int, place: int, limit: int) -> int:
        """How far, in whole units, the run from `done` on is the text from `place` on."""
        size, step = 0, _LOOK_AHEAD
        while step:
            part = run[done + size : done + size + step]
            if part and self.text.data.startswith(part, place + size, limit):
                size, step = size + len(part), step * 2
            else:
                step //= 2
        if self._rules.unit_size(0xFF) > 1:
            while done + size < len(run) and size > 1 and run[done + size] & 0xC0 == 0x80:
                size -= 1
        return size

    def solid_spans(self) -> tuple[Offsets, Offsets]:
        """Where the text of each of the tokens' solid bytes begins and ends, plus a spare entry."""
        count = len(self.spelled.places) + 1
        anchors, shifts = _columns(self._shifts)
        partners = np.arange(count) + np.repeat(shifts, np.diff(anchors, append=count))
        places = np.append(self.text.places, len(self.text.texts.data))
        begin = places.take(partners, mode="clip")
        end = begin + 1
        odd, sizes = _columns(self._sizes)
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


def _columns(table: dict[int, int]) -> tuple[Offsets, Offsets]:
    return np.fromiter(table, np.int64), np.fromiter(table.values(), np.int64)
