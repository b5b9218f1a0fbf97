"""Text that the model cannot spell: `byte-alphabet` and `unknown-scripts`."""

from collections.abc import Iterator

import numpy as np

from tokwright.byte_alphabet import ALPHABET
from tokwright.errors import TokwrightError
from tokwright.inspection.characters import scripts
from tokwright.inspection.checks.subject import Finding, Subject, counted, quote
from tokwright.inspection.grading import UNKNOWN, grade
from tokwright.models import Bpe, Unigram

# Everyday words, model-written, in each script that has millions of readers.
_WORDS = {
    "Latin": "the quick brown fox jumps over a lazy dog",
    "Han": "今天我们学习中文 時間",
    "Arabic": "كتاب جميل في المدرسة",
    "Devanagari": "भारत में पानी",
    "Cyrillic": "добрый день человек",
    "Bengali": "বাংলা ভাষা",
    "Hiragana": "ありがとう ございます",
    "Katakana": "カメラ テスト",
    "Hangul": "한국어 사람",
    "Telugu": "తెలుగు భాష",
    "Tamil": "தமிழ் மொழி",
    "Thai": "ภาษาไทย",
    "Gujarati": "ગુજરાતી ભાષા",
    "Kannada": "ಕನ್ನಡ ಭಾಷೆ",
    "Myanmar": "မြန်မာစာ",
    "Malayalam": "മലയാളം ഭാഷ",
    "Ethiopic": "ሰላም አማርኛ",
    "Gurmukhi": "ਪੰਜਾਬੀ ਬੋਲੀ",
    "Oriya": "ଓଡିଆ ଭାଷା",
    "Sinhala": "සිංහල භාෂාව",
    "Khmer": "ភាសាខ្មែរ",
    "Greek": "καλημέρα κόσμε",
    "Hebrew": "שלום עולם",
    "Lao": "ພາສາລາວ",
    "Tibetan": "བོད་སྐད",
    "Armenian": "բարեւ աշխարհ",
    "Georgian": "ქართული ენა",
    "emoji": "🙂 👍",
}


def byte_alphabet(subject: Subject) -> Iterator[Finding]:
    spec, model = subject.spec, subject.spec.model
    if spec.byte_level:
        pieces = set(model.pieces)
        missing = [byte for byte, letter in enumerate(ALPHABET) if letter not in pieces]
        yield from _missing_bytes(subject, missing, "The byte alphabet", "all 256 bytes")
    elif getattr(model, "byte_fallback", False):
        missing = sorted(set(range(256)) - set(subject.vocabulary.fallback_bytes.values()))
        yield from _missing_bytes(subject, missing, "Byte fallback", "<0x00> to <0xFF>")
    elif isinstance(model, Bpe | Unigram) and spec.unk_id is None:
        rare = "".join(letter for letter in "𓀀ꙮ᚛" if letter not in spec.piece_ids)[:1]
        yield Finding(
            "fail",
            "The model has no bytes and no unknown token, so a character that it lacks is lost.",
            [_fate(subject, f"a{rare}b")],
            "Train with a byte-level alphabet or byte fallback, or set an unknown token.",
        )
    else:
        yield Finding("skipped", "The model does not use bytes.")


def _missing_bytes(
    subject: Subject, missing: list[int], owner: str, all_: str
) -> Iterator[Finding]:
    needed = {byte: one for byte in missing if (one := _character_needing(subject, byte))}
    yield Finding("pass", f"{owner} has every byte that text needs.")
    if needed:
        declared = subject.spec.byte_level and subject.spec.unk_id is not None
        yield Finding(
            "warn" if declared else "fail",
            f"{owner} lacks {counted(len(needed), 'byte')}, so text that needs one is lost.",
            [
                f"0x{byte:02X}: {_fate(subject, f'a{one}b')}"
                for byte, one in list(needed.items())[:5]
            ],
            f"Add the missing entries, or train again starting from {all_}.",
        )


def _character_needing(subject: Subject, byte: int) -> str:
    """A character that reaches the model and has this byte, but no entry of its own; or none."""
    if byte < 0x80:
        tries = [bytes([byte])]
    elif byte < 0xC0:
        tries = [bytes([0xF0, 0x93, second, byte]) for second in range(0x80, 0x88)]
    else:
        size = 2 + (byte >= 0xE0) + (byte >= 0xF0)
        tries = [bytes([byte, second, 0xA1, 0xA1][:size]) for second in range(0x80, 0xC0)]
    for character in filter(None, (data.decode(errors="ignore") for data in tries)):
        image = subject.rewriter.rewrite(character)
        spelled = image.replace(" ", "▁") in subject.spec.piece_ids and not subject.spec.byte_level
        if byte in image.encode() and not spelled:
            return character
    return ""


def _fate(subject: Subject, text: str) -> str:
    try:
        return f"{quote(text)} comes back as {quote(subject.decoded(text))}"
    except TokwrightError:
        return f"{quote(text)} cannot be encoded"


def unknown_scripts(subject: Subject) -> Iterator[Finding]:
    yield Finding("pass", f"Words in {len(_WORDS)} scripts give no unknown token.")
    remedy = "If you need them, choose or train a tokenizer with bytes. `coverage` has the details."
    if lost := [
        name for name, words in _WORDS.items() if subject.spec.unk_id in subject.ids(words)
    ]:
        words = [_unknown_word(subject, _WORDS[name]) for name in lost]
        yield Finding(
            "warn",
            f"Everyday words become unknown tokens in: {', '.join(lost)}.",
            [f"{quote(word)} becomes {subject.pieces(word)}" for word in words],
            remedy,
        )
    if subject.usage is None or subject.spec.unk_id is None:
        return
    counts = subject.usage.characters
    points = np.flatnonzero(counts)
    points = points[grade(subject.tokenizer, points).grades == UNKNOWN]
    if len(points):
        points = points[np.argsort(-counts[points], kind="stable")]
        names = [scripts().names[code] for code in scripts().of(points).tolist()]
        yield Finding(
            "warn",
            f"The corpus has {counted(int(counts[points].sum()), 'unknown character')}, "
            f"in: {', '.join(dict.fromkeys(names))}.",
            [
                f"{quote(chr(point))} occurs {counted(int(counts[point]), 'time')}"
                for point in points[:5]
            ],
            remedy,
        )


def _unknown_word(subject: Subject, words: str) -> str:
    return next((word for word in words.split() if subject.spec.unk_id in subject.ids(word)), words)
