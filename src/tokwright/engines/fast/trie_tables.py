"""WordPiece and Unigram as a trie, with their settings and scores."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.entries import Entries, fallback_ids, join_sets
from tokwright.engines.fast.kernels.layout import MATCHES
from tokwright.engines.fast.kernels.pairs import BITS, EMPTY, NONE, PairTable, empty_table
from tokwright.engines.fast.kernels.trie import grow_trie
from tokwright.engines.fast.model_draft import set_numbers
from tokwright.engines.stored_tables import Arrays
from tokwright.errors import UnsupportedError
from tokwright.models import PieceKind, SentencePiece, Unigram, WordPiece
from tokwright.spec import Spec

_UNKNOWN_PENALTY = 10


def _add_trie(tables: Arrays, spec: Spec, entries: Entries) -> None:
    if spec.unk_id is None or spec.unk_id >= len(spec.model.pieces) or spec.byte_level:
        raise UnsupportedError("it has no unknown token, or is byte-level without being BPE")
    if len(np.unique(entries.ids)) < len(entries.ids):
        raise UnsupportedError("some of its entries share an id")
    entries = entries.where(np.argsort(entries.words.lengths, kind="stable"))
    root = len(spec.model.pieces)
    edges = empty_table(int(entries.characters.sum()))
    if grow_trie(entries.padded, entries.words.offsets, entries.ids, root, edges) == NONE:
        raise UnsupportedError(f"its pieces have over {NONE:,} different beginnings")
    edges, compact = edges[edges != EMPTY], PairTable()
    compact.add(np.c_[edges >> 2 * BITS, edges >> BITS & NONE, edges & NONE])
    tables["pairs"] = compact.table
    set_numbers(tables, unknown=spec.unk_id, root=root)


def add_wordpiece(tables: Arrays, spec: Spec, model: WordPiece, entries: Entries) -> None:
    _add_trie(tables, spec, entries)
    node, edges = len(model.pieces), tables["pairs"]
    for letter in model.continuing_prefix:
        node = next(iter(edges[edges >> BITS == node << BITS | ord(letter)] & NONE), NONE)
    set_numbers(tables, continuation=node, longest_word=min(model.max_word_length, 1 << 62))


def finds_unknown(spec: Spec) -> bool:
    """Whether text that spells the unknown token is taken out before it reaches the model."""
    return any(token.id == spec.unk_id and not token.normalized for token in spec.added_tokens)


def add_unigram(
    tables: Arrays, spec: Spec, model: Unigram | SentencePiece, entries: Entries
) -> None:
    _add_trie(tables, spec, entries)
    if isinstance(model, SentencePiece):
        single = model.scores.astype(np.float32)
        unknown = float(
            single[model.kinds == PieceKind.NORMAL].min() - np.float32(_UNKNOWN_PENALTY)
        )
        whole = np.flatnonzero(model.kinds == PieceKind.USER_DEFINED).tolist()
        single[whole] = [0.1 * (len(str(model.pieces[id_]).encode()) - 1) for id_ in whole]
        scores = single.astype(np.float64)
    else:
        scores = _as_tokenizers_reads(model.scores)
        unknown = scores.min() - _UNKNOWN_PENALTY
    if not np.isfinite(scores).all():
        raise UnsupportedError("a score is not a finite number")
    spells_unknown = model.byte_fallback and spec.unk_id in entries.ids and not finds_unknown(spec)
    if isinstance(model, Unigram) and (spells_unknown or unknown > 0):
        raise UnsupportedError("a run of unknown characters can be taken for something else")
    longest = int(entries.characters.max(initial=1))
    if longest > MATCHES // 2:
        raise UnsupportedError("its entries are too long")
    if model.byte_fallback:
        tables["byte_ids"] = fallback_ids(spec)
    largest = np.abs(np.r_[scores[entries.ids], unknown]).max()
    tables |= {"scores": np.r_[scores, unknown, largest], **join_sets(entries)}
    set_numbers(tables, byte_fallback=model.byte_fallback, fuses_unknowns=not model.byte_fallback)
    set_numbers(tables, single_precision=isinstance(model, SentencePiece), longest_word=longest)


def _as_tokenizers_reads(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Its JSON parser can be off in the last bit, and that bit settles ties."""
    from tokwright.engines.reference.with_tokenizers import build

    distinct, which = np.unique(scores, return_inverse=True)
    bare = Spec(Unigram(list(map(str, range(len(distinct)))), distinct, unk_id=0))
    vocabulary = msgspec.json.decode(build(bare).to_str())["model"]["vocab"]
    return np.array([score for _, score in vocabulary], np.float64)[which]
