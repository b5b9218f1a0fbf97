"""The commands `freeze` and `verify`."""

from typing import Annotated

from tokwright.cli.corpus import CorpusOptions
from tokwright.cli.groups import LoadOptions, with_groups
from tokwright.cli.options import Force, Json, ParseSpecial, Ray, Threads, Tok, emit
from tokwright.cli.parameters import Argument, Exit, Option
from tokwright.reports.terminal.progress import progress_bar


def _text(metavar: str, help_: str) -> object:
    return Option(metavar=metavar, help=help_)


@with_groups
def freeze_command(
    tok: Tok,
    *,
    out: Annotated[str, _text("DIR", "The folder to write.")],
    format: Annotated[str, _text("NAME", "raw, megatron, datatrove or llmc.")] = "raw",
    dtype: Annotated[
        str | None, _text("TYPE", "uint16, or uint32 (int32 for megatron). Default: the format's.")
    ] = None,
    bos: Annotated[
        str | None, _text("TOKEN|none", "Goes before each document. Default: the tokenizer's.")
    ] = None,
    eos: Annotated[
        str | None, _text("TOKEN|none", "Goes after each document. Default: the tokenizer's.")
    ] = None,
    parse_special: ParseSpecial = False,
    source: Annotated[str | None, _text("NAME", "Give every document this source.")] = None,
    source_field: Annotated[
        str | None, _text("FIELD", "The field that names the source. Default: source.")
    ] = None,
    split: Annotated[
        str | None, _text("SHARES", "For documents with no split: train=0.99,validation=0.01.")
    ] = None,
    split_by: Annotated[
        str | None, _text("FIELD", "Keep documents with one value of this field in one split.")
    ] = None,
    seed: Annotated[int, _text("N", "The seed of --split.")] = 0,
    shard_size: Annotated[
        str | None, _text("TOKENS", "Start a new file rather than pass this many, such as 100M.")
    ] = None,
    shuffle: Annotated[int | None, _text("SEED", "Write the documents in a random order.")] = None,
    reading: CorpusOptions,
    loading: LoadOptions,
    threads: Threads = None,
    ray: Ray = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write a corpus as token files that can be verified. The same command resumes."""
    from tokwright.streams.freeze import freeze

    corpus = reading.require()
    with progress_bar("Freezing") as progress:
        result = freeze(
            loading.load(tok),
            corpus,
            out,
            format=format,
            dtype=dtype,
            bos=bos,
            eos=eos,
            parse_special=parse_special,
            source=source,
            source_field=source_field,
            split=split,
            split_by=split_by,
            seed=seed,
            shard_size=shard_size,
            shuffle=shuffle,
            force=force,
            threads=threads,
            ray=ray,
            progress=progress,
        )
    emit(result, "streams.show_frozen", json=json)


@with_groups
def verify_command(
    stream: Annotated[
        str, Argument(metavar="DIR", help="A frozen folder, or another program's token files.")
    ],
    *,
    tokenizer: Annotated[str | None, _text("TOK", "Check that this one made the stream.")] = None,
    dtype: Annotated[
        str | None, _text("TYPE", "Of bare .bin files: uint16, uint32, int32 or int64.")
    ] = None,
    bos: Annotated[str | None, _text("TOKEN|none", "What must begin each document.")] = None,
    eos: Annotated[str | None, _text("TOKEN|none", "What must end each document.")] = None,
    reading: CorpusOptions,
    loading: LoadOptions,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Check a token stream by itself, against its tokenizer, and against its corpus."""
    from tokwright.streams.verify import verify

    with progress_bar("Verifying") as progress:
        result = verify(
            stream,
            tokenizer=None if tokenizer is None else loading.load(tokenizer),
            corpus=reading.open(),
            dtype=dtype,
            bos=bos,
            eos=eos,
            threads=threads,
            ray=ray,
            progress=progress,
        )
    emit(result, "streams.show_verification", json=json)
    if not result.ok:
        raise Exit(1)
