"""Texts built to show a change to the model: a merge dropped or moved, an entry altered."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, product

import numpy as np
from numpy.typing import NDArray

from tokwright.errors import UnsupportedError
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Bpe, SentencePiece
from tokwright.parity.candidates import among_rare
from tokwright.spec import Spec
from tokwright.vocabulary import Vocabulary

Merges = NDArray[np.int32]

_MOST_CHANGES = 200
_MOST_TEXTS = 6000
"""Shared among the changes, since each one of many needs less effort to show."""

_CONTINUATIONS = bytes(range(0x80, 0xC0))
_HEADS = [
    letter.encode()[:size]
    for letter in "éжλبשकกあ龘字한ệ—→，🙂𠮷𝐛"
    for size in range(1, len(letter.encode()))
]
_TAILS = [bytes([byte]) * size for size in (1, 2, 3) for byte in _CONTINUATIONS[::9]]


def witnesses(first: Spec, second: Spec) -> list[str]:
    """Texts on which the first model is likely to act otherwise than the second."""
    if isinstance(first.model, SentencePiece) and first.model.algorithm == "bpe":
        with suppress(UnsupportedError):
            first, second = as_tokenizers(first), as_tokenizers(second)
    tokens = Vocabulary(first).token_bytes
    other_ids = np.array([second.piece_ids.get(piece or "", -1) for piece in first.pieces])
    leads: list[Iterator[bytes]] = [
        iter([tokens[id_]]) for id_ in _changed_entries(first, second, other_ids)[:_MOST_CHANGES]
    ]
    if isinstance(first.model, Bpe) and isinstance(second.model, Bpe):
        merges = first.model.merges
        for rank, other in _changed_merges(merges, other_ids, second.model.merges):
            leads.append(_contests(merges, rank, other, tokens))
    share = _MOST_TEXTS // max(len(leads), 1)
    texts = (islice(chain.from_iterable(map(_completed, lead)), share) for lead in leads)
    return among_rare(dict.fromkeys(chain.from_iterable(texts)))


def _changed_entries(first: Spec, second: Spec, other_ids: NDArray[np.int64]) -> list[int]:
    changed = other_ids != np.arange(len(other_ids))
    scores, other_scores = (getattr(spec.model, "scores", ()) for spec in (first, second))
    shared = min(len(scores), len(other_scores))
    changed[:shared] |= np.not_equal(scores[:shared], other_scores[:shared])
    return [id_ for id_ in np.flatnonzero(changed).tolist() if first.pieces[id_]]


def _changed_merges(
    merges: Merges, other_ids: NDArray[np.int64], other: Merges
) -> list[tuple[int, int]]:
    """The ranks of the merges that moved furthest, each with the rank that it moved to."""
    keys = other_ids[merges[:, 0]] << 32 | other_ids[merges[:, 1]]
    other_keys = other[:, 0].astype(np.int64) << 32 | other[:, 1]
    _, here, there = np.intersect1d(keys, other_keys, return_indices=True)
    # Ranks are counted among the shared merges, so that dropping one does not move the rest.
    moved_to = np.full(len(merges), len(merges))
    moved_to[here] = np.sort(here)[np.argsort(np.argsort(there))]
    distance = np.abs(moved_to - np.arange(len(merges)))
    furthest = np.argsort(-distance, kind="stable")[:_MOST_CHANGES]
    return [(rank, int(moved_to[rank])) for rank in furthest.tolist() if distance[rank]]


def _contests(merges: Merges, rank: int, other_rank: int, tokens: list[bytes]) -> Iterator[bytes]:
    """Spellings in which a merge competes for a token with one that it overtakes or falls behind.

    Moving a + b matters in x a b if x + a ranks in between, and likewise in a b y. It also
    decides whether ab is ready for ab + z before a merge z + w that ranks in between takes z.
    """
    left, right, result = merges[rank].tolist()
    joined = tokens[result]
    between = merges[min(rank, other_rank) : max(rank, other_rank) + 1]
    yield joined
    before = between[between[:, 1] == left, 0].tolist()
    after = between[between[:, 0] == right, 1].tolist()
    for index in range(max(len(before), len(after))):
        yield from (tokens[id_] + joined for id_ in before[index : index + 1])
        yield from (joined + tokens[id_] for id_ in after[index : index + 1])
    takes_next = np.isin(between[:, 0], merges[merges[:, 0] == result, 1])
    takes_last = np.isin(between[:, 1], merges[merges[:, 1] == result, 0])
    yield from (joined + tokens[id_] for id_ in between[takes_next, 2].tolist())
    yield from (tokens[id_] + joined for id_ in between[takes_last, 2].tolist())
    yield from (token for token in tokens if joined in token)


def _completed(data: bytes) -> Iterator[str]:
    """The bytes as text, with a character that is cut off at either end made whole."""
    heads = _HEADS if data[:1] and data[0] in _CONTINUATIONS else [b""]
    cut_off = data.decode(errors="replace").endswith("\ufffd")
    for head, tail in product(heads, [b"", *_TAILS] if cut_off else [b""]):
        with suppress(UnicodeDecodeError):
            yield (head + data + tail).decode()
