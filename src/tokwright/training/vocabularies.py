"""From merges to byte-level BPE and WordPiece vocabularies, in any number of sizes."""

from dataclasses import replace
from typing import Any

import numpy as np

from tokwright.byte_alphabet import ALPHABET, unspell
from tokwright.errors import TokwrightError
from tokwright.models import Bpe, WordPiece
from tokwright.spec import Spec
from tokwright.training.design import LONGEST_TOKEN, Design
from tokwright.training.intake import Intake
from tokwright.training.merging import Alphabet, Merges, learn_merges
from tokwright.training.renumbering import with_model
from tokwright.training.report import CurvePoint
from tokwright.training.text_tables import code_points

_CURVE_POINTS = 24


def check_room(size: int, specials: int, alphabet: int, kind: str) -> None:
    if size < specials + alphabet:
        raise TokwrightError(
            f"The alphabet is larger than the vocabulary: {alphabet:,} {kind} and {specials:,} "
            f"special tokens do not fit in {size:,} entries. "
            f"Give a --vocab-size of at least {specials + alphabet:,}."
        )


def check_room_for_bytes(blank: Spec, size: int) -> None:
    """What can be told before the corpus is read."""
    if blank.byte_level or getattr(blank.model, "byte_fallback", False):
        check_room(size, blank.size, 256, "bytes")


def merge_limits(design: Design, intake: Intake) -> dict[str, Any]:
    """As in tokenizers, a token stays below the maximum length, but any two symbols may merge."""
    length = design.max_token_length or LONGEST_TOKEN
    return {
        "min_frequency": (design.min_frequency or 0) * intake.selection.scale,
        "max_length": max(length - 1, min(length, 2)),
    }


def _added(blank: Spec) -> list[str]:
    return [token.content for token in sorted(blank.added_tokens, key=lambda token: token.id)]


def learn_bpe(blank: Spec, design: Design, intake: Intake) -> tuple[list[Spec], list[CurvePoint]]:
    """A smaller vocabulary is the start of a larger one, so one run gives every size."""
    assert isinstance(blank.model, Bpe)
    letters = sorted(ALPHABET)
    added = [content for content in _added(blank) if content not in letters]
    numbers = np.array([letters.index(letter) for letter in ALPHABET])
    alphabet = Alphabet(unspell(letters).to_bytes(), np.ones(256, np.int64), numbers, numbers)
    words, counts = intake.table.counted()
    first = len(added) + 256
    merges = learn_merges(
        words.data,
        words.offsets,
        counts,
        alphabet,
        max(design.vocab_size) - first,
        taken=unspell(added).to_bytes(),
        **merge_limits(design, intake),
    )
    pieces = added + merges.spell(letters)
    ids = np.column_stack([merges.pairs + len(added), np.arange(first, len(pieces))])
    models = [
        Bpe(
            pieces[:size],
            ids[: size - first].astype(np.int32),
            ignore_merges=blank.model.ignore_merges,
        )
        for size in design.vocab_size
    ]
    curve = _curve(merges, int(counts @ words.lengths), first)
    return [with_model(blank, model) for model in models], curve


def _curve(merges: Merges, size: int, first: int) -> list[CurvePoint]:
    tokens = np.append(size, size - np.cumsum(merges.savings))
    sizes = np.geomspace(first, first + len(merges.savings), _CURVE_POINTS).round().astype(int)
    return [CurvePoint(one, size / int(tokens[one - first])) for one in sorted(set(sizes.tolist()))]


def learn_wordpiece(blank: Spec, design: Design, intake: Intake) -> list[Spec]:
    """Every character is kept as `x` and as `##x`, so a word of seen ones is never unknown."""
    assert isinstance(blank.model, WordPiece)
    words, counts = intake.table.counted()
    points, offsets = code_points(words)
    seen = intake.table.dropped_characters.copy()
    seen[points] = True
    characters = list(map(chr, np.flatnonzero(seen).tolist()))
    prefix, added = blank.model.continuing_prefix, _added(blank)
    letters = characters + [prefix + character for character in characters]
    first = len({*added, *letters})
    kind = f"entries for {len(characters):,} characters (as x and as {prefix}x)"
    check_room(min(design.vocab_size), len(added), first - len(added), kind)
    numbers = np.cumsum(seen[: points.max(initial=0) + 1], dtype=np.int32) - 1
    texts = [character.encode() for character in characters] * 2
    merges = learn_merges(
        points,
        offsets,
        counts,
        Alphabet(texts, np.ones(len(texts), np.int64), numbers, numbers + len(characters)),
        max(design.vocab_size) - first,
        taken=[content.encode() for content in added],
        **merge_limits(design, intake),
    )
    pieces = list(dict.fromkeys(added + merges.spell(letters, len(prefix))))
    return [with_model(blank, replace(blank.model, pieces=pieces[:n])) for n in design.vocab_size]
