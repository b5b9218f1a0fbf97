"""Text that does not come back, by cause: `roundtrip`."""

import unicodedata
from collections.abc import Iterator

from tokwright.byte_alphabet import FALLBACK_PIECES
from tokwright.errors import TokwrightError
from tokwright.inspection.checks.subject import Finding, Subject, quote
from tokwright.inspection.results import Status
from tokwright.inspection.stages import text_stages
from tokwright.parity.shrinking import shrink
from tokwright.samples.hard import HARD_TEXTS
from tokwright.spec import SPACE_MARK

_SHORT_TEXTS = (
    "10²",
    "a\u200cb",
    "Hello",
    "a, b",
    "a  b",
    "a\nb",
    " a",
    "café",
    "cafe\u0301",
    "a𓀀b",
)
_SPELLINGS = (f"a{SPACE_MARK}b", f"a{FALLBACK_PIECES[0x41]}b")
_EXAMPLES = 3

# Each cause's status, what it means, and its remedy.
_CAUSES: dict[str, tuple[Status, str, str]] = {
    "error": (
        "fail",
        "Error: some text cannot be encoded.",
        "Give the model an unknown token, or byte fallback.",
    ),
    "model": (
        "fail",
        "Model: it drops or changes text with no unknown token to show it.",
        "Give the model every byte, or an unknown token.",
    ),
    "decoder": (
        "fail",
        "Decoder: the tokens hold the text, but it does not give it back.",
        "Set the decoder that undoes the splitter: ByteLevel, Metaspace, WordPiece, ByteFallback.",
    ),
    "normalizer": (
        "warn",
        "Normalizer: it changes the text.",
        "Where the text must survive, train with no normalizer.",
    ),
    "unknown": (
        "warn",
        "Unknown: some text becomes the unknown token.",
        "Byte-level BPE and byte fallback have no unknowns.",
    ),
    "splitter": (
        "warn",
        "Splitter: it drops or adds white space or other separators.",
        "Use this tokenizer only where spacing does not matter.",
    ),
    "spelling": (
        "warn",
        f"Spelling: a literal {SPACE_MARK} or <0xNN> in the text is read as what it stands for.",
        "Look for such text in your corpus, or use byte-level BPE.",
    ),
    "normal form": (
        "info",
        "Normalizer: it puts text into a normal form that Unicode holds to be the same text.",
        "Normalize text likewise before you compare it with decoded text.",
    ),
}


def roundtrip(subject: Subject) -> Iterator[Finding]:
    sample = subject.usage.sample if subject.usage else []
    # The model's own spellings are tried alone, so that they hide no other cause.
    texts = [text.replace(SPACE_MARK, "").replace("<0x", "") for text in (*HARD_TEXTS, *sample)]
    failing: dict[str, list[str]] = {cause: [] for cause in (*_CAUSES, "")}
    for text in (*_SHORT_TEXTS, *texts):
        failing[_cause(subject, text)].append(text)
    if not _cause(subject, "a b"):
        failing["spelling"] = [text for text in _SPELLINGS if _cause(subject, text) == "model"]
        failing["spelling"] += [text for text in _SPELLINGS[:1] if _respelled(subject, text)]
    among = f", {len(sample):,} of them from the corpus," if sample else ""
    yield Finding("pass", f"All {len(_SHORT_TEXTS) + len(texts):,} test texts{among} come back.")
    for cause, (status, message, remedy) in _CAUSES.items():
        if failing[cause]:
            yield Finding(status, message, _examples(subject, cause, failing[cause]), remedy)


def _respelled(subject: Subject, text: str) -> bool:
    return subject.vocabulary.marks_spaces and subject.decoded(text) != text


def _examples(subject: Subject, cause: str, texts: list[str]) -> list[str]:
    def holds(tries: list[str]) -> list[bool]:
        return [_cause(subject, text) == cause for text in tries]

    def describe(text: str) -> str:
        if cause == "error":
            return f"error: {quote(text)}"
        # Texts that look alike can only be told apart by their escapes.
        show = ascii if cause == "normal form" else quote
        return f"{cause}: {show(text)} comes back as {show(subject.decoded(text))}"

    short = [text for text in dict.fromkeys(texts) if text in (*_SHORT_TEXTS, *_SPELLINGS)]
    chosen = short[:_EXAMPLES] or shrink(texts[:_EXAMPLES], holds)
    return [describe(text) for text in dict.fromkeys(chosen)]


def _cause(subject: Subject, text: str) -> str:
    """The gravest reason why a text does not come back, or none."""
    try:
        ids = subject.ids(text)
    except TokwrightError:
        return "error"
    decoded = subject.tokenizer.decode(ids)
    if decoded == text:
        return ""
    if subject.spec.unk_id in ids:
        return "unknown"
    marks, token_bytes = subject.rewriter.marks, subject.vocabulary.token_bytes
    spelled = b"".join(token_bytes[id_] for id_ in ids).decode(errors="replace").translate(marks)
    if not _spells_its_input(subject, text, spelled):
        return "model"
    normalized = subject.stages.normalize(text).translate(marks)
    # Once a splitter has dropped the spaces, no decoder can tell where they were.
    spaced = not marks and not subject.rewriter.drops
    if _solid(decoded) != _solid(spelled) or (spaced and spelled == text == normalized):
        return "decoder"
    if normalized in (text, f" {text}", f"{text} "):
        return "splitter"
    same = unicodedata.normalize("NFD", decoded) == unicodedata.normalize("NFD", text)
    return "normal form" if same else "normalizer"


def _spells_its_input(subject: Subject, text: str, spelled: str) -> bool:
    """Whether the tokens hold all that the normalizer and the splitter let through."""
    rewriter = subject.rewriter
    words = "".join(text_stages(subject.tokenizer, text).texts).translate(rewriter.marks)
    # An added token is emitted as it is spelled, so the two are also compared once rewritten.
    pairs = [(words, spelled), (rewriter.rewrite(text), rewriter.rewrite(spelled))]
    return any(given.replace(" ", "") == held.replace(" ", "") for given, held in pairs)


def _solid(text: str) -> str:
    return "".join(text.split())
