"""Many texts, or many id sequences, as one flat array plus offsets (Arrow's layout)."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from tokwright.errors import TokwrightError

Bytes = NDArray[np.uint8]
Ids = NDArray[np.uint32]
Offsets = NDArray[np.int64]
Counts = NDArray[np.int64]

_MOST_FORESEEN = 1 << 25


def offsets_from(lengths: Sequence[int] | NDArray[np.integer]) -> Offsets:
    """Where each item starts when items of these lengths lie back to back, and the total."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def extended(ids: Ids, used: int, size: int) -> Ids:
    """A longer array that starts alike. The rest takes no memory until it is written."""
    longer = np.empty(size, np.uint32)
    longer[:used] = ids[:used]
    return longer


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def not_unicode(error: UnicodeEncodeError) -> TokwrightError:
    near = error.object[max(error.start - 20, 0) : error.end + 20]
    return TokwrightError(
        f"The text holds half a surrogate pair at character {error.start}, in {near!a}. "
        "That is not Unicode text: decode its source with the right encoding."
    )


def stretches(starts: Offsets, lengths: Counts) -> tuple[Offsets, Offsets]:
    """Every position in some stretches, and the stretches' offsets once they lie back to back."""
    offsets = offsets_from(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]), offsets


def _gather(offsets: Offsets, items: NDArray[np.integer]) -> tuple[Offsets, Offsets]:
    starts = offsets[:-1][items]
    return stretches(starts, offsets[1:][items] - starts)


@dataclass(frozen=True, eq=False)
class TextBatch:
    """Text i is `data[offsets[i]:offsets[i + 1]]`; the offsets run from 0 to `len(data)`.

    A batch given to an engine holds valid UTF-8. Tables of tokens or words may hold any bytes.
    """

    data: Bytes
    offsets: Offsets

    @classmethod
    def from_bytes(cls, items: Sequence[bytes]) -> TextBatch:
        lengths = np.fromiter(map(len, items), np.int64, len(items))
        return cls(np.frombuffer(b"".join(items), np.uint8), offsets_from(lengths))

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> TextBatch:
        try:
            return cls.from_bytes(list(map(str.encode, texts)))
        except UnicodeEncodeError as error:
            raise not_unicode(error) from error

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        index = range(len(self))[index]
        return str(self.data[self.offsets[index] : self.offsets[index + 1]].data, "utf-8")

    @property
    def lengths(self) -> Counts:
        """Each text's size in bytes."""
        return np.diff(self.offsets)

    def to_bytes(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[begin:end] for begin, end in pairwise(self.offsets.tolist())]

    def to_texts(self) -> list[str]:
        return list(map(bytes.decode, self.to_bytes()))

    def slice(self, start: int, stop: int) -> TextBatch:
        """Texts `start` to `stop`, without copying them."""
        offsets = self.offsets[start : stop + 1]
        return TextBatch(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, items: NDArray[np.integer]) -> TextBatch:
        positions, offsets = _gather(self.offsets, items)
        return TextBatch(self.data[positions], offsets)


@dataclass(frozen=True, eq=False)
class Ragged:
    """The ids of many texts: text i has `ids[offsets[i]:offsets[i + 1]]`."""

    ids: Ids
    offsets: Offsets

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> Ragged:
        offsets = offsets_from([len(row) for row in rows])
        return cls(np.fromiter(chain.from_iterable(rows), np.uint32, offsets[-1]), offsets)

    @classmethod
    def concatenate(cls, parts: Iterable[Ragged], expected_rows: int = 0) -> Ragged:
        """Each part is copied as it comes, so that the next one can reuse its memory."""
        ids, ends, used, rows = np.empty(0, np.uint32), [np.zeros(1, np.int64)], 0, 0
        for part in parts:
            needed, rows = used + len(part.ids), rows + len(part)
            if needed > len(ids):
                foreseen = min(needed * expected_rows // rows, max(_MOST_FORESEEN, 8 * needed))
                ids = extended(ids, used, 2 * max(foreseen, needed))
            ids[used:needed] = part.ids
            ends.append(part.offsets[1:] + used)
            used = needed
        ids.resize(used, refcheck=False)
        return cls(ids, np.concatenate(ends))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Ids:
        index = range(len(self))[operator.index(index)]
        return self.ids[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[Ids]:
        return (self.ids[begin:end] for begin, end in pairwise(self.offsets.tolist()))

    @property
    def lengths(self) -> Counts:
        """Each text's number of tokens."""
        return np.diff(self.offsets)

    def tolist(self) -> list[list[int]]:
        return [row.tolist() for row in self]

    def take(self, items: NDArray[np.integer]) -> Ragged:
        positions, offsets = _gather(self.offsets, items)
        return Ragged(self.ids[positions], offsets)

    def wrapped(self, before: Sequence[int], after: Sequence[int]) -> Ragged:
        """The same rows, each with `before` in front of it and `after` behind it."""
        if not before and not after:
            return self
        offsets = self.offsets + np.arange(len(self.offsets)) * (len(before) + len(after))
        ids = np.empty(offsets[-1], np.uint32)
        body = np.ones(len(ids), np.bool_)
        places = [offsets[:-1] + index for index in range(len(before))]
        places += [offsets[1:] + index for index in range(-len(after), 0)]
        for place, token in zip(places, (*before, *after), strict=True):
            ids[place], body[place] = token, False
        ids[body] = self.ids
        return Ragged(ids, offsets)


def parts_of(rows: Ragged, size: int) -> Iterator[Ragged]:
    """The rows, without copying them, in parts of about `size` ids and rows together."""
    weights = rows.offsets + np.arange(len(rows.offsets))
    edges = np.searchsorted(weights, np.arange(0, weights[-1], size))
    for begin, end in pairwise(sorted({*edges.tolist(), len(rows)})):
        offsets = rows.offsets[begin : end + 1]
        yield Ragged(rows.ids[offsets[0] : offsets[-1]], offsets - offsets[0])
