"""Carrying on an existing BPE's training on new text.

Words start as the old tokens, and new merges rank below all old ones. So text is first cut
exactly as before and then merged further: it can never take more tokens, and each new token is
what its own text becomes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts, Ragged, TextBatch
from tokwright.byte_alphabet import unspell
from tokwright.errors import UnsupportedError
from tokwright.formats.sentencepiece_translation import replace_step
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Bpe, PieceKind, SentencePiece
from tokwright.spec import SPACE_MARK, Spec, byte_level_step, split_step
from tokwright.threads import ordered_map
from tokwright.tokenizer import redo_on_mismatch
from tokwright.training.intake import Intake
from tokwright.training.merging import Alphabet, learn_merges
from tokwright.training.statistics import running
from tokwright.training.text_tables import code_points
from tokwright.vocabulary import Vocabulary

_WORDS = r" ?[\p{L}\p{M}]+| ?[^\s\p{L}\p{M}\p{N}]+|\p{N}|\s"
"""Where new tokens may lie in a model that has no splitter of its own."""
_WORDS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class NewToken:
    piece: str
    parts: tuple[str, ...] = ()
    """The two pieces that merge into it. A new character has none."""


def continuable(spec: Spec) -> Spec:
    """The Spec with a model that merges can be added to."""
    if isinstance(spec.model, SentencePiece):
        if spec.model.algorithm == "bpe":
            return spec
    elif isinstance(model := (spec := as_tokenizers(spec)).model, Bpe):
        marked = Vocabulary(spec).marks_spaces
        if (spec.byte_level or marked) and not model.continuing_prefix and not model.word_suffix:
            return spec
    raise UnsupportedError(
        "Only byte-level and SentencePiece BPE can be extended, and this is neither. "
        "To train its kind anew, run: tokwright train --like TOK"
    )


def word_splitter(spec: Spec) -> Spec:
    """The pipeline that cuts the new text into words."""
    if spec.byte_level:
        return spec
    steps = as_tokenizers(spec).normalizers
    kept = [step for step in steps if SPACE_MARK not in (step.get("prepend"), step.get("content"))]
    return Spec(Bpe([], np.zeros((0, 3), np.int32)), tuple(kept), (split_step(_WORDS),))


def appended(spec: Spec, tokens: Sequence[NewToken]) -> Spec:
    """The Spec with these tokens after its highest id. Added tokens before them join the model."""
    model, known = spec.model, len(spec.model.pieces)
    pieces = [*model.pieces, *spec.pieces[known:], *(token.piece for token in tokens)]
    if isinstance(model, Bpe):
        ids = {piece: id_ for id_, piece in enumerate(pieces)}
        merges = [[ids[name] for name in (*one.parts, one.piece)] for one in tokens if one.parts]
        merged = np.concatenate([model.merges, np.array(merges, np.int32).reshape(-1, 3)])
        return replace(spec, model=replace(model, pieces=pieces, merges=merged))
    assert isinstance(model, SentencePiece)
    kinds = np.full(len(pieces), PieceKind.NORMAL, np.uint8)
    kinds[known : spec.size] = PieceKind.UNUSED
    for token in spec.added_tokens:
        kinds[token.id] = PieceKind.CONTROL if token.special else PieceKind.USER_DEFINED
    kinds[:known] = model.kinds
    lowest = model.scores.min()
    # Some models score runs of spaces -1e9, where steps of one would be rounded away.
    steps = np.arange(1, len(pieces) - known + 1) * max(1, -2 * float(np.spacing(lowest)))
    scores = np.append(model.scores, lowest - steps).astype(np.float32)
    named = [piece or f"[PAD{id_}]" for id_, piece in enumerate(pieces)]
    return replace(spec, model=replace(model, pieces=named, scores=scores, kinds=kinds))


def word_encoder(spec: Spec) -> Spec:
    """The model alone, for words that have been normalized and split already."""
    model = spec.model
    added = tuple(
        replace(token, normalized=False, lstrip=False, rstrip=False) for token in spec.added_tokens
    )
    if isinstance(model, SentencePiece):
        bare = replace(model, charsmap=b"", add_dummy_prefix=False, remove_extra_whitespaces=False)
        return Spec(bare, added_tokens=added)
    if spec.byte_level:
        return Spec(model, splitters=(byte_level_step(),), added_tokens=added)
    return Spec(model, normalizers=(replace_step(" ", SPACE_MARK),), added_tokens=added)


def learn_tokens(spec: Spec, intake: Intake, wanted: int, limits: dict[str, Any]) -> list[NewToken]:
    """The `wanted` new characters and merges that save the most tokens."""
    words, counts = intake.table.counted()
    characters = {} if spec.byte_level else _missing_characters(spec, words, counts)
    start = appended(spec, [NewToken(character) for character in characters])
    encoded = _encode(word_encoder(start), words, intake.machines.threads)
    alphabet, taken = _alphabet(start)
    merges = learn_merges(
        encoded.ids, encoded.offsets, counts, alphabet, wanted, taken=taken, **limits
    )
    pieces = merges.spell([piece or "" for piece in start.pieces])
    tokens = [NewToken(character) for character in characters]
    for piece, (left, right) in zip(pieces[start.size :], merges.pairs.tolist(), strict=True):
        tokens.append(NewToken(piece, (pieces[left], pieces[right])))
    # A character saves at least as much as any merge that it is part of, so it comes first.
    savings = np.append([*characters.values()], np.minimum.accumulate(merges.savings))
    best = np.sort(np.argsort(-savings, kind="stable")[:wanted])
    return [tokens[index] for index in best.tolist()]


def _missing_characters(spec: Spec, words: TextBatch, counts: Counts) -> dict[str, float]:
    """The tokens that each would save. One of a single byte saves none where bytes stand in."""
    points, offsets = code_points(words)
    uses = np.bincount(points, np.repeat(counts, np.diff(offsets)))
    falls_back = getattr(spec.model, "byte_fallback", False)
    found = {}
    for point in np.flatnonzero(uses).tolist():
        character, spare = chr(point), len(chr(point).encode()) - 1
        if character not in spec.piece_ids and character not in " \0" and (spare or not falls_back):
            found[character] = uses[point] * (spare if falls_back else len(words.data))
    return found


def _encode(spec: Spec, words: TextBatch, threads: int | None) -> Ragged:
    engine = running(spec).engine
    engine.expect(len(words.data))
    parts = [words.slice(at, at + _WORDS_AT_ONCE) for at in range(0, len(words), _WORDS_AT_ONCE)]
    return redo_on_mismatch(
        lambda: Ragged.concatenate([*ordered_map(engine.encode, parts, threads)])
    )


def _alphabet(spec: Spec) -> tuple[Alphabet, list[bytes]]:
    """The old tokens as symbols, and the texts that no new token may have."""
    numbers: NDArray[np.int64] = np.arange(spec.size)
    numbers[[token.id for token in spec.added_tokens]] = -1
    numbers[list(Vocabulary(spec).fallback_bytes)] = -1
    if spec.unk_id is not None:
        numbers[spec.unk_id] = -1
    if isinstance(spec.model, SentencePiece):
        numbers[np.flatnonzero(spec.model.kinds != PieceKind.NORMAL)] = -1
    spelled = [piece or "" for piece in spec.pieces]
    texts = unspell(spelled).to_bytes() if spec.byte_level else list(map(str.encode, spelled))
    return Alphabet(texts, np.array(list(map(len, spelled))), numbers, numbers), texts
