"""One kind of model as another: ranks as merges, merges as ranks, SentencePiece as tokenizers'."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import offsets_from
from tokwright.byte_alphabet import ALPHABET, unspell
from tokwright.errors import UnsupportedError
from tokwright.formats.patterns import byte_level_splitters, patterns_of, portable
from tokwright.models import Bpe, Pieces, Ranks, SentencePiece
from tokwright.spec import Spec, byte_level_step

_NEVER = 1 << 31


def as_tokenizers(spec: Spec) -> Spec:
    """The Spec with a model that tokenizer.json can hold."""
    if isinstance(spec.model, SentencePiece):
        from tokwright.formats import sentencepiece_translation

        return sentencepiece_translation.as_tokenizers(spec)
    if not isinstance(spec.model, Ranks):
        return spec
    pieces = spec.model.pieces
    splitters = byte_level_splitters(*map(portable, patterns_of(spec)))
    return replace(
        spec, model=Bpe(pieces, merges_of(pieces), ignore_merges=True), splitters=splitters
    )


def as_ranks(spec: Spec) -> Spec:
    """Byte-level BPE as ranks. Ids stay the same only if they are in the order of the merges.

    tiktoken emits any token that spells a whole piece, so the tokens that merging never reaches
    become holes, as do added tokens.
    """
    model = spec.model
    if isinstance(model, Ranks):
        return spec
    if not isinstance(model, Bpe) or model.continuing_prefix or model.word_suffix:
        raise UnsupportedError("It is not plain byte-level BPE.")
    splitters = byte_level_splitters(*patterns_of(spec))
    lengths = unspell(model.pieces).lengths
    if model.ignore_merges:
        live = lengths > 0
    else:
        live = _last_merges(model.pieces, model.merges, np.arange(len(model.merges))) >= 0
    special = [t.id for t in spec.added_tokens if t.special and t.id < len(live)]
    live[special] = False
    kept = (live | (lengths == 1)).tolist()
    pieces = [piece if keep else None for piece, keep in zip(model.pieces, kept, strict=True)]
    while pieces and pieces[-1] is None:
        pieces.pop()
    return replace(spec, model=Ranks(pieces), splitters=splitters, decoders=(byte_level_step(),))


def merges_of(pieces: Pieces) -> NDArray[np.int32]:
    """The merges that give exactly the ids of these ranks.

    Wherever a token forms, nothing has merged across its edges, so it forms as it does alone.
    One merge a token is thus enough: the last one that its own bytes go through.
    """
    ids = {piece: id_ for id_, piece in enumerate(pieces) if piece}
    found = [
        (ids[left], ids[right], id_)
        for piece, id_ in ids.items()
        for cut in range(1, len(piece))
        if (left := piece[:cut]) in ids and (right := piece[cut:]) in ids
    ]
    splits = np.array(found, np.int32).reshape(-1, 3)
    last = _last_merges(pieces, splits, splits[:, 2])
    return splits[last[last >= 0]]


def _last_merges(
    pieces: Pieces, merges: NDArray[np.int32], ranks: NDArray[np.integer]
) -> NDArray[np.int64]:
    """Merge every token's own bytes, all tokens in step. Give the merge that ends each, or -1."""
    size = len(pieces) + 1
    keys = merges[:, 0].astype(np.int64) * size + merges[:, 1]
    order = np.argsort(keys, kind="stable")
    keys = np.append(keys[order], size * size)
    ranks = np.append(ranks[order].astype(np.int64), _NEVER)
    singles = {piece: id_ for id_, piece in enumerate(pieces) if piece and len(piece) == 1}
    tokens = unspell(pieces)
    symbols = np.array([singles.get(letter, size - 1) for letter in ALPHABET])[tokens.data]
    owners = np.flatnonzero(tokens.lengths > 1)
    symbols, lengths = (
        symbols[np.repeat(tokens.lengths > 1, tokens.lengths)],
        tokens.lengths[owners],
    )
    last = np.full(len(pieces), -1, np.int64)
    while len(owners):
        offsets = offsets_from(lengths)
        pairs = symbols * size + np.roll(symbols, -1)
        slots = np.searchsorted(keys, pairs)
        rank = np.where(keys[slots] == pairs, ranks[slots], _NEVER)
        rank[offsets[1:] - 1] = _NEVER
        # The lowest rank wins, and then the leftmost place.
        best = np.minimum.reduceat((rank << 31) + np.arange(len(rank)), offsets[:-1])
        merging, places = best >> 31 < _NEVER, best & (_NEVER - 1)
        chosen = order[slots[places[merging]]]
        symbols[places[merging]] = merges[chosen, 2]
        last[owners[merging]] = np.where(lengths[merging] == 2, chosen, -1)
        going = merging & (lengths > 2)
        kept = np.repeat(going, lengths)
        kept[places[merging] + 1] = False
        symbols, owners, lengths = symbols[kept], owners[going], lengths[going] - 1
    return last
