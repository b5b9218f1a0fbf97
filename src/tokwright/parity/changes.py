"""What differs between two tokenizers' files: settings of the pipeline, and the vocabulary."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from difflib import SequenceMatcher
from hashlib import sha256
from typing import Any

import numpy as np

from tokwright.errors import UnsupportedError
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Model, SentencePiece
from tokwright.parity.features import DIGIT_RUN
from tokwright.parity.results import SettingChange, TokenChange, VocabularyChanges
from tokwright.parity.variants import (
    DIGIT_GROUPING,
    TOKEN_FLAGS,
    model_setting_name,
    spelled_out,
    step_name,
    with_steps,
)
from tokwright.spec import AddedToken, Spec, Step

_TABLES = ("merges", "scores", "kinds")
_LONGEST_VALUE = 2000
_NAMED_TOKENS = 4


@dataclass(frozen=True)
class Change:
    shown: SettingChange
    hybrid: Spec | None = None
    """The first tokenizer with this one setting taken from the second, where that can be run."""


def comparable(first: Spec, second: Spec) -> tuple[Spec, Spec]:
    """Both in the same terms, so that the choice of file format is no difference."""
    if isinstance(first.model, SentencePiece) != isinstance(second.model, SentencePiece):
        with suppress(UnsupportedError):
            first, second = (
                as_tokenizers(spec) if isinstance(spec.model, SentencePiece) else spec
                for spec in (first, second)
            )
    return spelled_out(first), spelled_out(second)


def changes(first: Spec, second: Spec) -> list[Change]:
    """The settings in which two comparable Specs differ."""
    found = [
        *_step_changes(first, second, "normalizers"),
        *_step_changes(first, second, "splitters"),
        *_model_changes(first, second),
        *_token_changes(first, second),
    ]
    if first.template != second.template:
        shown = SettingChange("template", _template(first), _template(second))
        found.append(Change(shown, replace(first, post_processors=second.post_processors)))
    decoders = [" ".join(step["type"] for step in spec.decoders) for spec in (first, second)]
    if decoders[0] != decoders[1]:
        found.append(Change(SettingChange("decoder", *(text or None for text in decoders))))
    return found


def _value(value: object) -> str | None:
    if value is None or value == b"":
        return None
    if isinstance(value, bytes) or len(str(value)) > _LONGEST_VALUE:
        data = value if isinstance(value, bytes) else str(value).encode()
        return f"a table with the hash {sha256(data).hexdigest()[:12]}"
    if isinstance(value, dict) and "Regex" in value:
        return str(value["Regex"])
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _describe(steps: Sequence[Step]) -> str | None:
    def one(step: Step) -> str:
        settings = [f"{key}={_value(value)}" for key, value in step.items() if key != "type"]
        return (
            str(_value(step["pattern"]))
            if step["type"] == "Split"
            else (" ".join([step["type"], *settings]))
        )

    return " ; ".join(map(one, steps)) or None


def _step_changes(first: Spec, second: Spec, stage: str) -> Iterator[Change]:
    old, new = getattr(first, stage), getattr(second, stage)
    before, after = ([json.dumps(step, sort_keys=True) for step in steps] for steps in (old, new))
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
        gone, come = old[start:stop], new[new_start:new_stop]
        if tag == "equal":
            continue
        if [step["type"] for step in gone] == [step["type"] for step in come]:
            for index, step in enumerate(come, start):
                yield from _setting_changes(first, stage, index, step)
        elif gone and come:
            names = dict.fromkeys(step_name(stage, step) for step in (*gone, *come))
            shown = SettingChange(", ".join(names), _describe(gone), _describe(come))
            yield Change(shown, with_steps(first, stage, start, stop, *come))
        else:
            for index, step in enumerate(gone, start):
                shown = SettingChange(step_name(stage, step), _describe([step]), None)
                yield Change(shown, with_steps(first, stage, index, index + 1))
            for step in come:
                shown = SettingChange(step_name(stage, step), None, _describe([step]))
                yield Change(shown, with_steps(first, stage, start, start, step))


def _setting_changes(first: Spec, stage: str, index: int, new: Step) -> Iterator[Change]:
    old = getattr(first, stage)[index]
    for key in dict.fromkeys([*old, *new]):
        before, after = _value(old.get(key)), _value(new.get(key))
        if old.get(key) != new.get(key):
            name = step_name(stage, old, key)
            if key == "pattern" and len({DIGIT_RUN.sub("", str(x)) for x in (before, after)}) == 1:
                name = DIGIT_GROUPING
            hybrid = with_steps(first, stage, index, index + 1, {**old, key: new.get(key)})
            yield Change(SettingChange(name, before, after), hybrid)


def changed_tables(first: Model, second: Model) -> list[str]:
    """Which of `merges`, `scores` and `kinds` differ between two models of one class."""
    return [
        name
        for name in _TABLES
        if not np.array_equal(getattr(first, name, ()), getattr(second, name, ()))
    ]


def same_model(first: Spec, second: Spec) -> bool:
    """Whether two comparable Specs have the same entries, merges and scores."""
    same_pieces = list(first.model.pieces) == list(second.model.pieces)
    return same_pieces and not changed_tables(first.model, second.model)


def _model_changes(first: Spec, second: Spec) -> Iterator[Change]:
    old: Any = first.model
    new: Any = second.model
    if type(old) is not type(new):
        yield Change(SettingChange("model", type(old).__name__, type(new).__name__))
        return
    for name in (one.name for one in fields(old) if one.name not in ("pieces", *_TABLES)):
        before, after = getattr(old, name), getattr(new, name)
        if before != after:
            # SentencePiece refuses byte pieces without byte fallback, and the other way round.
            taken = (name, "kinds") if name == "byte_fallback" else (name,)
            model = replace(old, **{key: getattr(new, key) for key in taken if hasattr(new, key)})
            shown = SettingChange(model_setting_name(name), _value(before), _value(after))
            yield Change(shown, replace(first, model=model))
    for name in changed_tables(old, new):
        sizes = [len(getattr(model, name)) for model in (old, new)]
        other = ", not all the same" if sizes[0] == sizes[1] else ""
        yield Change(SettingChange(name, f"{sizes[0]:,}", f"{sizes[1]:,}{other}"))


def _listed(tokens: Sequence[AddedToken]) -> str | None:
    more = len(tokens) - _NAMED_TOKENS
    names = " ".join(json.dumps(one.content, ensure_ascii=False) for one in tokens[:_NAMED_TOKENS])
    return names + (f" and {more:,} more" if more > 0 else "") or None


def _token_changes(first: Spec, second: Spec) -> Iterator[Change]:
    old, new = ({one.content: one for one in spec.added_tokens} for spec in (first, second))
    if old.keys() != new.keys():
        only_old = [token for content, token in old.items() if content not in new]
        only_new = [token for content, token in new.items() if content not in old]
        tokens = tuple(old.get(content, token) for content, token in new.items())
        shown = SettingChange("added tokens", _listed(only_old), _listed(only_new))
        yield Change(shown, replace(first, added_tokens=tokens))
    for flag in TOKEN_FLAGS:
        taken = {
            content: replace(token, **{flag: getattr(new.get(content, token), flag)})
            for content, token in old.items()
        }
        if flipped := [token for token in old.values() if taken[token.content] != token]:
            was_on = [token for token in flipped if getattr(token, flag)]
            is_on = [token for token in flipped if not getattr(token, flag)]
            shown = SettingChange(f"added tokens: {flag}", _listed(was_on), _listed(is_on))
            yield Change(shown, replace(first, added_tokens=tuple(taken.values())))


def _template(spec: Spec) -> str:
    before, after = spec.template
    return " ".join(map(str, [*before, "TEXT", *after]))


def vocabulary_changes(first: Spec, second: Spec) -> VocabularyChanges:
    if first.pieces == second.pieces:
        return VocabularyChanges([], [], [])
    old, new = first.piece_ids, second.piece_ids
    return VocabularyChanges(
        added=[TokenChange(piece, None, id_) for piece, id_ in new.items() if piece not in old],
        removed=[TokenChange(piece, id_, None) for piece, id_ in old.items() if piece not in new],
        moved=[
            TokenChange(piece, id_, new[piece])
            for piece, id_ in old.items()
            if new.get(piece, id_) != id_
        ],
    )
