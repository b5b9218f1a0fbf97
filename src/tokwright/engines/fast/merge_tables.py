"""The three ways to write down a BPE, each as a table from a pair of ids to a rank."""

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import code_points
from tokwright.engines.fast.entries import Entries, fallback_ids, join_sets
from tokwright.engines.fast.kernels.bpe import CHARACTER, TIED
from tokwright.engines.fast.kernels.pairs import NONE, PairTable, look_up_all
from tokwright.engines.fast.model_draft import ids_at, located, set_numbers, trial_workspace
from tokwright.engines.stored_tables import Arrays
from tokwright.errors import UnsupportedError
from tokwright.models import Bpe, PieceKind, Ranks, SentencePiece
from tokwright.spec import Spec

_UTF8_BYTES = np.r_[:0xC0, 0xC2:0xF5]


def add_merges(tables: Arrays, spec: Spec, entries: Entries) -> None:
    model = spec.model
    pairs = PairTable(len(model.merges if isinstance(model, Bpe) else entries.ids) + 1_000)
    lengths = entries.words.lengths if spec.byte_level else entries.characters
    singles = entries.where(lengths == 1)
    falls_back = getattr(model, "byte_fallback", False)
    if spec.byte_level:
        # No UTF-8 holds the bytes that entries cannot start with.
        tables["byte_ids"][singles.words.data] = singles.ids
    else:
        points = code_points(singles.words.data.tobytes().decode())
        pairs.add(np.c_[np.full(len(points), CHARACTER), points, singles.ids])
    if falls_back:
        tables["byte_ids"] = fallback_ids(spec)
    unknown = -1 if spec.unk_id is None or falls_back else spec.unk_id
    fuses = unknown >= 0 and getattr(model, "fuse_unk", True)
    set_numbers(tables, byte_level=spec.byte_level, byte_fallback=falls_back)
    set_numbers(tables, unknown=unknown, fuses_unknowns=fuses)
    if isinstance(model, Bpe):
        stand_ins = tables["byte_ids"] if falls_back else np.array([unknown])
        merged = bool(np.isin(model.merges, stand_ins).any())
        _add_listed(tables, pairs, model, merged or unknown in singles.ids)
    elif isinstance(model, Ranks):
        if len(singles.ids) < 0xF5:
            raise UnsupportedError("it has no token for some bytes")
        _add_derived(tables, pairs, entries, lengths, np.arange(len(model.pieces)))
    elif isinstance(model, SentencePiece):
        if not np.isin(code_points(entries.words.data.tobytes().decode()), points).all():
            raise UnsupportedError("a piece holds a character that is not a piece itself")
        made = _add_derived(tables, pairs, entries, lengths, _ranks_by_score(model))
        if (model.kinds[np.r_[made, singles.ids]] == PieceKind.UNUSED).any():
            raise UnsupportedError("it merges through pieces that are marked unused")
    if spec.byte_level and (tables["byte_ids"][_UTF8_BYTES] != NONE).all():
        left, right = np.meshgrid(tables["byte_ids"], tables["byte_ids"])
        tables["byte_ranks"] = look_up_all(tables["pairs"], left.ravel(), right.ravel())
    if unknown >= 0 or falls_back:
        tables |= join_sets(entries)
    elif spec.byte_level:
        _join_around_dropped_bytes(tables, entries)


def _add_listed(tables: Arrays, pairs: PairTable, model: Bpe, merges_stand_ins: bool) -> None:
    if model.continuing_prefix or model.word_suffix:
        raise UnsupportedError("its pieces mark where in a word they stand")
    if merges_stand_ins or (model.unk_token is not None and model.unk_token not in model.pieces):
        raise UnsupportedError("its unknown or byte tokens are missing, or stand for text as well")
    if len(model.merges) >= NONE:
        raise UnsupportedError(f"it has over {NONE - 1:,} merges")
    # Of two merges of one pair, the later counts.
    keys = model.merges[:, 0].astype(np.int64) << 32 | model.merges[:, 1]
    ranks = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
    pairs.add(np.c_[model.merges[ranks, :2], ranks])
    tables |= {"pairs": pairs.table, "results": model.merges[:, 2].astype(np.int32)}


def _ranks_by_score(model: SentencePiece) -> NDArray[np.intp]:
    """sentencepiece compares the bits of scores, so -0.0 comes after 0.0."""
    bits = model.scores.astype(np.float32).view(np.int32).astype(np.int64)
    return np.unique(np.where(bits < 0, (bits & 0x7FFFFFFF) + 1, -bits), return_inverse=True)[1]


def _add_derived(
    tables: Arrays,
    pairs: PairTable,
    entries: Entries,
    lengths: NDArray[np.int64],
    ranks: NDArray[np.intp],
) -> NDArray[np.int32]:
    """Add merges for a model that joins any two tokens that spell a third. Returns the ids made.

    The merges inside a token's span go in one order whatever surrounds it, so only one pair ever
    makes it: the two symbols that are left when its own text is merged with shorter tokens.
    """
    results = np.full(len(ranks), -1, np.int32)
    results[ranks] = np.where(np.bincount(ranks)[ranks] > 1, -1, np.arange(len(ranks)))
    tables |= {"pairs": pairs.table, "results": results}
    workspace, made = trial_workspace(tables), [np.zeros(0, np.int32)]
    for length in np.unique(lengths[lengths > 1]):
        group = entries.where(lengths == length)
        if tables["pairs"] is not pairs.table:
            tables["pairs"] = pairs.table
            workspace = trial_workspace(tables)
        merged = ids_at(workspace, located(workspace, group.words))
        ids, starts = group.ids[merged.lengths == 2], merged.offsets[:-1][merged.lengths == 2]
        left, right, tied = merged.ids[starts], merged.ids[starts + 1], results[ranks[ids]] < 0
        pairs.add(np.r_[np.c_[left, right, ranks[ids]], np.c_[left | TIED, right, ids][tied]])
        made.append(ids)
    tables["pairs"] = pairs.table
    return np.concatenate(made)


def _join_around_dropped_bytes(tables: Arrays, entries: Entries) -> None:
    """The two sides of a byte that has no token can merge, so there is no cut next to one."""
    dropped = tables["byte_ids"] == NONE
    if not dropped[0x80:0xC0].any():
        tables |= join_sets(entries)
        tables["byte_joins"] |= np.packbits(dropped[:, None] | dropped, bitorder="little")
