"""Making a vocabulary smaller, so that it still spells all that it could spell before."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts
from tokwright.corpus.reader import CorpusLike, Progress
from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats.translation import as_tokenizers
from tokwright.loading import TokenizerLike, load
from tokwright.models import Bpe, Model, PieceKind, SentencePiece, Unigram, WordLevel
from tokwright.outputs import StrPath
from tokwright.spec import SPACE_MARK, Spec
from tokwright.tokenizer import redo_on_mismatch
from tokwright.training.adaptation import save_adaptation
from tokwright.training.design import BYTE_PIECE_CHARACTERS
from tokwright.training.intake import Intake, Machines
from tokwright.training.renumbering import with_model
from tokwright.training.report import Adaptation
from tokwright.training.saving import output_folder, save_json
from tokwright.training.selection import open_corpus
from tokwright.vocabulary import Vocabulary

ID_MAP_FILE = "id_map.json"

Mask = NDArray[np.bool_]


def prune(
    tokenizer: TokenizerLike,
    corpus: CorpusLike,
    out: StrPath,
    *,
    vocab_size: int,
    force: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Adaptation:
    """Remove the entries that a corpus uses least, until `vocab_size` are left, in their old order.

    `options` are those of `train` that choose and read documents.
    """
    base = load(tokenizer)
    portable = as_tokenizers(base.spec)
    spec = base.spec if isinstance(base.spec.model, SentencePiece) else portable
    needed = _needed(spec, portable.model)
    parts = _parts(portable.model) if isinstance(portable.model, Bpe) else {}
    present = np.array([piece is not None for piece in spec.pieces])
    needed[list(_with_ancestors(np.flatnonzero(needed).tolist(), parts))] = True
    needed &= present
    if not needed.sum() <= vocab_size < present.sum():
        raise TokwrightError(
            f"--vocab-size is {vocab_size:,}. The tokenizer has {present.sum():,} entries, and "
            f"needs {needed.sum():,} for its alphabet and added tokens. Give a size between them."
        )
    with output_folder(out, force) as folder:
        read = (*open_corpus(corpus, options), base)
        intake = redo_on_mismatch(lambda: Intake(*read, Machines(threads, ray, progress)))
        kept = _most_used(intake.usage, present, needed, parts, vocab_size)
        pruned = with_model(spec, _restricted(spec, kept[: len(spec.model.pieces)]))
        new_ids = (np.cumsum(kept) - 1).tolist()
        id_map = {
            "version": 1,
            "old_to_new": [new if keep else None for new, keep in zip(new_ids, kept, strict=True)],
            "new_to_old": np.flatnonzero(kept).tolist(),
        }
        save_json(folder / ID_MAP_FILE, id_map)
        return save_adaptation(
            "prune", base, pruned, intake, folder, {"vocab_size": vocab_size}, []
        )


def _needed(spec: Spec, portable_model: Model) -> Mask:
    """Added tokens, and the entries without which some text could no longer be spelled."""
    model, vocabulary = spec.model, Vocabulary(spec)
    if isinstance(model, WordLevel):
        raise UnsupportedError("A vocabulary of whole words cannot be pruned without losing text.")
    needed = np.zeros(spec.size, np.bool_)
    if len(vocabulary.fallback_bytes) == 256:
        needed[list(vocabulary.fallback_bytes)] = True
    elif spec.byte_level:
        needed[:] = vocabulary.table.lengths == 1
    else:
        needed[:] = [len(text.decode()) == 1 for text in vocabulary.token_bytes]
        if not isinstance(model, Bpe):
            needed |= [not _can_be_spelled(piece or "", spec) for piece in spec.pieces]
    characters = SPACE_MARK if vocabulary.marks_spaces else ""
    if vocabulary.fallback_bytes and not isinstance(portable_model, Bpe):
        characters += BYTE_PIECE_CHARACTERS
    others = [spec.unk_id, *map(spec.piece_ids.get, characters), *chain(*spec.template)]
    others += [token.id for token in spec.added_tokens]
    needed[[id_ for id_ in others if id_ is not None]] = True
    if isinstance(model, SentencePiece):
        needed[np.flatnonzero(model.kinds == PieceKind.USER_DEFINED)] = True
    return needed


def _can_be_spelled(piece: str, spec: Spec) -> bool:
    """Whether each character of a piece is also a piece, in the form that its place calls for."""
    prefix = getattr(spec.model, "continuing_prefix", "")
    stem = piece.removeprefix(prefix)
    start = len(piece) - len(stem) + 1
    return spec.piece_ids.keys() >= {piece[:start], *(prefix + letter for letter in stem[1:])}


def _parts(model: Bpe) -> dict[int, Sequence[int]]:
    """What each token is made of. Of several merges for one token, only one ever fires."""
    rules = {
        (left, right): (rank, made)
        for rank, (left, right, made) in enumerate(model.merges.tolist())
    }
    parts: dict[int, Sequence[int]] = {made: pair for pair, (_, made) in rules.items()}
    ways = Counter(made for _, made in rules.values())
    ids = {piece: id_ for id_, piece in enumerate(model.pieces)}
    for made, count in ways.items():
        piece = model.pieces[made] or ""
        if count > 1 and not model.continuing_prefix + model.word_suffix and ids.keys() >= {*piece}:
            parts[made] = _last_parts([ids[letter] for letter in piece], rules)
    return parts


def _last_parts(tokens: list[int], rules: Mapping[tuple[int, int], tuple[int, int]]) -> list[int]:
    while len(tokens) > 2:
        found = [(rules[pair], at) for at, pair in enumerate(pairwise(tokens)) if pair in rules]
        if not found:
            break
        (_, made), at = min(found)
        tokens[at : at + 2] = [made]
    return tokens


def _with_ancestors(ids: list[int], parts: Mapping[int, Sequence[int]]) -> set[int]:
    found: set[int] = set()
    while ids:
        if (id_ := ids.pop()) not in found:
            found.add(id_)
            ids += parts.get(id_, ())
    return found


def _most_used(
    usage: Counts, present: Mask, needed: Mask, parts: Mapping[int, Sequence[int]], size: int
) -> Mask:
    """Remove the least used token that no other is made of. Its parts then take over its uses."""
    uses, kept = usage.tolist(), present.copy()
    dependants = Counter(part for some in parts.values() for part in some)
    free = [
        (uses[id_], -id_)
        for id_ in np.flatnonzero(present & ~needed).tolist()
        if not dependants[id_]
    ]
    heapq.heapify(free)
    for _ in range(int(present.sum()) - size):
        id_ = -heapq.heappop(free)[1]
        kept[id_] = False
        for part in parts.get(id_, ()):
            uses[part] += uses[id_]
            dependants[part] -= 1
            if not dependants[part] and not needed[part]:
                heapq.heappush(free, (uses[part], -part))
    return kept


def _restricted(spec: Spec, kept: Mask) -> Model:
    model = spec.model
    new_ids = (np.cumsum(kept) - 1).astype(np.int32)
    changes: dict[str, Any] = {
        "pieces": [spec.pieces[id_] for id_ in np.flatnonzero(kept).tolist()]
    }
    if isinstance(model, Bpe):
        changes["merges"] = new_ids[model.merges[kept[model.merges].all(axis=1)]]
    if isinstance(model, Unigram | SentencePiece):
        changes["scores"] = model.scores[kept]
    if isinstance(model, SentencePiece):
        changes["kinds"] = model.kinds[kept]
    if isinstance(model, Unigram) and model.unk_id is not None:
        changes["unk_id"] = int(new_ids[model.unk_id])
    if aliases := getattr(model, "aliases", None):
        changes["aliases"] = {name: int(new_ids[id_]) for name, id_ in aliases.items() if kept[id_]}
    return replace(model, **changes)
