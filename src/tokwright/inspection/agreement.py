"""Whether every form of a tokenizer, and each engine that was named, gives a text the same ids."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np

from tokwright.errors import TokwrightError
from tokwright.inspection.results import EngineRun
from tokwright.loading import load
from tokwright.spec import Spec
from tokwright.tokenizer import Tokenizer

_ENGINE_PREFIXES = ("fast:", "reference:", "transformers:", "llama.cpp:", "exec:")


def names_engine(tokenizer: Tokenizer) -> bool:
    return tokenizer.name.startswith(_ENGINE_PREFIXES)


def engine_runs(
    main: Tokenizer, text: str, ids: list[int], engines: list[Tokenizer], parse_special: bool
) -> list[EngineRun]:
    """The main tokenizer's own run, then those of its folder's other forms, then the engines'."""

    def run(name: str, other: Tokenizer) -> EngineRun:
        theirs = other.encode(text, parse_special=parse_special).tolist()
        return EngineRun(name, theirs, theirs == ids, _difference(main, ids, other, theirs))

    def run_form(path: Path) -> EngineRun:
        try:
            form = load(path)
            specs = [one.spec if parse_special else one.spec.plain for one in (main, form)]
            if main.engine.name == "reference" and _same_data(*specs):
                return EngineRun(path.name, ids, True)
            return run(path.name, form)
        except TokwrightError as error:
            return EngineRun(path.name, [], None, f"Not compared. {error}")

    source = main.source
    return [
        EngineRun(source.path.name if source and source.path else main.name, ids, True),
        *map(run_form, source.other_forms if source else ()),
        *(run(engine.name, engine) for engine in engines),
    ]


def _same_data(one: Spec, other: Spec) -> bool:
    """Whether the reference would be given the same tokenizer, so need not be built again."""

    def parts(spec: Spec) -> list[object]:
        model = [getattr(spec.model, field.name) for field in fields(spec.model)]
        return [
            type(spec.model),
            [part.tobytes() if isinstance(part, np.ndarray) else part for part in model],
            [{**step, "trim_offsets": None} for step in spec.splitters],
            spec.normalizers,
            spec.added_tokens,
        ]

    return parts(one) == parts(other)


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items two sequences have in common at their start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _pieces(tokenizer: Tokenizer, ids: list[int]) -> list[str | None]:
    """An outside engine can give ids that its file does not have."""
    pieces = tokenizer.spec.pieces
    return [pieces[id_] if id_ < len(pieces) else None for id_ in ids]


def _difference(main: Tokenizer, ids: list[int], other: Tokenizer, theirs: list[int]) -> str | None:
    if theirs == ids:
        return None
    if other.source and _pieces(main, ids) == _pieces(other, theirs):
        return "It gives the same pieces under other ids."
    at = shared_length(ids, theirs)
    return f"From token {at:,} on it gives {theirs[at : at + 5]}, not {ids[at : at + 5]}."
