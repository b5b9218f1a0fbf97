"""Giving a tokenizer another vocabulary while its special tokens keep their parts."""

from collections.abc import Mapping
from dataclasses import replace

from tokwright.models import Model
from tokwright.spec import Spec, Step


def with_model(spec: Spec, model: Model) -> Spec:
    """The Spec around another model. An added token that the model lacks comes after it."""
    ids = {piece: id_ for id_, piece in enumerate(model.pieces) if piece is not None}
    added = sorted(spec.added_tokens, key=lambda token: token.id)
    outside = [token.content for token in added if token.content not in ids]
    ids |= {content: id_ for id_, content in enumerate(outside, len(model.pieces))}
    return replace(
        spec,
        model=model,
        added_tokens=tuple(replace(token, id=ids[token.content]) for token in added),
        post_processors=tuple(_renumbered(step, spec, ids) for step in spec.post_processors),
        saved_state={},
    )


def _renumbered(step: Step, spec: Spec, ids: Mapping[str, int]) -> Step:
    def moved(old: int) -> int:
        return ids[str(spec.pieces[old])]

    if step["type"] == "TemplateProcessing":
        tokens = step["special_tokens"].items()
        renewed = {name: {**one, "ids": list(map(moved, one["ids"]))} for name, one in tokens}
        return {**step, "special_tokens": renewed}
    ends = {end: [step[end][0], moved(step[end][1])] for end in ("cls", "sep") if end in step}
    return {**step, **ends}
