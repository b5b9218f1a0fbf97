"""What becomes of kinds of text: `normalizer-collisions`, `whitespace` and `digits`."""

from collections.abc import Iterator
from random import Random

from tokwright.batch import TextBatch
from tokwright.evaluation.boundaries import Edges, Units, digit_scheme
from tokwright.inspection.checks.subject import Finding, Subject, quote
from tokwright.spans.spans import batch_spans

# Pairs of texts that differ in meaning, by what tells them apart.
_DISTINCT = {
    "voicing marks": [("ガス", "カス"), ("ぱん", "はん")],
    "Hangul": [("ㄱㅏ", "가")],
    "superscripts": [("10²", "102"), ("H₂O", "H2O")],
    "joiners": [("a\u200cb", "ab"), ("a\u200cb", "a b"), ("a\u200db", "ab"), ("a\u200db", "a b")],
    "vowel signs": [("कुल", "कल"), ("ดี", "ด")],
    "accents": [("año", "ano"), ("мой", "мои")],
    "symbols": [("ℝ", "R"), ("①", "1")],
}
# Pairs that are often meant to be the same.
_VARIANTS = {
    "case": [("US", "us")],
    "width": [("ＡＢＣ", "ABC"), ("ｶﾒﾗ", "カメラ")],
    "ligatures": [("\ufb01ne", "fine")],
}
_SPACING = {
    "indentation": "a\n    b",
    "runs of spaces": "a   b",
    "tabs": "a\tb",
    "newlines": "a\nb",
    "carriage returns": "a\r\nb",
}
_SCHEMES = {
    "single": Finding("pass", "The digit scheme is single: each digit is a token."),
    "right-3": Finding("pass", "The digit scheme is right-3: threes, counted from the right."),
    "left-3": Finding(
        "info",
        "The digit scheme is left-3: threes, counted from the left, so a token's place value "
        "depends on the number's length.",
        remedy="For arithmetic, write numbers with thousands separators.",
    ),
    "irregular": Finding(
        "warn",
        "The digit scheme is irregular: numbers of one length are cut in different places.",
        remedy="For arithmetic, prefer a tokenizer that cuts single digits or threes.",
    ),
}


def normalizer_collisions(subject: Subject) -> Iterator[Finding]:
    if not subject.spec.normalizers and not getattr(subject.spec.model, "charsmap", b""):
        yield Finding("skipped", "There is no normalizer.")
        return
    yield Finding("pass", "The normalizer keeps distinct texts apart.")
    distinct = _collisions(subject, _DISTINCT)
    if subject.rewriter.rewrite("한").strip().startswith("\u1112"):
        distinct["Hangul"] = "the syllable '한' becomes the letters '\\u1112\\u1161\\u11ab'"
    remedy = "If your text depends on these, train with NFC or with no normalizer."
    for found, status, verb in (
        (distinct, "warn", "erases"),
        (_collisions(subject, _VARIANTS), "info", "folds"),
    ):
        if found:
            examples = [f"{kind}: {example}" for kind, example in found.items()]
            yield Finding(status, f"The normalizer {verb}: {', '.join(found)}.", examples, remedy)  # type: ignore[arg-type]


def _collisions(subject: Subject, kinds: dict[str, list[tuple[str, str]]]) -> dict[str, str]:
    rewrite = subject.rewriter.rewrite
    return {
        kind: f"{quote(text)} becomes {quote(rewrite(text))}"
        + (f", as does {quote(other)}" if rewrite(text) != other else "")
        for kind, pairs in kinds.items()
        for text, other in reversed(pairs)
        if rewrite(text) == rewrite(other)
    }


def whitespace(subject: Subject) -> Iterator[Finding]:
    def inner(text: str) -> str:
        return subject.decoded(text).strip(" ")

    yield Finding("pass", "Indentation, tabs and line ends are kept.")
    if lost := {kind: text for kind, text in _SPACING.items() if inner(text) != text}:
        yield Finding(
            "warn",
            f"White space is lost: {', '.join(lost)}.",
            [f"{quote(text)} comes back as {quote(inner(text))}" for text in lost.values()],
            "For code, tables or verse, use byte-level BPE, or byte fallback with no normalizer.",
        )


def digits(subject: Subject) -> Iterator[Finding]:
    random = Random(0)
    numbers = [str(random.randrange(10 ** (size - 1), 10**size)) for size in [*range(2, 11)] * 40]
    texts, ids = TextBatch.from_texts(numbers), subject.tokenizer.encode_batch(numbers)
    if not len(ids.ids) or subject.spec.unk_id in ids.ids:
        example = f"'1234567890' becomes {subject.pieces('1234567890')}"
        yield Finding("warn", "Some numbers are lost.", [example], "Add the ten digits as entries.")
        return
    spans = batch_spans(subject.tokenizer, texts, ids)
    cuts = Units(texts).digit_cuts(Edges(spans))
    scheme = digit_scheme({name: int(counts.sum()) for name, counts in cuts.items()})
    found = _SCHEMES[scheme or "irregular"]
    examples = [f"{number} is cut as {subject.pieces(number)}" for number in ("1234567", "7654321")]
    yield Finding(found.status, found.message, examples, found.remedy)
