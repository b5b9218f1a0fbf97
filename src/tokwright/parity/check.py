"""Running a file of golden cases on any engine."""

from dataclasses import dataclass, replace

from tokwright.engines.engine import PLAIN, Specials
from tokwright.errors import TokwrightError
from tokwright.loading import TokenizerLike, load
from tokwright.outputs import StrPath
from tokwright.parity import fixture_files
from tokwright.parity.causes import Judge, ids_of
from tokwright.parity.compare import Mismatch
from tokwright.parity.fixture_files import Golden
from tokwright.parity.guard import Guard
from tokwright.parity.results import CheckResult, Difference, Side
from tokwright.results import signature
from tokwright.tokenizer import Tokenizer, redo_on_mismatch

_MOST_AGREED = 500


@dataclass(frozen=True)
class _Run:
    specials: Specials
    guard: Guard
    wrong: list[tuple[Golden, Mismatch]]
    agreed: list[Mismatch]


def check(
    tokenizer: TokenizerLike,
    fixtures: StrPath,
    *,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    skip_specials: bool = False,
) -> CheckResult:
    """Encode each case of our, utok's or llama.cpp's fixtures, and report those that differ.

    The file's own options apply. Where it records none, the two given here do, and special tokens
    are tried as text and then parsed. `skip_specials` leaves out cases with options of their own.
    """
    file = fixture_files.read(fixtures)
    tok = load(tokenizer)
    cases = file.cases
    if skip_specials:
        cases = [one for one in cases if one.case.specials == (file.specials or PLAIN)]
    if file.specials is not None:
        if add_special_tokens > file.specials.add or parse_special > file.specials.parse:
            raise TokwrightError(
                f"The ids in {fixtures} were made without that option. Leave out "
                "--add-special-tokens and --parse-special: the file's own options apply."
            )
        run = _run(tok, cases, file.specials)
    else:
        run = _run(tok, cases, Specials(add_special_tokens, parse_special), impose=True)
        if run.wrong and not parse_special and not run.guard.gave_up:
            parsed = _run(tok, cases, Specials(add_special_tokens, True), impose=True)
            if len(parsed.wrong) < len(run.wrong) and not parsed.guard.gave_up:
                run = parsed
    return CheckResult(
        signature([tok.sha256], add=run.specials.add, parse=run.specials.parse),
        Side.of(tok),
        str(fixtures),
        file.generator,
        tok.sha256 == file.sha256 if tok.sha256 and file.sha256 else None,
        run.specials.add,
        run.specials.parse,
        file.specials is not None,
        len(cases),
        _differences(tok, run),
        not run.guard.gave_up,
    )


def _run(tok: Tokenizer, cases: list[Golden], specials: Specials, impose: bool = False) -> _Run:
    if impose:
        cases = [
            replace(one, case=replace(one.case, specials=specials))
            if one.case.specials == PLAIN
            else one
            for one in cases
        ]
    run = _Run(specials, Guard(tok.engine), [], [])
    inputs = [(one.case.text, one.case.specials) for one in cases]
    rows = redo_on_mismatch(lambda: ids_of(run.guard, inputs))
    for golden, given, ids in zip(cases, inputs, rows, strict=True):
        row = Mismatch(golden.case.text, golden.ids, ids, golden.case.specials)
        if given in run.guard.failures:
            run.wrong.append((golden, row))
        elif ids == golden.ids and golden.count == len(ids):
            run.agreed.append(row)
        elif ids or not run.guard.gave_up:
            run.wrong.append((golden, row))
    return run


def _differences(tok: Tokenizer, run: _Run) -> list[Difference]:
    judge = Judge(None, tok.spec if tok.source else None, exact=False)
    guesses = judge.causes([row for _, row in run.wrong], run.agreed[:_MOST_AGREED])
    found = []
    for (golden, row), guess in zip(run.wrong, guesses, strict=True):
        if failure := run.guard.failures.get((row.text, row.specials)):
            guess = f"{tok.engine.name} {failure}"
        elif row.expected == row.actual:
            guess = "the case's count is not the number of its ids"
        elif golden.case.proves and not tok.source:
            guess = golden.case.proves
        found.append(judge.difference(row, guess, golden.case.source))
    return sorted(found, key=lambda one: (one.cause, len(one.text)))
