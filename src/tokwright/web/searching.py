"""The tab that searches the vocabularies."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tokwright.inspection.entries import search_entries
from tokwright.inspection.results import Entry
from tokwright.tokenizer import Tokenizer
from tokwright.web.tabs import Choice, Drawn
from tokwright.web.views import fill

PAGE_ENTRIES = 100


@dataclass(frozen=True)
class Search(Choice):
    query: str = ""
    kind: str = ""
    script: str = ""
    order: Literal["best", "id", "longest"] = "best"
    page: Annotated[int, Meta(ge=1)] = 1


def found(tokenizers: list[Tokenizer], search: Search) -> Drawn:
    start = (search.page - 1) * PAGE_ENTRIES
    matches = [(tokenizer.name, _matches(tokenizer, search)) for tokenizer in tokenizers]
    return Drawn(fill("found", matches=matches, start=start, stop=start + PAGE_ENTRIES))


def _matches(tokenizer: Tokenizer, search: Search) -> list[Entry]:
    """A number finds the entry with that id first, and then those that spell it."""
    query, kind, script = search.query, search.kind or None, search.script or None
    entries = search_entries(tokenizer, search=query, kind=kind, script=script)
    if search.order == "longest":
        entries.sort(key=lambda entry: -entry.length)
    elif search.order == "best" and query:
        entries.sort(key=lambda entry: len(entry.text.strip()))
    if not query.isdecimal():
        return entries
    eligible = search_entries(tokenizer, kind=kind, script=script)
    by_id = [entry for entry in eligible if str(entry.id) == query]
    return by_id + [entry for entry in entries if entry not in by_id]
