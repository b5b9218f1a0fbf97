"""Fixture files: our JSON, utok's JSON, and llama.cpp's pair of .inp and .out."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tokwright.engines.engine import PLAIN, Specials
from tokwright.engines.external.failures import Id
from tokwright.errors import TokwrightError
from tokwright.outputs import StrPath
from tokwright.parity.cases import Case

VERSION = 1
MAX_FILE_BYTES = 1 << 30

_SEPARATOR = "\n__ggml_vocab_test__\n"
_ALTERED_SEPARATOR = re.compile(r"__ggml_vocab_test__[ \t\r]")
_PAIR = (".inp", ".out")


@dataclass(frozen=True)
class Golden:
    case: Case
    ids: list[int]
    count: int


@dataclass(frozen=True)
class FixtureFile:
    generator: str
    cases: list[Golden]
    specials: Specials | None
    """The options of the ordinary cases, if the file records them."""
    sha256: str | None = None


class _Options(msgspec.Struct):
    add_special_tokens: bool | None = None
    parse_special: bool | None = None

    def over(self, default: Specials) -> Specials:
        return Specials(
            default.add if self.add_special_tokens is None else self.add_special_tokens,
            default.parse if self.parse_special is None else self.parse_special,
        )


class _Case(_Options, kw_only=True):
    text: str
    ids: list[Id]
    count: int | None = None
    source: str = "fixtures"
    proves: str | None = None


class _File(msgspec.Struct):
    cases: list[_Case]
    special_cases: list[_Case] = []
    generator: Any = "unknown"
    options: _Options | None = None
    tokenizer_sha256: str | None = None


def _options(specials: Specials) -> dict[str, bool]:
    return {"add_special_tokens": specials.add, "parse_special": specials.parse}


def as_json(file: FixtureFile) -> str:
    """ASCII with a case to a line: no editor normalizes it, and a change reads well in review.

    Cases with other options than the file's go under `special_cases`, each with its own.
    """
    lines: dict[str, list[str]] = {"cases": [], "special_cases": []}
    for golden in file.cases:
        case = golden.case
        row = {"text": case.text, "ids": golden.ids, "count": golden.count, "source": case.source}
        row |= {"proves": case.proves} if case.proves else {}
        if case.specials == file.specials:
            lines["cases"].append(json.dumps(row))
        else:
            lines["special_cases"].append(json.dumps(row | _options(case.specials)))
    head = {
        "generator": file.generator,
        "version": VERSION,
        "tokenizer_sha256": file.sha256,
        "options": _options(file.specials or PLAIN),
    }
    parts = [f'"{key}": {json.dumps(value)}' for key, value in head.items()]
    parts += [f'"{key}": [\n' + ",\n".join(rows) + "\n]" for key, rows in lines.items()]
    return "{\n" + ",\n".join(parts) + "\n}\n"


def pair_paths(path: StrPath) -> list[Path]:
    """The .inp and .out file that go with either one, or with their common stem."""
    own = Path(path).suffix
    if own.lower() not in _PAIR:
        return [Path(f"{path}{suffix}") for suffix in _PAIR]
    return [Path(path).with_suffix(suffix.upper() if own.isupper() else suffix) for suffix in _PAIR]


def as_pair(cases: Sequence[Golden]) -> list[str]:
    for golden in cases:
        if (golden.case.text + _SEPARATOR).index(_SEPARATOR) < len(golden.case.text):
            raise TokwrightError(
                f"A document has the line {_SEPARATOR.strip()}, which ends a case in llama.cpp's "
                "format. Remove that document, or write JSON."
            )
    return [
        "".join(golden.case.text + _SEPARATOR for golden in cases),
        "".join("".join(f" {id_}" for id_ in golden.ids) + "\n" for golden in cases),
    ]


def read(path: StrPath) -> FixtureFile:
    pair = pair_paths(path)
    if Path(path).suffix.lower() in _PAIR or (Path(path).suffix != ".json" and pair[0].exists()):
        file = _read_pair(*pair)
    else:
        file = _read_json(Path(path))
    if not file.cases:
        raise TokwrightError(f"{path} has no cases. Write some with 'tokwright fixtures'.")
    return file


def _bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            size = path.stat().st_size  # A pipe has none.
            data = stream.read(size or MAX_FILE_BYTES) if size < MAX_FILE_BYTES else b""
    except OSError as error:
        raise TokwrightError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if max(size, len(data)) >= MAX_FILE_BYTES:
        raise TokwrightError(f"{path} has 1 GiB or more. Use 'tokwright diff' on that much text.")
    if not data:
        raise TokwrightError(f"{path} is empty. Write it with 'tokwright fixtures'.")
    return data


def _read_json(path: Path) -> FixtureFile:
    try:
        document = json.loads(_bytes(path))
        _check_version(path, document)
        file = msgspec.convert(document, _File, strict=False)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise TokwrightError(
            f"{path} is not a file of fixtures: {error}. "
            'It should be JSON like {"cases": [{"text": "a", "ids": [64]}]}.'
        ) from error
    recorded = file.options not in (None, _Options())
    specials = file.options.over(PLAIN) if file.options else PLAIN
    cases = [
        Golden(
            Case(
                _whole(row.text), _whole(row.source), row.over(specials), _whole(row.proves or "")
            ),
            row.ids,
            len(row.ids) if row.count is None else row.count,
        )
        for row in (*file.cases, *file.special_cases)
    ]
    generator = _whole(file.generator) if isinstance(file.generator, str) else "unknown"
    return FixtureFile(generator, cases, specials if recorded else None, file.tokenizer_sha256)


def _check_version(path: Path, document: object) -> None:
    head = document if isinstance(document, dict) else {}
    version = head.get("version", VERSION)
    if str(version) != str(VERSION) and str(head.get("generator")).startswith("tokwright"):
        raise TokwrightError(
            f"{path} has format version {version!r}, and this tokwright reads version {VERSION}. "
            "Install a newer tokwright."
        )


def _whole(text: str) -> str:
    """Half a surrogate pair counts as U+FFFD, as it does in utok and in a corpus."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _read_pair(inp: Path, out: Path) -> FixtureFile:
    # The added line end stands in for a last one that an editor took off.
    content, lines = _text(inp) + "\n", _text(out).splitlines()
    texts = content.split(_SEPARATOR)[:-1]
    if len(texts) > len(lines) or "".join(lines[len(texts) :]).strip():
        if _ALTERED_SEPARATOR.search(content):
            raise TokwrightError(
                f"The line ends of {inp} were changed to CRLF or CR, or given spaces, and with "
                "them its texts. Get the original, and mark it '-text' in .gitattributes."
            )
        raise TokwrightError(
            f"{inp} has {len(texts)} cases, but {out} has {len(lines)} lines. "
            "Use two files that were written together."
        )
    cases = []
    for number, (text, line) in enumerate(zip(texts, lines, strict=False), 1):
        try:
            ids = msgspec.convert(line.split(), list[Id], strict=False)
        except msgspec.MsgspecError as error:
            raise TokwrightError(
                f"{out}, line {number}: expected ids between spaces ({error})."
            ) from error
        cases.append(Golden(Case(text, "fixtures"), ids, len(ids)))
    return FixtureFile("llama.cpp", cases, PLAIN)


def _text(path: Path) -> str:
    try:
        return _bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TokwrightError(f"{path} is not UTF-8 ({error}). Save it as UTF-8.") from error
