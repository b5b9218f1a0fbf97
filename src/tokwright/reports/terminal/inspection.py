"""The view of `inspect`."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from rich.table import Table
from rich.text import Text

from tokwright.inspection.results import Inspection, Segment, Stages
from tokwright.reports.terminal.console import console, show, table
from tokwright.reports.terminal.visible import visible

MOST_TOKENS = 1_000
"""More than anyone reads. The JSON and the saved table have them all."""

_COLOURS = [f"grey3 on color({number})" for number in (153, 222, 151, 218, 183)]
_UNKNOWN = "bright_white on red3"


def show_inspection(result: Inspection) -> None:
    results = [result, *result.others]
    for one in results:
        segments = [
            segment for segment in one.segments[: 2 * MOST_TOKENS] if segment.first < MOST_TOKENS
        ]
        show(one.tokenizer, style="bold")
        show(_coloured(one, segments), "")
        if one.stages is not None:
            show(*_stages(one.stages), "")
        show(_table(one, segments), "")
        if len(one.tokens) > MOST_TOKENS:
            show(
                f"These are the first {MOST_TOKENS:,} of {len(one.tokens):,} tokens. "
                "--span picks others, and --out and --json give them all.\n"
            )
    rows = [[label, *(one.summary.get(label) for one in results)] for label in result.summary]
    show(table(["", *(one.tokenizer for one in results)], rows), "")
    for one in results:
        prefix = f"{one.tokenizer}: " if result.others else ""
        show(
            f"{prefix}ids: {_ids(one.input_ids)}",
            f"{prefix}with the HF template: {_ids(one.hf_default_ids)}",
            f"{prefix}with BOS and EOS: {_ids(one.pretraining_bos_eos_ids)}",
        )
        show(*(prefix + note for note in one.notes), style="yellow")


def _clipped(text: str, most: int = 200) -> str:
    """One unknown token, or one stretch of dropped text, can be a whole document."""
    return visible(text[:most]) + "…" * (len(text) > most)


def _ids(ids: Sequence[int]) -> str:
    if len(ids) > MOST_TOKENS:
        return f"{_ids(ids[:20])} … {_ids(ids[-20:])}"
    return " ".join(map(str, ids))


def _coloured(result: Inspection, segments: Sequence[Segment]) -> Text:
    """A colour for each token, or group of tokens. Without colours, a bar stands between them."""
    output = console()
    between = "|" if output.color_system is None or output.no_color else ""
    text, colours = Text(), cycle(_COLOURS)
    for segment in segments:
        tokens = result.tokens[segment.first : segment.first + segment.count]
        style = (
            _UNKNOWN
            if any(token.unknown for token in tokens)
            else next(colours)
            if tokens
            else "dim"
        )
        shown = _clipped(segment.text or tokens[0].piece).replace("↵", "↵\n")
        text.append(between * bool(text and not text.plain.endswith("\n")))
        text.append(shown, style + " underline" * (segment.count > 1))
    text.rstrip()
    return text


def _stages(stages: Stages) -> list[str]:
    words = stages.texts[:MOST_TOKENS]
    return [
        "normalized: " + _clipped(stages.normalized, 8 * MOST_TOKENS),
        "split:      "
        + " | ".join(_clipped(word, 8 * MOST_TOKENS) for word in words)
        + "…" * (words != stages.texts),
    ]


def _table(result: Inspection, segments: Sequence[Segment]) -> Table:
    made = table(
        ("index", "id", "piece", "surface", "span", "byte fallback"),
        _rows(result, segments),
        left=6,
    )
    for column in made.columns[:2]:
        column.justify = "right"
    return made


def _rows(result: Inspection, segments: Sequence[Segment]) -> Iterator[list[object]]:
    """A group's text is shown once, beside a bracket that spans its tokens."""
    for segment in segments:
        tokens = result.tokens[segment.first : min(segment.first + segment.count, MOST_TOKENS)]
        marks = ["┌ ", *["│"] * (segment.count - 2), "└"] if segment.count > 1 else [""]
        for place, (token, mark) in enumerate(zip(tokens, marks, strict=False)):
            surface = mark + ("" if place else _clipped(segment.text))
            fallback = "yes" if token.byte_fallback else ""
            piece = Text(_clipped(token.piece), "red" if token.unknown else "")
            yield [
                str(token.index),
                str(token.id),
                piece,
                surface,
                f"{token.begin}:{token.end}",
                fallback,
            ]
