"""Seeded text that puts every kind of character next to every other kind."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from random import Random

import unicodedata2

from tokwright.samples.hard import HARD_TEXTS

_MOST_FRAGMENTS = 12
_PLANES_IN_USE = (*range(4), 14)
_LONGEST_WHOLE_RUN = 256
_CHARACTERS_PER_TEXT = 32

_WORDS = sorted({word for text in HARD_TEXTS for word in text.split(" ") if 0 < len(word) < 24})
_SPACES = (*"     \n\n\t\r", "\r\n", *"\x0b\x0c\x1c\x85\xa0\u1680\u2003\u2028\u2029\u202f\u3000")
_CONTRACTIONS = ("'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'", "’s", "'\u017f")
_PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~，。、！？「」（）…—“”«»¿·।،€©±→▁"
_DIGITS = ("0123456789",) * 4 + ("０１２３９", "٠١٢٣٩", "०१२३९", "²³½①Ⅳ〇")
_MARKS = "\u0300\u0301\u0308\u0323\u0327\u0345\u05b8\u064e\u093c\u093f\u094d\u0e31\u3099\uff9e"
_INVISIBLE = "\x00\x01\x1b\x7f\x9f\xad\u180e\u200b\u200c\u200d\u200e\u2060\ufe0f\ufeff\ufffd"
_SCRIPTS = (
    (0x41, 0x7A),  # ASCII letters
    (0xA1, 0x24F),  # Latin
    (0x2B0, 0x36F),  # modifier letters and marks
    (0x370, 0x4FF),  # Greek and Cyrillic
    (0x590, 0x6FF),  # Hebrew and Arabic
    (0x900, 0xEFF),  # Indic scripts, Thai and Lao
    (0x1100, 0x11FF),  # Hangul letters
    (0x1E00, 0x1FFF),  # precomposed Latin and Greek
    (0x2000, 0x27BF),  # punctuation and symbols
    (0x3000, 0x30FF),  # kana
    (0x4E00, 0x9FFF),  # Han
    (0xAC00, 0xD7A3),  # Hangul syllables
    (0xF900, 0xFFEF),  # compatibility forms
    (0x1F1E6, 0x1F64F),  # emoji
    (0x10000, 0x2FFFF),  # the rest of planes 1 and 2, assigned or not
)


def _run(random: Random, alphabet: Sequence[str], longest: int) -> str:
    return "".join(random.choices(alphabet, k=random.randint(1, longest)))


def _recased(random: Random, text: str) -> str:
    return random.choice((text, text, text, text.upper(), text.title(), text.swapcase()))


def _letters(random: Random) -> str:
    first, last = random.choice(_SCRIPTS)
    return "".join(chr(random.randint(first, last)) for _ in range(random.randint(1, 5)))


def _excerpt(random: Random) -> str:
    text = random.choice(HARD_TEXTS)
    start = random.randint(0, len(text))
    return text[start : start + random.randint(1, 12)]


_FRAGMENTS: tuple[tuple[int, Callable[[Random], str]], ...] = (
    (6, lambda random: _recased(random, random.choice(_WORDS))),
    (4, lambda random: " "),
    (3, lambda random: _run(random, _SPACES, 4)),
    (1, lambda random: random.choice(_SPACES) * random.randint(2, 20)),
    (2, lambda random: _recased(random, random.choice(_CONTRACTIONS))),
    (3, lambda random: _run(random, _PUNCTUATION, 3)),
    (1, lambda random: random.choice(_PUNCTUATION) * random.randint(2, 9)),
    (3, lambda random: _run(random, random.choice(_DIGITS), 8)),
    (1, lambda random: _run(random, _MARKS, 3)),
    (1, lambda random: _run(random, _INVISIBLE, 2)),
    (3, _letters),
    (3, _excerpt),
)


def generated_texts(count: int, seed: int = 0) -> list[str]:
    """`count` short texts. The same seed gives the same texts, and a larger count extends them."""
    random = Random(seed)
    weights, makers = zip(*_FRAGMENTS, strict=True)
    return [
        "".join(
            make(random)
            for make in random.choices(makers, weights, k=random.randint(1, _MOST_FRAGMENTS))
        )
        for _ in range(count)
    ]


@cache
def character_texts() -> tuple[str, ...]:
    """Each character before a contraction, which shows whether it was taken for a symbol.

    Of unassigned code points and of long runs of one category, such as Han, only the ends are used.
    """
    codes = (plane << 16 | low for plane in _PLANES_IN_USE for low in range(1 << 16))
    chosen = []
    for category, members in groupby(map(chr, codes), unicodedata2.category):
        run = list(members)
        if category == "Cn" or len(run) > _LONGEST_WHOLE_RUN:
            run = sorted({run[0], run[-1]})
        chosen += [] if category == "Cs" else [f"{letter}'s" for letter in run]
    starts = range(0, len(chosen), _CHARACTERS_PER_TEXT)
    return tuple("".join(chosen[start : start + _CHARACTERS_PER_TEXT]) for start in starts)
