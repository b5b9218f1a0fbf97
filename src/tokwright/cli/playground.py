"""The `serve` command."""

from typing import Annotated

from tokwright.cli.groups import LoadOptions, with_groups
from tokwright.cli.parameters import Argument, Option


@with_groups
def serve_command(
    loading: LoadOptions,
    tokenizers: Annotated[
        list[str] | None,
        Argument(metavar="[TOK...]", help="The tokenizers to show. Default: GPT-2, mBERT, XLM-R."),
    ] = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="The port. Default: 8377, or a free one."),
    ] = None,
    open_browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Compare tokenizers as you type, on a page that only this machine can reach."""
    from tokwright.web.server import serve

    serve(map(loading.load, tokenizers or ()), port=port, open_browser=open_browser)
