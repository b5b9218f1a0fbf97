"""A model's tables while they are being made, and a way to try them out on some words."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Ragged, TextBatch, stretches
from tokwright.engines.fast.kernels import layout
from tokwright.engines.fast.kernels.layout import POSITION, RESULT, Model, Scanner
from tokwright.engines.fast.kernels.pairs import NONE, PairTable
from tokwright.engines.fast.kernels.word_table import key_masks
from tokwright.engines.fast.lexicon import Lexicon
from tokwright.engines.fast.workspace import Workspace
from tokwright.engines.stored_tables import Arrays

_NO_SCANNER = Scanner(np.zeros(0, "u1"), 0, np.zeros(0, "u4"), np.zeros(0, "i8"), 0)


def blank_tables(kind: int, words: int) -> Arrays:
    """The fields of a `Model` with no vocabulary, whose word table has room for so many words."""
    numbers = dict.fromkeys(
        (name for name, hint in Model.__annotations__.items() if hint is int), 0
    )
    slot_count = max(1 << 20, 1 << (3 * words).bit_length())
    numbers |= {"kind": kind, "unknown": -1, "slot_count": slot_count}
    return {
        **{name: np.array(number) for name, number in numbers.items()},
        "pairs": PairTable().table,
        "results": np.zeros(0, np.int32),
        "scores": np.zeros(0),
        "byte_ids": np.full(256, NONE, np.int32),
        "byte_ranks": np.zeros(0, np.int32),
        "joins": np.zeros(0, np.uint8),
        "byte_joins": np.zeros(0, np.uint8),
        "marker_ids": np.zeros(1, np.int32),
        "secrets": np.r_[np.frombuffer(os.urandom(32), np.int64), key_masks()],
        "seed_places": np.zeros(0, np.int32),
        "seed_slots": np.zeros(0, np.int64),
        "seed_ids": np.zeros(0, np.uint32),
    }


def set_numbers(tables: Arrays, **numbers: int) -> None:
    tables.update({name: np.array(int(number)) for name, number in numbers.items()})


def as_model(tables: Arrays) -> Model:
    fields: dict[str, Any] = {name: tables[name] for name in Model._fields}
    return Model(**fields)


def trial_workspace(tables: Arrays) -> Workspace:
    """It reads the tables in place, so it sees what is added to them later."""
    return Workspace(Lexicon([]), [_NO_SCANNER], as_model(tables))


def located(workspace: Workspace, words: TextBatch) -> NDArray[np.int64]:
    """Solve some words, none of them empty, and give their places in the word table."""
    workspace.run(words.data, words.offsets, layout.LOCATE)
    return workspace.ends[: len(words)].copy()


def ids_at(workspace: Workspace, places: NDArray[np.int64]) -> Ragged:
    results = workspace.slots[places + RESULT]
    positions, offsets = stretches(results >> 32, results & POSITION)
    return Ragged(workspace.stored[positions], offsets)
