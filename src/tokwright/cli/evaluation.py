"""The command `eval`."""

from dataclasses import asdict, dataclass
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
    Toks,
    emit,
    write_exactly,
)
from tokwright.cli.parameters import Option
from tokwright.errors import TokwrightError
from tokwright.outputs import check_free
from tokwright.reports.terminal.progress import progress_bar

_TOPICS = "all, or some of: lengths, words, characters, roundtrip, digits."


@dataclass(frozen=True)
class MeasureOptions:
    by: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="Group by 'file' (default), 'none' or a field. Can repeat."),
    ] = None
    parallel: Annotated[
        str | None, Option(metavar="FIELD", help="The field that aligns translations.")
    ] = None
    baseline: Annotated[
        str | None, Option(metavar="GROUP", help="The group that premiums refer to.")
    ] = None
    metrics: Annotated[
        list[str] | None, Option(metavar="NAME,...", help=f"Further metrics: {_TOPICS}")
    ] = None
    context: Annotated[
        int | None, Option(metavar="N", help="Give the share of documents over N tokens.")
    ] = None
    seed: Annotated[int, Option(metavar="N", help="Fixes the bootstrap intervals.")] = 0
    add_special_tokens: AddSpecialTokens = False
    parse_special: ParseSpecial = False
    threads: Threads = None
    ray: Ray = None


@with_groups
def eval_command(
    toks: Toks,
    *,
    reading: CorpusOptions,
    measuring: MeasureOptions,
    loading: LoadOptions,
    worst: Annotated[
        int | None, Option(metavar="N", help="List the N documents that each handles worst.")
    ] = None,
    json: Json = False,
    markdown: Annotated[bool, Option("--markdown", help="Print tables for a model card.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write every figure.")] = None,
    html: Html = None,
    force: Force = False,
) -> None:
    """Compare tokenizers on a corpus, or on a small model-written sample."""
    from tokwright.evaluation.evaluate import evaluate

    if json and markdown:
        raise TokwrightError("--json and --markdown both print to standard output. Give one.")
    if csv and html and csv.resolve() == html.resolve():
        raise TokwrightError(f"--csv and --html both name {csv}. Give each its own file.")
    for path in filter(None, (csv, html)):
        check_free(path, force)
    options = asdict(measuring)
    if worst is not None:
        options["worst"] = worst
    corpus, tokenizers = reading.open(), list(map(loading.load, toks))
    with progress_bar("Evaluating") as progress:
        result = evaluate(tokenizers, corpus, progress=progress, **options)
    if csv:
        result.save_csv(csv, force=force)
    if html:
        result.save_html(html, force=force)
    if markdown:
        write_exactly(result.to_markdown())
    else:
        emit(result, f"evaluation.show_{'with_worst' if worst else 'evaluation'}", json=json)
