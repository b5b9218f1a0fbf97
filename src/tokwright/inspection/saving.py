"""An inspection as a folder: the JSON, a table of tokens, and a page to read."""

import json
import re
from collections.abc import Iterator

from tokwright.inspection.results import Inspection
from tokwright.outputs import StrPath, new_folder

_COLUMNS = ("index", "id", "piece_json", "surface_json", "begin", "end", "byte_fallback")
_UNSEEN = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def save_inspection(result: Inspection, path: StrPath, force: bool = False) -> None:
    files = {
        "inspection.json": [result.to_json()],
        "tokens.tsv": _table(result),
        "INSPECTION.md": _page(result),
    }
    with new_folder(path, force) as folder:
        for name, lines in files.items():
            (folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode())


def _json(value: object) -> str:
    """JSON on one line, whichever characters a reader takes for line ends."""
    return _UNSEEN.sub(lambda one: f"\\u{ord(one[0]):04x}", json.dumps(value, ensure_ascii=False))


def _table(result: Inspection) -> Iterator[str]:
    yield "\t".join(_COLUMNS)
    for token in result.tokens:
        # After a space, CSV readers leave the quotes alone and spreadsheets see no formula.
        strings = f" {_json(token.piece)}\t {_json(token.surface)}"
        span = f"{token.begin}\t{token.end}"
        yield f"{token.index}\t{token.id}\t{strings}\t{span}\t{_json(token.byte_fallback)}"


def _block(title: str, content: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"## {title}\n\n{fence}text\n{content}\n{fence}\n"


def _cell(value: object) -> str:
    """JSON as inline code. The two characters that could end it are written as escapes."""
    return "`" + _json(value).replace("`", "\\u0060").replace("|", "\\u007c") + "`"


def _page(result: Inspection) -> Iterator[str]:
    yield "# Inspection\n"
    yield f"Tokenizer {_cell(result.tokenizer)}, SHA-256 `{result.tokenizer_sha256}`.\n"
    if result.source_id is not None:
        part = "" if result.span is None else ", characters {}:{}".format(*result.span)
        yield f"Document {_cell(result.source_id)}{part}.\n"
    yield _block("Text", result.text)
    yield _block("Pieces", _json([token.piece for token in result.tokens]))
    yield _block("Ids", _json(result.input_ids))
    yield "## Spans\n\n| index | id | piece | surface | begin | end | byte fallback |"
    yield "|--:|--:|---|---|--:|--:|---|"
    for one in result.tokens:
        cells = (one.index, one.id, _cell(one.piece), _cell(one.surface), one.begin, one.end)
        yield f"| {' | '.join(map(str, cells))} | {'yes' if one.byte_fallback else 'no'} |"
    yield "\n## Checks\n\n| check | result |\n|---|---|"
    for name, value in result.summary.items():
        yield f"| {name} | {_cell(value)} |"
    yield ""
    if result.notes:
        yield _block("Notes", "\n".join(result.notes))
    yield _block("Decoded text", result.decoded)
