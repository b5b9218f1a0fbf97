"""The commands `train`, `extend` and `prune`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from tokwright.cli.corpus import CorpusOptions
from tokwright.cli.groups import LoadOptions, with_groups
from tokwright.cli.options import Force, Html, Json, Ray, Threads, Tok, emit
from tokwright.cli.parameters import Argument, Option
from tokwright.errors import TokwrightError

Out = Annotated[
    Path,
    Option("--out", "--output_dir", "--output-dir", metavar="DIR", help="The folder to write."),
]
MinFrequency = Annotated[
    int | None,
    Option(
        "--min-frequency",
        "--min_frequency",
        metavar="N",
        help="Merge only pairs that occur at least N times. Default: 2.",
    ),
]
MaxTokenLength = Annotated[
    int | None,
    Option(metavar="N", help="Keep tokens below N bytes, or characters if not byte-level."),
]
SpecialTokens = Annotated[
    list[str] | None,
    Option("--special-token", metavar="TOKEN", help="Add a special token. Can be repeated."),
]


def _role(what: str) -> Any:
    return Option(metavar="TOKEN", help=f"The {what} token, or 'none'.")


@dataclass(frozen=True)
class RunOptions:
    """Which documents count and how much, and where the work is done."""

    HEADING = "Sampling options"

    weight: Annotated[
        list[str] | None,
        Option(metavar="NAME=W", help="Count a file or group W times. Can be repeated."),
    ] = None
    weight_by: Annotated[
        str, Option(metavar="FIELD", help="What --weight names: 'file', or a field's values.")
    ] = "file"
    holdout: Annotated[
        float | None, Option(metavar="FRACTION", help="Keep this share out, and measure on it.")
    ] = None
    split_by: Annotated[
        str | None, Option(metavar="FIELD", help="Hold out whole groups of this field's values.")
    ] = None
    sample_size: Annotated[
        int, Option("--sample-size", "--sample_size", help="Documents to measure on.")
    ] = 5000
    seed: Annotated[int, Option(help="Chooses the sample and the held-out documents.")] = 42
    memory: Annotated[
        str, Option(metavar="SIZE", help="Past this budget, drop rare words or take a sample.")
    ] = "4GB"
    threads: Threads = None
    ray: Ray = None
    force: Force = False

    def keywords(self) -> dict[str, Any]:
        options = asdict(self)
        options["weights"] = dict(map(_weight, options.pop("weight") or ()))
        return options


def _weight(entry: str) -> tuple[str, float]:
    name, _, number = entry.rpartition("=")
    try:
        return name, float(number if name else "")
    except ValueError:
        raise TokwrightError(f"--weight is {entry!r}. Write it as NAME=2.5.") from None


@dataclass(frozen=True)
class DesignOptions:
    vocab_size: Annotated[
        str | None,
        Option(
            "--vocab-size",
            "--vocab_size",
            metavar="N[,N...]",
            help="Entries in all. Default: 32000, or 30000 for WordPiece.",
        ),
    ] = None
    min_frequency: MinFrequency = None
    max_token_length: MaxTokenLength = None
    lowercase: Annotated[bool, Option("--lowercase", help="Lowercase the text.")] = False
    family: Annotated[str | None, Option(metavar="NAME", help="Split as this family does.")] = None
    pattern: Annotated[str | None, Option(metavar="REGEX", help="Split by this pattern.")] = None
    like: Annotated[
        str | None, Option(metavar="TOK", help="Copy the pipeline and special tokens of TOK.")
    ] = None
    sentencepiece: Annotated[
        bool, Option("--sentencepiece", help="Train BPE with the sentencepiece library.")
    ] = False
    character_coverage: Annotated[
        float | None,
        Option(help="SentencePiece spells the rarest characters as bytes. Default: 0.9995."),
    ] = None
    reserved: Annotated[int, Option(metavar="N", help="Add N spare special tokens.")] = 0
    bos: Annotated[str | None, _role("opening")] = None
    eos: Annotated[str | None, _role("closing")] = None
    pad: Annotated[str | None, _role("padding")] = None
    unk: Annotated[str | None, _role("unknown")] = None


@with_groups
def train_command(
    algorithm: Annotated[
        str, Argument(metavar="bpe|wordpiece|unigram", help="The kind of tokenizer.")
    ],
    corpus_options: CorpusOptions,
    out: Out,
    design: DesignOptions,
    run: RunOptions,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="PATH", help="Another name for --corpus.")
    ] = None,
    special_tokens: SpecialTokens = None,
    chat_template: Annotated[
        Path | None, Option(metavar="FILE", help="A Jinja chat template to ship with it.")
    ] = None,
    json: Json = False,
    html: Html = None,
) -> None:
    """Train a tokenizer on a corpus, and write a folder that AutoTokenizer loads."""
    from tokwright.training.train import train

    sources = [*(corpus_options.corpus or ()), *(inputs or ())]
    job = partial(
        train,
        algorithm,
        replace(corpus_options, corpus=sources).require(),
        out,
        special_tokens=special_tokens or (),
        chat_template=chat_template,
        **asdict(design),
    )
    _run(job, run, "training", json, html)


@with_groups
def extend_command(
    tokenizer: Tok,
    corpus_options: CorpusOptions,
    out: Out,
    run: RunOptions,
    loading: LoadOptions,
    add: Annotated[int, Option(metavar="N", help="How many tokens to learn.")] = 0,
    special_tokens: SpecialTokens = None,
    min_frequency: MinFrequency = None,
    max_token_length: MaxTokenLength = None,
    json: Json = False,
    html: Html = None,
) -> None:
    """Add tokens to a BPE tokenizer by training on new text. Old ids stay."""
    from tokwright.training.extend import extend

    job = partial(
        extend,
        loading.load(tokenizer),
        corpus_options.open(),
        out,
        add=add,
        special_tokens=special_tokens or (),
        min_frequency=min_frequency,
        max_token_length=max_token_length,
    )
    _run(job, run, "adaptation", json, html)


@with_groups
def prune_command(
    tokenizer: Tok,
    corpus_options: CorpusOptions,
    out: Out,
    vocab_size: Annotated[
        int, Option("--vocab-size", "--vocab_size", metavar="N", help="Entries to keep.")
    ],
    run: RunOptions,
    loading: LoadOptions,
    json: Json = False,
    html: Html = None,
) -> None:
    """Remove the entries that a corpus uses least."""
    from tokwright.training.prune import prune

    job = partial(
        prune, loading.load(tokenizer), corpus_options.require(), out, vocab_size=vocab_size
    )
    _run(job, run, "adaptation", json, html)


def _run(
    job: Callable[..., Any], run: RunOptions, view: str, json: bool, html: Path | None
) -> None:
    from tokwright.outputs import check_free
    from tokwright.reports.terminal.progress import progress_bar

    if html:
        check_free(html, run.force)
    with progress_bar("Reading") as progress:
        result = job(progress=progress, **run.keywords())
    emit(result, f"training.show_{view}", json=json, html=html, force=run.force)
