"""A tokenizer's features, each as the variant in which it is switched off or set otherwise."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tokwright.engines.engine import PLAIN
from tokwright.engines.patterns.syntax import alternatives
from tokwright.errors import UnsupportedError
from tokwright.formats.families import FAMILIES
from tokwright.models import Bpe, PieceKind, SentencePiece, WordPiece
from tokwright.parity.candidates import beside_token
from tokwright.parity.variants import (
    DIGIT_GROUPING,
    PARSED,
    PREFIX_SPACE,
    PREFIX_STEP,
    SPLIT_PATTERN,
    TEMPLATE,
    TOKEN_FLAGS,
    Variant,
    model_setting_name,
    spelled_out,
    step_name,
    with_steps,
)
from tokwright.remembering import once_per_object
from tokwright.spec import Spec, Step, split_step

IGNORE_MERGES = "ignore_merges"

DIGIT_RUN = re.compile(r"(?:^|(?<=\|))( \?)?\\p\{N\}(\{[\d,]+\}|\+)?\+?(?=\||$)")
"""An alternative of a split pattern that matches digits, and nothing but a space before them."""

_DIGIT_GROUPS = {"1": "", "2": "{1,2}", "3": "{1,3}", "4": "{1,4}", "any number": "+"}
_SEED_TOKENS = 3


@once_per_object
def features(spec: Spec) -> list[Variant]:
    """The narrower of two features that can explain the same ids comes first."""
    spec = spelled_out(spec)
    makers = (_model, _normalizers, _prefix_space, _splitters, _rivals, _added_tokens, _template)
    found = [variant for make in makers for variant in make(spec)]
    totals, seen = Counter(variant.name for variant in found), Counter[str]()
    for index, variant in enumerate(found):
        seen[variant.name] += 1
        if totals[variant.name] > 1:
            found[index] = replace(variant, name=f"{variant.name} #{seen[variant.name]}")
    return found


def _model(spec: Spec) -> Iterator[Variant]:
    model: Any = spec.model

    def changed(field: str, value: object, *seeds: str, **more: object) -> Variant:
        other = replace(model, **{field: value}, **more)
        return Variant(model_setting_name(field), replace(spec, model=other), seeds=seeds)

    def without(kind: PieceKind) -> Any:
        return np.where(model.kinds == kind, np.uint8(PieceKind.UNUSED), model.kinds)

    if isinstance(model, Bpe):
        yield changed(IGNORE_MERGES, not model.ignore_merges)
        if model.unk_token is not None and not spec.byte_level:
            yield changed("fuse_unk", not model.fuse_unk)
    if isinstance(model, WordPiece) and model.max_word_length < 10_000:
        limit = model.max_word_length
        yield changed("max_word_length", limit + 1, "a" * (limit + 1))
    if not isinstance(model, SentencePiece):
        if getattr(model, "byte_fallback", False):
            yield changed("byte_fallback", False)
        return
    if model.byte_fallback:
        yield changed("byte_fallback", False, kinds=without(PieceKind.BYTE))
    if model.charsmap:
        yield changed("charsmap", b"")
    yield changed("add_dummy_prefix", not model.add_dummy_prefix)
    yield changed("remove_extra_whitespaces", not model.remove_extra_whitespaces)
    if ids := np.flatnonzero(model.kinds == PieceKind.USER_DEFINED).tolist():
        seeds = [f"a{model.pieces[id_]}b" for id_ in ids[:_SEED_TOKENS]]
        plain = changed("kinds", without(PieceKind.USER_DEFINED), *seeds)
        yield replace(plain, name="user-defined pieces")


def _flags(spec: Spec, stage: str, index: int) -> Iterator[Variant]:
    """A variant for each true-or-false setting of a step."""
    step = dict(getattr(spec, stage)[index])
    for key, value in step.items():
        if isinstance(value, bool):
            changed = with_steps(spec, stage, index, index + 1, step | {key: not value})
            yield Variant(step_name(stage, step, key), changed)


def _normalizers(spec: Spec) -> Iterator[Variant]:
    for index, step in enumerate(spec.normalizers):
        yield from _flags(spec, "normalizers", index)
        found = step.get("pattern", {}).get("String")
        dropped = with_steps(spec, "normalizers", index, index + 1)
        yield Variant(step_name("normalizers", step), dropped, seeds=(found,) if found else ())
    if not spec.normalizers and not isinstance(spec.model, SentencePiece):
        for kind in ("NFC", "NFKC"):
            yield Variant(f"normalizer: no {kind}", replace(spec, normalizers=({"type": kind},)))


def _prefix_space(spec: Spec) -> Iterator[Variant]:
    if spec.byte_level and PREFIX_STEP not in spec.splitters:
        yield Variant(PREFIX_SPACE, with_steps(spec, "splitters", 0, 0, PREFIX_STEP))
    seeds = tuple(f"{token.content}a" for token in spec.added_tokens[:_SEED_TOKENS])
    for index, step in enumerate(spec.splitters):
        scheme = step.get("prepend_scheme")
        for other in ("always", "first", "never") if scheme else ():
            name = f"{PREFIX_SPACE}: {scheme}, against {other}"
            changed = {**step, "prepend_scheme": other}
            variant = Variant(name, with_steps(spec, "splitters", index, index + 1, changed))
            if {scheme, other} == {"always", "first"}:
                yield replace(variant, specials=PARSED, seeds=seeds)
            elif other != scheme:
                yield variant


def _splitters(spec: Spec) -> Iterator[Variant]:
    for index, step in enumerate(spec.splitters):
        if step["type"] == "ByteLevel" or step == PREFIX_STEP:
            continue
        if "Regex" in step.get("pattern", ()):
            for name, pattern in _edited_patterns(step["pattern"]["Regex"]):
                edited = [{**step, "pattern": {"Regex": pattern}}] if pattern else []
                yield Variant(name, with_steps(spec, "splitters", index, index + 1, *edited))
            continue
        if step["type"] != "Split":
            yield from _flags(spec, "splitters", index)
        if step["type"] != "Metaspace":
            dropped = with_steps(spec, "splitters", index, index + 1)
            yield Variant(step_name("splitters", step), dropped)


def _edited_patterns(pattern: str) -> Iterator[tuple[str, str]]:
    if run := DIGIT_RUN.search(pattern):
        for size, repeat in _DIGIT_GROUPS.items():
            if repeat != (run[2] or ""):
                edited = f"{pattern[: run.start()]}{run[1] or ''}\\p{{N}}{repeat}"
                yield f"{DIGIT_GROUPING}, against {size} at a time", edited + pattern[run.end() :]
    if "(?i:" in pattern:
        yield f"{SPLIT_PATTERN}: any letter case", pattern.replace("(?i:", "(?:")
    try:
        parts = alternatives(pattern)
    except UnsupportedError:
        parts = [pattern]
    for index, part in enumerate(parts):
        yield f"{SPLIT_PATTERN}: {part}", "|".join(parts[:index] + parts[index + 1 :])


def _rivals(spec: Spec) -> Iterator[Variant]:
    """Ports and converters often give a byte-level tokenizer the pattern of a better-known one."""
    if not spec.byte_level:
        return
    prefix: list[Step] = [step for step in spec.splitters if step == PREFIX_STEP]
    suffix: list[Step] = [step for step in spec.splitters if step["type"] == "ByteLevel"]
    rivals = {family.patterns: family.name for family in reversed(FAMILIES.values())}
    for patterns, family in sorted(rivals.items(), key=lambda rival: rival[1]):
        splitters = (*prefix, *map(split_step, patterns), *suffix)
        if splitters != spec.splitters:
            name = f"{SPLIT_PATTERN}: against {family}'s"
            yield Variant(name, replace(spec, splitters=splitters))


def _added_tokens(spec: Spec) -> Iterator[Variant]:
    for flag in TOKEN_FLAGS:
        for value in (True, False):
            chosen = [token for token in spec.added_tokens if getattr(token, flag) == value]
            if not chosen:
                continue
            flipped: dict[str, Any] = {flag: not value}
            tokens = tuple(replace(token, **flipped) for token in spec.added_tokens)
            some = dict.fromkeys([*chosen[:_SEED_TOKENS], chosen[-1]])
            yield Variant(
                f"added tokens: {'' if value else 'not '}{flag}",
                replace(spec, added_tokens=tokens),
                PLAIN if flag == "special" or not chosen[0].special else PARSED,
                tuple(text for token in some for text in beside_token(token.content)),
            )


def _template(spec: Spec) -> Iterator[Variant]:
    if any(spec.template):
        yield Variant("template", replace(spec, post_processors=()), TEMPLATE, ("a",))
