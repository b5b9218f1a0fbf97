"""The commands `count`, `encode` and `decode`."""

import sys
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from tokwright.cli.corpus import CorpusOptions
from tokwright.cli.groups import LoadOptions, with_groups
from tokwright.cli.options import (
    AddSpecialTokens,
    Json,
    ParseSpecial,
    Ray,
    Threads,
    Tok,
    write_exactly,
)
from tokwright.cli.parameters import Argument
from tokwright.reports.escaping import printable
from tokwright.reports.terminal.progress import progress_bar

if TYPE_CHECKING:
    from tokwright.encoding import Encoding

Text = Annotated[str | None, Argument(metavar="[TEXT]", help="The text, unless --corpus is given.")]


@dataclass(frozen=True)
class _EncodingOptions:
    add_special_tokens: AddSpecialTokens = False
    parse_special: ParseSpecial = False
    threads: Threads = None
    ray: Ray = None


@with_groups
def count_command(
    tok: Tok,
    text: Text = None,
    *,
    options: _EncodingOptions,
    reading: CorpusOptions,
    loading: LoadOptions,
    json: Json = False,
) -> None:
    """Print the number of tokens in a text or a corpus."""
    from tokwright.encoding import count

    corpus = reading.open()
    with progress_bar("Counting") as progress:
        result = count(loading.load(tok), text, corpus=corpus, progress=progress, **asdict(options))
    write_exactly(f"{result.to_json() if json else result.tokens}\n")


class _JsonRows:
    """Prints lines of ids as the `ids` of one JSON document, without holding them all."""

    def __init__(self) -> None:
        self._lead = b'{\n  "ids": [\n    ['

    def write(self, lines: bytes) -> None:
        between = b"],\n    ["
        sys.stdout.buffer.write(self._lead + lines[:-1].replace(b" ", b",").replace(b"\n", between))
        self._lead = between

    def finish(self, result: Encoding) -> None:
        write_exactly("]\n  ]," + result.totals().to_json()[1:] + "\n")


@with_groups
def encode_command(
    tok: Tok,
    text: Text = None,
    *,
    options: _EncodingOptions,
    reading: CorpusOptions,
    loading: LoadOptions,
    json: Json = False,
) -> None:
    """Print the ids of a text or a corpus: one line a document, ids between spaces."""
    from tokwright.encoding import encode

    corpus, rows = reading.open(), _JsonRows()
    with progress_bar("Encoding") as progress:
        result = encode(
            loading.load(tok),
            text,
            corpus=corpus,
            write=rows.write if json else sys.stdout.buffer.write,
            progress=None if sys.stdout.isatty() else progress,
            **asdict(options),
        )
    if json:
        rows.finish(result)


@with_groups
def decode_command(
    tok: Tok,
    ids: Annotated[
        list[str],
        Argument(metavar="ID...", help="Ids, or '-' for the lines of ids on standard input."),
    ],
    *,
    loading: LoadOptions,
    json: Json = False,
) -> None:
    """Print the text of some ids, and a newline."""
    from tokwright.encoding import decode, decode_lines
    from tokwright.id_text import parse_ids

    tokenizer = loading.load(tok)
    stdin: Any = sys.stdin.buffer if ids == ["-"] else None
    if stdin and not json:
        for texts in decode_lines(tokenizer, stdin):
            _print_text("\n".join(texts))
        return
    given = stdin.read().decode("utf-8-sig", "replace") if stdin else " ".join(ids)
    result = decode(tokenizer, parse_ids(given))
    if json:
        write_exactly(result.to_json() + "\n")
    else:
        _print_text(result.text)


def _print_text(text: str) -> None:
    write_exactly((printable(text, keep="\n\t") if sys.stdout.isatty() else text) + "\n")
