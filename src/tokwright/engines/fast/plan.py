"""All the tables that run one Spec, and the workspaces that threads borrow to use them."""

from dataclasses import fields

import msgspec
import numpy as np

from tokwright.batch import TextBatch
from tokwright.engines.fast.entries import ASCII_CLASSES, Entries, entries_of, joined_classes
from tokwright.engines.fast.front import Front
from tokwright.engines.fast.kernels import layout
from tokwright.engines.fast.kernels.bpe import TIED
from tokwright.engines.fast.kernels.layout import NOTE, RESULT, SLOT, UNUSUAL, Scanner
from tokwright.engines.fast.lexicon import Lexicon
from tokwright.engines.fast.merge_tables import add_merges
from tokwright.engines.fast.model_draft import (
    as_model,
    blank_tables,
    ids_at,
    located,
    set_numbers,
    trial_workspace,
)
from tokwright.engines.fast.trie_tables import add_unigram, add_wordpiece, finds_unknown
from tokwright.engines.fast.views import aligned
from tokwright.engines.fast.workspace import Workspace
from tokwright.engines.patterns.characters import library_version
from tokwright.engines.patterns.scanner import neighbour_tables, staged_tables
from tokwright.engines.stored_tables import Arrays, stored_tables
from tokwright.errors import UnsupportedError
from tokwright.models import Bpe, Ranks, SentencePiece, Unigram, WordPiece
from tokwright.spec import SPACE_MARK, Spec


class Plan:
    """Raises `UnsupportedError` unless the kernels give exactly the reference's ids."""

    def __init__(self, spec: Spec, *, tally: bool = False) -> None:
        """With `tally`, the plan counts words, and the Spec's model plays no part."""
        front = Front(spec)
        if tally:
            tables = blank_tables(layout.TALLY, 0)
        else:
            tables = stored_tables(lambda: _model_tables(spec, front), *_fingerprint(spec, front))
        set_numbers(tables, drops_white_space=front.drops_white_space)
        pairs = aligned(len(tables["pairs"]))
        pairs[:] = tables["pairs"]
        marker_ids = np.array(front.marker_ids, np.int32)
        self._model = as_model(tables | {"pairs": pairs, "marker_ids": marker_ids})
        self._scanners = _scanners(front, tables)
        self._lexicon = Lexicon(front.passes)
        self._idle: list[Workspace] = []

    def borrow(self) -> Workspace:
        try:
            return self._idle.pop()
        except IndexError:
            return Workspace(self._lexicon, self._scanners, self._model)

    def give_back(self, workspace: Workspace) -> None:
        if workspace.oversized:
            workspace.shrink()
        self._idle.append(workspace)


def _fingerprint(spec: Spec, front: Front) -> list[bytes | str]:
    values = (getattr(spec.model, field.name) for field in fields(spec.model))
    parts = [
        v.tobytes() if isinstance(v, np.ndarray) else msgspec.msgpack.encode(v) for v in values
    ]
    settings = (type(spec.model), spec.byte_level, front.marks_spaces, front.drops_white_space)
    if isinstance(spec.model, Unigram):
        parts.append(bytes(finds_unknown(spec)))
    return [*parts, repr(settings), library_version("tokenizers")]


def _scanners(front: Front, model: Arrays) -> list[Scanner]:
    """With no splitter, the vocabulary itself says where text can be cut."""
    soft = not front.stages and "joined_classes" in model
    if soft:
        passes = [neighbour_tables(ASCII_CLASSES, model["joined_classes"])]
    else:
        passes = staged_tables(front.stages, front.dialect, front.marks_spaces)
    names = Scanner._fields[:-1]
    return [Scanner._make([*map(tables.get, names), layout.SOFT * soft]) for tables in passes]


def _model_tables(spec: Spec, front: Front) -> Arrays:
    model = spec.model
    if len(model.pieces) >= TIED - 4:
        raise UnsupportedError("it has over a million entries")
    entries = seeds = entries_of(spec, front.marks_spaces)
    algorithm = model.algorithm if isinstance(model, SentencePiece) else None
    looks_up_whole = isinstance(model, Ranks) or getattr(model, "ignore_merges", False)
    if isinstance(model, WordPiece):
        if front.marks_spaces and {" ", SPACE_MARK} & set(model.continuing_prefix):
            raise UnsupportedError("its prefix for the inside of a word holds a space")
        tables = blank_tables(layout.WORDPIECE, len(entries.ids))
        add_wordpiece(tables, spec, model, entries)
    elif isinstance(model, Bpe | Ranks) or algorithm == "bpe":
        tables = blank_tables(layout.BPE, len(entries.ids))
        add_merges(tables, spec, entries)
    elif isinstance(model, Unigram | SentencePiece) and algorithm in (None, "unigram"):
        tables = blank_tables(layout.UNIGRAM, len(entries.ids))
        add_unigram(tables, spec, model, entries)
    else:
        raise UnsupportedError("its model is of whole words or of single characters")
    if front.drops_white_space:
        if looks_up_whole:
            raise UnsupportedError("it both drops white space and ignores merges")
        set_numbers(tables, drops_white_space=True)
        seeds = Entries(TextBatch.from_bytes([b" " + w for w in seeds.words.to_bytes()]), seeds.ids)
    if len(tables["joins"]) and not looks_up_whole and not spec.byte_level:
        tables["joined_classes"] = joined_classes(entries)
    _add_seeds(tables, seeds, looks_up_whole)
    return tables


def _add_seeds(tables: Arrays, seeds: Entries, looks_up_whole: bool) -> None:
    """Solve the vocabulary's own words. The first, which are the commonest, get the best slots."""
    workspace = trial_workspace(tables)
    places = located(workspace, seeds.words)
    if workspace.state[layout.WORDS] != len(places):
        raise UnsupportedError("its entries are too long")
    if looks_up_whole:
        solved = ids_at(workspace, places)
        missed = (solved.lengths != 1) | (np.r_[solved.ids, 0][solved.offsets[:-1]] != seeds.ids)
        workspace.slots[places[missed] + RESULT] |= UNUSUAL
        workspace.slots[places[missed] + NOTE] = seeds.ids[missed] + 1
    places.sort()
    tables["seed_places"] = places.astype(np.int32)
    tables["seed_slots"] = workspace.slots.reshape(-1, SLOT)[places // SLOT].ravel()
    tables["seed_ids"] = workspace.stored[: workspace.state[layout.STORED]].copy()
