"""Vocabulary entries that BPE's merge loop does not produce from their own spelling."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Offsets, offsets_from
from tokwright.byte_alphabet import FALLBACK_PIECES, unspell
from tokwright.engines.reference import reference_engine
from tokwright.models import Bpe, PieceKind, Ranks, SentencePiece, WordLevel
from tokwright.spec import SPACE_MARK, Spec

if TYPE_CHECKING:
    from tokwright.parity.merging import Rules

MAX_ENTRY_LENGTH = 4096
"""Longer entries are not examined: the merge loop is quadratic in an entry's length."""

_BASE = np.uint64(0xD6E8FEB86659FD93)


def unmerged_entries(spec: Spec) -> list[int]:
    """The ids that merging alone never emits, in order. Empty for a model that is not BPE.

    Merging is local: an entry that does not come out of its own spelling comes out of no text.
    Added tokens, the unknown token and `<0xNN>` pieces are not meant to, and are left out.
    """
    model = spec.model
    if not (isinstance(model, Bpe | Ranks) or getattr(model, "algorithm", None) == "bpe"):
        return []
    from tokwright.parity.merging import merged_tokens

    entries = _entries(spec)
    offsets = offsets_from(np.fromiter(map(len, entries), np.int64, len(entries)))
    letters = np.frombuffer("".join(entries).encode("utf-32-le"), np.uint32)
    wanted = np.diff(offsets) > 0
    rules = _listed_rules(model) if isinstance(model, Bpe) else _joining(spec, letters, offsets)
    if isinstance(model, Bpe) and (model.continuing_prefix or model.word_suffix):
        words, offsets = _affixed_words(spec, model, entries)
    else:
        words = _letter_ids(letters, offsets)
    merged = merged_tokens(words, offsets, rules)
    found: list[int] = np.flatnonzero(wanted & (merged != np.arange(len(merged)))).tolist()
    exempt = {token.id for token in spec.added_tokens} | {spec.unk_id}
    return [id_ for id_ in found if id_ not in exempt and entries[id_] not in FALLBACK_PIECES]


def lookup_entries(spec: Spec) -> dict[int, str]:
    """The unmerged entries that survive splitting as one piece, each with the text that shows it.

    These are the entries on which `ignore_merges` acts, whether or not the Spec sets it.
    """
    ids = unmerged_entries(spec)
    pieces = [spec.model.pieces[id_] or "" for id_ in ids]
    if spec.byte_level:
        texts = [data.decode(errors="replace") for data in unspell(pieces).to_bytes()]
    else:
        texts = [piece.replace(SPACE_MARK, " ") for piece in pieces]
    # Only the splitting is wanted, and tokenizers takes long to load a list of merges.
    bare = Spec(WordLevel([], ""), spec.normalizers, spec.splitters)
    engine = reference_engine(bare if isinstance(spec.model, Bpe) else spec)
    found = {}
    for id_, piece, text in zip(ids, pieces, texts, strict=True):
        # The tokenizer may supply the leading space itself.
        for candidate in (text, text.removeprefix(" ")):
            if engine.split(engine.normalize(candidate)) == [piece]:
                found[id_] = candidate
                break
    return found


def _entries(spec: Spec) -> list[str]:
    """Each id's spelling, or an empty one where the id takes no part in merging."""
    model = spec.model
    entries = [piece if piece and len(piece) <= MAX_ENTRY_LENGTH else "" for piece in model.pieces]
    if isinstance(model, SentencePiece):
        for id_ in np.flatnonzero(model.kinds != PieceKind.NORMAL).tolist():
            entries[id_] = ""
    return entries


def _letter_ids(letters: NDArray[np.uint32], offsets: Offsets) -> NDArray[np.int32]:
    """The id of each letter as an entry of its own, or -1."""
    single = np.flatnonzero(np.diff(offsets) == 1)
    ids = np.full(int(letters.max(initial=0)) + 1, -1, np.int32)
    ids[letters[offsets[single]]] = single
    return ids[letters]


def _affixed_words(spec: Spec, model: Bpe, entries: list[str]) -> tuple[NDArray[np.int32], Offsets]:
    """Entries as first tokens, where those are spelled like `##a` or `a</w>`."""
    prefix, words = model.continuing_prefix, []
    for entry in entries:
        inner = entry.removeprefix(prefix) or entry
        stem = inner.removesuffix(model.word_suffix) or inner
        word = [prefix + letter for letter in stem]
        if word:
            word[0] = entry[: len(entry) - len(inner)] + stem[0]
            word[-1] += inner[len(stem) :]
        words.append(word)
    ids = [spec.piece_ids.get(token, -1) for word in words for token in word]
    return np.array(ids, np.int32), offsets_from([len(word) for word in words])


def _listed_rules(model: Bpe) -> Rules:
    """A rule for each merge, keyed by its two ids."""
    from tokwright.parity.merging import Rules

    values = np.arange(len(model.pieces), dtype=np.uint64)
    scales = np.full(len(values), 1 << 32, np.uint64)
    left, right, result = model.merges.T
    keys = values[left] * scales[right] + values[right]
    return Rules(values, scales, keys, np.arange(len(keys), dtype=np.int32), result.astype("i4"))


def _joining(spec: Spec, letters: NDArray[np.uint32], offsets: Offsets) -> Rules:
    """A rule for each entry, keyed by a hash of its spelling that any two halves add up to."""
    from tokwright.parity.merging import Rules

    lengths = np.diff(offsets)
    powers = _BASE ** np.arange(MAX_ENTRY_LENGTH + 1, dtype=np.uint64)
    from_end = np.repeat(offsets[1:] - 1, lengths) - np.arange(len(letters))
    sums = np.zeros(len(letters) + 1, np.uint64)
    np.cumsum((letters + np.uint64(1)) * powers[from_end], out=sums[1:])
    values = np.diff(sums[offsets])
    ids = np.flatnonzero(lengths > 1).astype(np.int32)
    priorities = ids
    if isinstance(spec.model, SentencePiece):
        priorities = np.unique(-spec.model.scores[ids], return_inverse=True)[1].astype(np.int32)
    return Rules(values, powers[lengths], values[ids], priorities, ids)
