"""Which code points a set means. Each library has its own Unicode version, so it is asked."""

import re
from functools import cache
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import code_points
from tokwright.byte_alphabet import ALPHABET
from tokwright.engines.patterns.syntax import Character, Dialect
from tokwright.engines.reference import reference_engine, stage_engine
from tokwright.engines.stored_tables import stored_tables
from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats.patterns import byte_level_splitters
from tokwright.models import Ranks
from tokwright.spec import Spec

UNICODE_SIZE = 0x110000
Members = NDArray[np.bool_]

_LITERAL = re.compile(r"\\x\{(\w+)\}")


def built_in(*names: str, negated: bool = False) -> Character:
    """The union of some sets that tokenizers' own splitters use, or all else."""
    return Character(f"<{'^' * negated}{' '.join(names)}")


def every_character() -> str:
    points = np.r_[:0xD800, 0xE000:UNICODE_SIZE]
    return str(points.astype("<u4").tobytes(), "utf-32-le")


@cache
def library_version(name: str) -> str:
    return f"{name} {version(name)}"


def members(character: Character, dialect: Dialect) -> Members:
    source = character.source
    if literal := _LITERAL.fullmatch(source):
        return np.asarray(np.arange(UNICODE_SIZE) == int(literal[1], 16))
    if not source.startswith("<"):
        return _asked(source, dialect)
    union = np.any([_asked(f"<{name}", dialect) for name in source.lstrip("<^").split()], axis=0)
    return np.asarray(union ^ source.startswith("<^"))


def _asked(source: str, dialect: Dialect) -> Members:
    def ask() -> dict[str, NDArray[np.uint8]]:
        found = np.zeros(UNICODE_SIZE, np.bool_)
        try:
            found[_split_off(source[1:]) if source[0] == "<" else _matched(source, dialect)] = True
        except TokwrightError as error:
            raise UnsupportedError(f"its split pattern has {source}: {error}") from error
        return {"bits": np.packbits(found)}

    return np.unpackbits(stored_tables(ask, source, library_version(dialect))["bits"]).view(bool)


def _all_but(text: str) -> NDArray[np.intp]:
    others = np.ones(UNICODE_SIZE, np.bool_)
    others[code_points(text)] = others[0xD800:0xE000] = False
    return np.flatnonzero(others)


def _matched(source: str, dialect: Dialect) -> NDArray[np.integer]:
    if dialect == "tokenizers":
        step = {"type": "Replace", "pattern": {"Regex": f"(?:{source}){{1,999}}"}, "content": ""}
        return _all_but(stage_engine([step], ()).normalize(every_character()))
    spec = Spec(Ranks(ALPHABET), splitters=byte_level_splitters(f"(?:{source})+"))
    [matched] = reference_engine(spec).encode_texts([every_character()], parse_special=False)
    return code_points(bytes(matched).decode())


def _split_off(name: str) -> NDArray[np.integer]:
    text = every_character()
    if name == "han":
        flags = {"clean_text": False, "strip_accents": False, "lowercase": False}
        step = {"type": "BertNormalizer", "handle_chinese_chars": True, **flags}
        padded = stage_engine([step], ()).normalize(text.replace(" ", ""))
        return code_points("".join(padded.split(" ")[1::2]))
    if name in ("white", "punctuation"):
        step = {"type": "Punctuation", "behavior": "Removed"}
        remover = stage_engine((), [{"type": "WhitespaceSplit"} if name == "white" else step])
        return _all_but("".join(remover.split(text)))
    # Runs that are in the set take turns with runs that are not, and U+0000 is not.
    step = {"type": "Digits", "individual_digits": False}
    splitter = stage_engine((), [step if name == "numeric" else {"type": "Whitespace"}])
    return code_points("".join(splitter.split("".join(splitter.split(text)))[1::2]))
