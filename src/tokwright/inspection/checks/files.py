"""Faults in what the tokenizer's files say: `saved-state` and `vocabulary`."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from tokwright.formats.files import read_bytes, without_mark
from tokwright.inspection.checks.subject import Finding, Subject, counted, quote

_EFFECTS = {
    "padding": "pads short texts",
    "truncation": "cuts long texts",
    "dropout": "skips merges at random",
}
_SHOWN_SETTINGS = ("strategy", "max_length")


def saved_state(subject: Subject) -> Iterator[Finding]:
    yield Finding("pass", "No padding, truncation or dropout is stored.")
    if state := subject.spec.saved_state:
        yield Finding(
            "warn",
            f"The file stores {' and '.join(state)}. tokwright ignores that, but the tokenizers "
            f"library {' and '.join(_EFFECTS.get(name, name) for name in state)} unasked.",
            [f"{name}: {_setting(value)}" for name, value in state.items()],
            f"Set {' and '.join(state)} to null in tokenizer.json.",
        )


def _setting(value: object) -> str:
    if isinstance(value, dict):
        value = {key: value[key] for key in _SHOWN_SETTINGS if key in value}
    return msgspec.json.encode(value).decode()


def vocabulary(subject: Subject) -> Iterator[Finding]:
    spec = subject.spec
    yield from _shared_ids(subject)
    yield from _repeated_pieces(subject)
    yield from _holes(subject)
    yield from _renumbered(subject)
    unknown = getattr(spec.model, "unk_token", None)
    if unknown is not None and unknown not in spec.model.pieces:
        yield Finding(
            "fail",
            "The model's unknown token is not in its vocabulary, so unknown text is an error.",
            [quote(unknown)],
            "Add the token to the model's vocabulary, or correct unk_token.",
        )
    base = len(spec.model.pieces) - spec.model.pieces.count(None)
    sizes = f"The base size is {base:,} and the id space {spec.size:,}."
    yield Finding("pass", f"{sizes} No id is shared or missing.")
    if base != spec.size:
        last = f"The highest id: {subject.entry(spec.size - 1)}"
        yield Finding("info", sizes, [last], f"Give embeddings at least {spec.size:,} rows.")


def _shared_ids(subject: Subject) -> Iterator[Finding]:
    if aliases := getattr(subject.spec.model, "aliases", None):
        yield Finding(
            "fail",
            f"Entries that share another's id, and so may decode as it: {len(aliases):,}.",
            [
                f"{quote(piece)} has the id of {subject.entry(id_)}"
                for piece, id_ in aliases.items()
            ],
            "Give each entry an id of its own.",
        )


def _repeated_pieces(subject: Subject) -> Iterator[Finding]:
    counts = Counter(filter(None, subject.spec.model.pieces))
    if repeated := [piece for piece, count in counts.items() if count > 1]:
        yield Finding(
            "warn",
            f"Pieces that are listed under several ids, of which one is used: {len(repeated):,}.",
            [f"{quote(piece)} is listed {counts[piece]} times" for piece in repeated],
            "Rename the spare entries, so that every loader picks the same id.",
        )


def _holes(subject: Subject) -> Iterator[Finding]:
    spec = subject.spec
    if holes := [id_ for id_, piece in enumerate(spec.pieces) if piece is None]:
        inner = [id_ for id_ in holes if id_ < len(spec.model.pieces)]
        yield Finding(
            "warn" if inner else "info",
            f"The id space has {counted(len(holes), 'id')} with no entry.",
            ["No entry: " + ", ".join(map(str, (inner or holes)[:8]))],
            "Size tables by the highest id, not by the number of entries.",
        )


class _SavedToken(msgspec.Struct):
    id: int
    content: str


class _SavedFile(msgspec.Struct):
    added_tokens: list[_SavedToken] | None = None


def _renumbered(subject: Subject) -> Iterator[Finding]:
    """The tokenizers library disregards the ids that its file gives to added tokens."""
    source = subject.tokenizer.source
    if source is None or source.format != "hf" or source.path is None or not source.path.is_file():
        return
    saved = msgspec.json.decode(without_mark(read_bytes(source.path)), type=_SavedFile)
    ids = {token.content: token.id for token in subject.spec.added_tokens}
    moved = [
        f"{quote(token.content)} is saved as {token.id} and loads as {ids[token.content]}"
        for token in saved.added_tokens or ()
        if ids.get(token.content, token.id) != token.id
    ]
    if moved:
        yield Finding(
            "fail",
            f"Added tokens that do not get the id that the file gives them: {len(moved):,}.",
            moved,
            "Number added tokens on from the vocabulary with no gap, or list them in it too.",
        )
