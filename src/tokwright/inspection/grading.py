"""Grading each code point by what a tokenizer makes of it."""

from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts, Ragged, TextBatch, offsets_from
from tokwright.inspection.characters import Points
from tokwright.inspection.results import GRADES
from tokwright.spans.rewriting import Rewriter
from tokwright.spans.spans import batch_spans
from tokwright.tokenizer import Tokenizer

SINGLE, MULTIPLE, BYTES, CHANGED, UNKNOWN, DROPPED = range(len(GRADES))

_PORTION = 4096
_TEXT_COST = 40
"""The bytes of running text that take as long to encode as one tiny text does."""


@dataclass(frozen=True, eq=False)
class Graded:
    ids: Ragged
    """What each character is encoded as when it is the whole text."""
    grades: NDArray[np.intp]
    """Indices into `GRADES`."""
    tokens: Counts
    """What each character costs, apart from a word-start mark that the tokenizer adds."""


def grade(tokenizer: Tokenizer, points: Points) -> Graded:
    """Grade characters alone; then once more inside a word, where that could go better."""
    characters = list(map(chr, points.tolist()))
    ids = encode_short(tokenizer, characters)
    spaces = [id_ for id_, data in enumerate(tokenizer.vocabulary.token_bytes) if data == b" "]
    own = _select(ids, ~np.isin(ids.ids, spaces))
    spelled = [data.replace(b" ", b"") for data in _spellings(tokenizer, own)]
    graded = Graded(ids, _grades(tokenizer, characters, own, spelled), own.lengths)
    if " " in characters and ids[row := characters.index(" ")].tolist() in ([i] for i in spaces):
        graded.grades[row], graded.tokens[row] = SINGLE, 1
    _regrade_inside_words(tokenizer, characters, graded)
    return graded


def encode_short(tokenizer: Tokenizer, texts: list[str]) -> Ragged:
    """Very many tiny texts, in portions: a reference library needs kilobytes for each."""
    tokenizer.engine.expect(len(texts) * _TEXT_COST)
    portions = (texts[at : at + _PORTION] for at in range(0, len(texts), _PORTION))
    return Ragged.concatenate(list(map(tokenizer.encode_batch, portions)))


def _select(ids: Ragged, kept: NDArray[np.bool_]) -> Ragged:
    return Ragged(ids.ids[kept], offsets_from(kept.view(np.uint8))[ids.offsets])


def _spellings(tokenizer: Tokenizer, ids: Ragged) -> list[bytes]:
    tokens = tokenizer.vocabulary.table.take(ids.ids)
    return TextBatch(tokens.data, tokens.offsets[ids.offsets]).to_bytes()


def _holds(ids: Ragged, wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each row, whether one of its tokens is wanted."""
    return _select(ids, wanted).lengths > 0


def _grades(
    tokenizer: Tokenizer, characters: list[str], ids: Ragged, spelled: list[bytes]
) -> NDArray[np.intp]:
    grades = np.where(ids.lengths > 1, MULTIPLE, SINGLE)
    grades[_holds(ids, tokenizer.vocabulary.is_byte_token[ids.ids])] = BYTES
    unknown = _holds(ids, ids.ids == tokenizer.spec.unk_id)
    same = np.array(
        list(map(bytes.__eq__, spelled, map(str.encode, characters), strict=True)), np.bool_
    )
    rewriter = Rewriter(tokenizer.spec)
    for row in np.flatnonzero(~same & ~unknown).tolist():
        character = characters[row]
        if not spelled[row] or rewriter.rewrite(character) == character:
            grades[row] = DROPPED
        elif tokenizer.decode(ids[row]) != character:
            grades[row] = CHANGED
    grades[unknown] = UNKNOWN
    return grades


def _regrade_inside_words(tokenizer: Tokenizer, characters: list[str], graded: Graded) -> None:
    """Alone, a space may be trimmed, `##x` is out of reach, and an added space may join a byte."""
    entries = set(tokenizer.vocabulary.token_bytes)
    rewriter = Rewriter(tokenizer.spec)
    rows = [
        row
        for row in np.flatnonzero(graded.grades != SINGLE).tolist()
        if characters[row].encode() in entries
        or (graded.grades[row] == DROPPED and rewriter.rewrite(characters[row]).isspace())
    ]
    # One anchor is not enough: its first byte may join the character before it.
    for anchor in word_starts(tokenizer) if rows else ():
        chosen = [characters[row] for row in rows]
        texts = [anchor + one + anchor * rewriter.rewrite(one).isspace() for one in chosen]
        spans = batch_spans(tokenizer, TextBatch.from_texts(texts), tokenizer.encode_batch(texts))
        start = np.repeat(offsets_from(list(map(len, texts)))[:-1], spans.ids.lengths) + 1
        own = _select(spans.ids, (spans.begin <= start) & (spans.end > start))
        spelled = [
            data.rpartition(anchor.encode())[0 if data.endswith(anchor.encode()) else 2]
            for data in _spellings(tokenizer, own)
        ]
        grades = _grades(tokenizer, chosen, own, spelled)
        better = np.flatnonzero(grades < graded.grades[rows])
        graded.grades[np.array(rows)[better]] = grades[better]
        graded.tokens[np.array(rows)[better]] = own.lengths[better]


def word_starts(tokenizer: Tokenizer) -> list[str]:
    """A few letters that are tokens and start no longer entry, so that what follows is apart."""
    tokens = sorted({token.lstrip(b" ") for token in tokenizer.vocabulary.token_bytes})
    ranked = [
        (following.startswith(token), letter)
        for token, following in pairwise([*tokens, b""])
        if len(token) <= 4
        and len(letter := token.decode(errors="replace")) == 1
        and letter.isalpha()
    ]
    letters = [letter for _, letter in sorted(ranked)[:200]]
    doubled = _spellings(tokenizer, tokenizer.encode_batch([letter * 2 for letter in letters]))
    usable = (
        letter
        for letter, spelled in zip(letters, doubled, strict=True)
        if spelled.strip() == letter.encode() * 2
    )
    return list(islice(usable, 3)) or letters[:3]
