"""The options of every command that reads a corpus."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from tokwright.cli.parameters import Option
from tokwright.corpus.options import INPUT_FORMATS
from tokwright.errors import TokwrightError

if TYPE_CHECKING:
    from tokwright.corpus.reader import Corpus


@dataclass(frozen=True)
class CorpusOptions:
    HEADING = "Corpus options"

    corpus: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="A file, folder, glob, URL or '-'. Can be repeated."),
    ] = None
    field: Annotated[str, Option(metavar="NAME", help="The field that holds the text.")] = "text"
    documents: Annotated[
        str | None,
        Option(metavar="UNIT", help="What a document is in plain text: line, paragraph or file."),
    ] = None
    table: Annotated[str | None, Option(metavar="NAME", help="The SQLite table to read.")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text's encoding. Default: UTF-8.")
    ] = None
    input_format: Annotated[
        str | None,
        Option(metavar="NAME", help=f"Overrides the file's name: {', '.join(INPUT_FORMATS)}."),
    ] = None
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Go on past bad records, and report their number.")
    ] = False

    def open(self) -> Corpus | None:
        """The corpus, or None if --corpus was not given."""
        return self.require() if self.corpus else None

    def require(self) -> Corpus:
        from tokwright.corpus.reader import Corpus

        options = asdict(self)
        if not (sources := options.pop("corpus")):
            raise TokwrightError("This command needs a corpus. Pass --corpus PATH.")
        return Corpus(sources, **options)
