"""Looking for faults and traps in a tokenizer."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from tokwright.errors import TokwrightError, VocabularyError
from tokwright.inspection.checks import alphabet, files, loader, oddities, reach, specials, texts
from tokwright.inspection.checks.roundtrip import roundtrip
from tokwright.inspection.checks.subject import Finding, Subject, as_check
from tokwright.inspection.entries import search_entries
from tokwright.inspection.results import Audit, Check
from tokwright.loading import TokenizerLike, load
from tokwright.results import signature
from tokwright.tokenizer import redo_on_mismatch

if TYPE_CHECKING:
    from tokwright.corpus.reader import CorpusLike, Progress

CHECKS: dict[str, Callable[[Subject], Iterable[Finding]]] = {
    "saved-state": files.saved_state,
    "byte-alphabet": alphabet.byte_alphabet,
    "roundtrip": roundtrip,
    "normalizer-collisions": texts.normalizer_collisions,
    "unknown-scripts": alphabet.unknown_scripts,
    "unreachable-tokens": reach.unreachable_tokens,
    "ignore-merges": reach.ignore_merges,
    "vocabulary": files.vocabulary,
    "special-tokens": specials.special_tokens,
    "double-bos": specials.double_bos,
    "added-tokens": specials.added_tokens,
    "digits": texts.digits,
    "whitespace": texts.whitespace,
    "odd-tokens": oddities.odd_tokens,
    "loader-mismatch": loader.loader_mismatch,
    "rare-tokens": reach.rare_tokens,
}


def audit(
    tokenizer: TokenizerLike,
    *,
    corpus: CorpusLike | None = None,
    strict: bool = False,
    tokens: bool = False,
    search: str | None = None,
    script: str | None = None,
    kind: str | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Audit:
    """Run every check. With `strict`, a warning also keeps the tokenizer from passing.

    With `tokens`, or any of the conditions after it, list the vocabulary's entries instead.
    """
    lists = tokens or any(one is not None for one in (search, script, kind, min_length, max_length))
    if lists and corpus is not None:
        raise TokwrightError("--tokens lists the vocabulary and reads no corpus. Leave one out.")
    try:
        loaded = load(tokenizer)
    except VocabularyError as error:
        if lists:
            raise
        return unloadable(str(tokenizer), error)
    path = loaded.source.path if loaded.source else None
    heading = (
        signature([loaded.sha256], strict=strict),
        loaded.name,
        str(path) if path else None,
        loaded.sha256,
    )
    if lists:
        lengths = {"min_length": min_length, "max_length": max_length}
        entries = search_entries(loaded, search=search, script=script, kind=kind, **lengths)
        return Audit(*heading, passed=True, checks=[], tokens=entries)
    usage = report = None
    if corpus is not None:
        from tokwright.corpus.reader import as_corpus
        from tokwright.inspection.usage import measure_usage

        corpus = as_corpus(corpus, **reading)
        usage = redo_on_mismatch(partial(measure_usage, loaded, corpus, threads, ray, progress))
        report = corpus.report
    subject = Subject(loaded, usage)
    checks = [run_check(id_, subject) for id_ in CHECKS]
    failing = ("fail", "warn") if strict else ("fail",)
    passed = not any(check.status in failing for check in checks)
    return Audit(*heading, passed=passed, checks=checks, reading=report)


def run_check(id_: str, subject: Subject) -> Check:
    findings: list[Finding] = []
    try:
        findings.extend(CHECKS[id_](subject))
    except TokwrightError as error:
        # That the tokenizer refuses some text is a finding of `roundtrip`.
        findings = [one for one in findings if one.status not in ("pass", "skipped")]
        findings.append(Finding("skipped", f"It could not be run. {error}"))
    return as_check(id_, findings)


def unloadable(name: str, error: VocabularyError) -> Audit:
    """The audit of a tokenizer whose vocabulary contradicts itself, so that it does not load."""
    remedy = "Repair the vocabulary, and audit it again."
    failed = Finding("fail", "The vocabulary contradicts itself.", [str(error)], remedy)
    skipped = Finding("skipped", "The tokenizer does not load.")
    checks = [as_check(id_, [failed if id_ == "vocabulary" else skipped]) for id_ in CHECKS]
    return Audit(signature([]), name, None, "", passed=False, checks=checks)
