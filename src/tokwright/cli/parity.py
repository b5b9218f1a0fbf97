"""`fixtures`, `check` and `diff`."""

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
    emit,
)
from tokwright.cli.parameters import Argument, Exit, Option

SkipSpecials = Annotated[
    bool, Option("--skip-specials", help="Leave out the extra cases that parse or add specials.")
]


@with_groups
def fixtures_command(
    tokenizer: Tok,
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    corpus: CorpusOptions,
    loading: LoadOptions,
    probes: Annotated[str, Option(metavar="N|all", help="Probes for each feature.")] = "4",
    corpus_cases: Annotated[
        str, Option(metavar="N|all", help="Documents to take from the corpus.")
    ] = "200",
    format: Annotated[
        str | None, Option(metavar="NAME", help="json, or llama.cpp for an .inp and .out pair.")
    ] = None,
    add_special_tokens: AddSpecialTokens = False,
    parse_special: ParseSpecial = False,
    json: Json = False,
    force: Force = False,
) -> None:
    """Write golden cases: hard text and probes, with the reference's ids."""
    from tokwright.parity.fixtures import fixtures

    result = fixtures(
        loading.load(tokenizer),
        out,
        corpus.open(),
        probes=probes,
        corpus_cases=corpus_cases,
        format=format,
        add_special_tokens=add_special_tokens,
        parse_special=parse_special,
        force=force,
    )
    emit(result, "parity.show_fixtures", json=json)


@with_groups
def check_command(
    tokenizer: Tok,
    fixtures: Annotated[
        Path, Argument(metavar="FIXTURES", help="Our or utok's JSON, or llama.cpp's .inp file.")
    ],
    loading: LoadOptions,
    add_special_tokens: AddSpecialTokens = False,
    parse_special: ParseSpecial = False,
    skip_specials: SkipSpecials = False,
    json: Json = False,
    html: Html = None,
    force: Force = False,
) -> None:
    """Run golden cases on any engine. The exit status is 1 if one differs."""
    from tokwright.outputs import check_free
    from tokwright.parity.check import check

    if html:
        check_free(html, force)
    result = check(
        loading.load(tokenizer),
        fixtures,
        add_special_tokens=add_special_tokens,
        parse_special=parse_special,
        skip_specials=skip_specials,
    )
    emit(result, "parity.show_check", json=json, html=html, force=force)
    raise Exit(0 if result.ok else 1)


@with_groups
def diff_command(
    first: Tok,
    second: Tok,
    corpus: CorpusOptions,
    loading: LoadOptions,
    generated: Annotated[int, Option(min=0, metavar="N", help="Generated texts to try.")] = 2000,
    seed: Annotated[int, Option(metavar="N", help="The seed of the generated texts.")] = 0,
    add_special_tokens: AddSpecialTokens = False,
    parse_special: ParseSpecial = False,
    skip_specials: SkipSpecials = False,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
    html: Html = None,
    force: Force = False,
) -> None:
    """Find inputs on which two tokenizers differ, and why. The exit status is 1 if there is one."""
    from tokwright.outputs import check_free
    from tokwright.parity.diff import diff
    from tokwright.reports.terminal.progress import progress_bar

    if html:
        check_free(html, force)
    documents = corpus.open()
    sides = loading.load(first), loading.load(second)
    with progress_bar("Comparing") as progress:
        result = diff(
            *sides,
            documents,
            generated=generated,
            seed=seed,
            add_special_tokens=add_special_tokens,
            parse_special=parse_special,
            skip_specials=skip_specials,
            threads=threads,
            ray=ray,
            progress=progress,
        )
    emit(result, "parity.show_diff", json=json, html=html, force=force)
    raise Exit(0 if result.ok else 1)
