"""The commands `inspect`, `coverage` and `audit`."""

import logging
import re
from pathlib import Path
from typing import Annotated

from tokwright.cli.corpus import CorpusOptions
from tokwright.cli.groups import LoadOptions, with_groups
from tokwright.cli.options import (
    AddSpecialTokens,
    Force,
    Html,
    Json,
    ParseSpecial,
    Ray,
    Threads,
    Tok,
    Toks,
    emit,
)
from tokwright.cli.parameters import Argument, Exit, Option
from tokwright.errors import TokwrightError, VocabularyError
from tokwright.outputs import check_free
from tokwright.reports.terminal.progress import progress_bar


@with_groups
def inspect_command(
    tok: Tok,
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="The text to look at.")] = None,
    *,
    file: Annotated[
        str | None, Option(metavar="FILE", help="Take the text from a file, or from '-'.")
    ] = None,
    doc: Annotated[
        str | None, Option(metavar="ID", help="Take the text from this document of --corpus.")
    ] = None,
    span: Annotated[
        str | None, Option(metavar="A:B", help="Only characters A up to B of the text.")
    ] = None,
    stream: Annotated[
        Path | None, Option(metavar="DIR", help="Look --doc up in this frozen folder.")
    ] = None,
    alongside: Annotated[
        list[str] | None,
        Option("--with", metavar="TOK", help="A tokenizer to show too, or an engine to compare."),
    ] = None,
    stages: Annotated[
        bool, Option("--stages", help="Show the text after the normalizer and after splitting.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the inspection to this new folder.")
    ] = None,
    reading: CorpusOptions,
    loading: LoadOptions,
    add_special_tokens: AddSpecialTokens = False,
    parse_special: ParseSpecial = False,
    json: Json = False,
    html: Html = None,
    force: Force = False,
) -> None:
    """Show what a tokenizer does to a text."""
    from tokwright.inspection.inspect import inspect

    _check_free(html, force)
    result = inspect(
        loading.load(tok),
        text,
        file=file,
        corpus=reading.open(),
        doc=doc,
        span=None if span is None else _parse_span(span),
        stream=stream,
        alongside=[loading.load(name) for name in alongside or ()],
        stages=stages,
        add_special_tokens=add_special_tokens,
        parse_special=parse_special,
        out=out,
        force=force,
        **({} if file is None else {"encoding": reading.encoding}),
    )
    emit(result, "inspection.show_inspection", json=json, html=html, force=force)
    if json and result.spelled_special_tokens:
        logging.getLogger(__name__).warning("%s", result.special_token_note)
    if result.full_record_matches_saved_pretraining_stream is False:
        raise Exit(1)


def _check_free(html: Path | None, force: bool) -> None:
    if html is not None:
        check_free(html, force)


def _parse_span(span: str) -> tuple[int | None, int | None]:
    if not (match := re.fullmatch(r"(\d{0,18}):(\d{0,18})", span.strip())):
        raise TokwrightError(f"--span is {span!r}. Write two character positions, such as 10:80.")
    return int(match[1]) if match[1] else None, int(match[2]) if match[2] else None


@with_groups
def coverage_command(
    toks: Toks,
    *,
    block: Annotated[
        str | None, Option(metavar="NAME", help="A Unicode block, such as Hiragana.")
    ] = None,
    script: Annotated[
        str | None, Option(metavar="NAME", help="A script, such as Cyrillic or Cyrl.")
    ] = None,
    span: Annotated[
        str | None, Option("--range", metavar="A-B", help="Code points, such as U+3040-U+309F.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="UNIT", help="Summarise by script or by block.")
    ] = None,
    listing: Annotated[bool, Option("--list", help="Print the ids of every code point.")] = False,
    top: Annotated[int, Option(min=0, help="How many of a corpus's costliest to name.")] = 20,
    reading: CorpusOptions,
    loading: LoadOptions,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
    html: Html = None,
    force: Force = False,
) -> None:
    """Grade how tokenizers spell Unicode, or the characters of a corpus."""
    from tokwright.inspection.coverage import coverage

    _check_free(html, force)
    with progress_bar("Reading") as progress:
        result = coverage(
            [loading.load(name) for name in toks],
            block=block,
            script=script,
            range=span,
            corpus=reading.open(),
            by=by,
            listing=listing,
            top=top,
            threads=threads,
            ray=ray,
            progress=progress,
        )
    view = "coverage.show_listing" if listing else "coverage.show_coverage"
    emit(result, view, json=json, html=html, force=force)


@with_groups
def audit_command(
    tok: Tok,
    *,
    strict: Annotated[
        bool, Option("--strict", help="Exit with status 1 on a warning too.")
    ] = False,
    tokens: Annotated[bool, Option("--tokens", help="List the vocabulary instead.")] = False,
    search: Annotated[
        str | None, Option(metavar="TEXT", help="List the entries that hold this text.")
    ] = None,
    script: Annotated[
        str | None, Option(metavar="NAME", help="List the entries in this script.")
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="List one kind: word, number, punctuation, space, mixed, byte, added, special.",
        ),
    ] = None,
    min_length: Annotated[
        int | None, Option(metavar="N", help="List entries of N characters or more.")
    ] = None,
    max_length: Annotated[
        int | None, Option(metavar="N", help="List entries of N characters or fewer.")
    ] = None,
    reading: CorpusOptions,
    loading: LoadOptions,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
    html: Html = None,
    force: Force = False,
) -> None:
    """Look for faults and traps in a tokenizer, or search its vocabulary."""
    from tokwright.inspection.audit import audit, unloadable

    _check_free(html, force)
    try:
        loaded = loading.load(tok)
    except VocabularyError as error:
        result = unloadable(tok, error)
    else:
        with progress_bar("Reading") as progress:
            result = audit(
                loaded,
                corpus=reading.open(),
                strict=strict,
                tokens=tokens,
                search=search,
                script=script,
                kind=kind,
                min_length=min_length,
                max_length=max_length,
                threads=threads,
                ray=ray,
                progress=progress,
            )
    emit(result, "audit.show_audit", json=json, html=html, force=force)
    if not result.passed:
        raise Exit(1)
