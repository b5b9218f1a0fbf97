"""`convert` and `families`."""

import logging
from pathlib import Path
from typing import Annotated

from tokwright.cli.groups import LoadOptions, with_groups
from tokwright.cli.options import Force, Json, Tok, emit
from tokwright.cli.parameters import Argument, Exit, Option

log = logging.getLogger(__name__)


@with_groups
def convert_command(
    tokenizer: Tok,
    out: Annotated[
        Path, Argument(metavar="OUT", help="A folder for hf and vocab, and otherwise a file.")
    ],
    to: Annotated[str, Option(metavar="FORMAT", help="hf, tiktoken, gguf, vocab, pack or utok.")],
    loading: LoadOptions,
    allow_differences: Annotated[
        bool, Option("--allow-differences", help="Write the result even if its ids differ.")
    ] = False,
    json: Json = False,
    force: Force = False,
) -> None:
    """Write a tokenizer in another format, and check that its ids stay the same."""
    from tokwright.conversion.convert import convert
    from tokwright.conversion.results import ConversionRefusedError

    try:
        result = convert(
            loading.load(tokenizer), out, to, allow_differences=allow_differences, force=force
        )
    except ConversionRefusedError as refusal:
        log.error("error: %s", refusal)
        if json:
            emit(refusal.result, "conversion.show_conversion", json=True)
        raise Exit(1) from refusal
    emit(result, "conversion.show_conversion", json=json)


def families_command(json: Json = False) -> None:
    """List the family aliases. With --json, their patterns, addresses and added tokens too."""
    from tokwright.formats.families import families

    emit(families(), "conversion.show_families", json=json)
