"""The results of `fixtures`, `check` and `diff` in a terminal."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

from tokwright.parity.results import (
    CheckResult,
    Difference,
    DiffResult,
    FixturesResult,
    VocabularyChanges,
    shared_start,
)
from tokwright.reports.escaping import printable
from tokwright.reports.terminal.console import show, table

_EXAMPLES = 3
_CHARACTERS = 70
_TOKENS = 12
_INCOMPLETE = "The outside program hung or kept failing, so some inputs were not tried."


def _literal(text: str) -> str:
    """The text as a Python literal, with marks as escapes so that NFC and NFD look different."""
    shown = repr(text[:_CHARACTERS]) + ("..." if len(text) > _CHARACTERS else "")
    return "".join(ascii(one)[1:-1] if unicodedata.combining(one) else one for one in shown)


def _tokens(ids: Sequence[int], pieces: Sequence[str | None], start: int) -> str:
    pairs = zip(ids[start : start + _TOKENS], pieces[start:], strict=False)
    shown = [str(id_) if piece is None else f"{id_} {_literal(piece)}" for id_, piece in pairs]
    shown = ["..."] * (start > 0) + shown + ["..."] * (len(ids) > start + _TOKENS)
    return "  ".join(shown) or "(no ids)"


def _show_difference(one: Difference, labels: tuple[str, str]) -> None:
    notes = [one.source + (f", document {printable(one.document)}" if one.document else "")]
    notes += ["specials parsed"] * one.parse_special + ["specials added"] * one.add_special_tokens
    shared = shared_start(one.expected, one.actual)
    start = shared - 2 if shared > _TOKENS // 2 else 0
    show(
        f"  {_literal(one.text)}  ({'; '.join(notes)})",
        f"    {labels[0]:<9}{_tokens(one.expected, one.expected_pieces, start)}",
        f"    {labels[1]:<9}{_tokens(one.actual, one.actual_pieces, start)}",
    )


def _show_differences(differences: Sequence[Difference], labels: tuple[str, str]) -> None:
    for cause, members in groupby(differences, lambda one: one.cause):
        group = list(members)
        show("", f"Likely cause: {printable(cause)}", style="bold")
        for one in group[:_EXAMPLES]:
            _show_difference(one, labels)
        if len(group) > _EXAMPLES:
            show(f"  and {len(group) - _EXAMPLES:,} more in --json")


def show_fixtures(result: FixturesResult) -> None:
    sources = ", ".join(f"{source} {count:,}" for source, count in result.sources.items())
    show(f"Wrote {result.cases:,} cases to {' and '.join(result.files)} ({sources}).")
    proven = [one for one in result.features if one.found]
    rows = [(one.feature, _literal(one.example or ""), one.found, one.written) for one in proven]
    if rows:
        show("", table(("Feature", "Probe", "Found", "Cases"), rows, left=2))
    if result.unproven:
        show("", "No probe exists among the inputs tried, so the fixtures do not pin down:")
        show(*(f"  {printable(feature)}" for feature in result.unproven))


def show_check(result: CheckResult) -> None:
    if not result.options_recorded:
        how = "parsed" if result.parse_special else "as text"
        show(f"The file records no options. It fits best with special tokens {how}.")
    _show_differences(result.differences, ("expected", "actual"))
    if result.ok:
        show(f"All {result.cases:,} cases pass on the {result.tokenizer.engine} engine.")
        return
    show("", f"{len(result.differences):,} of {result.cases:,} cases differ.", style="bold")
    if result.same_file is False:
        show("The fixtures were made from another tokenizer file.")
    if not result.complete:
        show(_INCOMPLETE)


def _show_vocabulary(changes: VocabularyChanges) -> None:
    kinds = {"added": changes.added, "removed": changes.removed, "moved": changes.moved}
    for kind, tokens in kinds.items():
        examples = [
            f"{_literal(one.piece)} "
            + " -> ".join(str(id_) for id_ in (one.first, one.second) if id_ is not None)
            for one in tokens[:_EXAMPLES]
        ]
        if tokens:
            more = ", ..." * (len(tokens) > _EXAMPLES)
            show(f"Tokens {kind}: {len(tokens):,} ({', '.join(examples)}{more})")


def show_diff(result: DiffResult) -> None:
    show(f"A: {result.first.name} ({result.first.engine})")
    show(f"B: {result.second.name} ({result.second.engine})")
    if result.pipeline:
        rows = [(one.setting, one.first, one.second) for one in result.pipeline]
        show("", table(("Setting" + " (no effect found)" * result.ok, "A", "B"), rows, left=3))
    if result.vocabulary:
        _show_vocabulary(result.vocabulary)
    tallies = [(one.source, one.cases, one.differing, f"{one.share:.2%}") for one in result.sources]
    if tallies:
        show("", table(("Inputs", "Tried", "Differ", "Share"), tallies))
    _show_differences(result.differences, ("A", "B"))
    if result.ok:
        show("", f"No differences: the ids agree on all {result.cases:,} inputs.")
    elif result.differing:
        show("", f"The ids differ on {result.differing:,} of {result.cases:,} inputs.")
    if not result.complete:
        show("", _INCOMPLETE)
