"""Tokenizers that differ from another in one setting, and a cheap way to run many of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.engines.reference.with_sentencepiece import SentencePieceEngine
from tokwright.engines.reference.with_tokenizers import TokenizersEngine, build
from tokwright.errors import TokwrightError
from tokwright.formats.patterns import GPT2
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Model, Ranks, SentencePiece, WordLevel
from tokwright.remembering import once_per_object
from tokwright.spec import Spec, Step, byte_level_step, split_step

PARSED = Specials(parse=True)
TEMPLATE = Specials(add=True)

PREFIX_SPACE = "prefix space"
SPLIT_PATTERN = "split pattern"
DIGIT_GROUPING = f"{SPLIT_PATTERN}: digit grouping"
TOKEN_FLAGS = ("special", "normalized", "lstrip", "rstrip", "single_word")

PREFIX_STEP: Step = {
    "type": "Metaspace",
    "replacement": " ",
    "prepend_scheme": "always",
    "split": False,
}
"""What ByteLevel's `add_prefix_space` does, as a step of its own."""

_MODEL_SETTINGS = {
    "add_dummy_prefix": PREFIX_SPACE,
    "byte_fallback": "byte fallback",
    "charsmap": "normalizer: charsmap",
    "remove_extra_whitespaces": "normalizer: remove_extra_whitespaces",
}
_built: WeakKeyDictionary[Model, dict[object, Any]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Variant:
    """A tokenizer with the setting `name` changed."""

    name: str
    spec: Spec
    specials: Specials = PLAIN
    """The options under which the change can show."""
    seeds: tuple[str, ...] = ()
    """Texts that are likely to show it."""

    @cached_property
    def engine(self) -> Engine:
        return variant_engine(self.spec)


@once_per_object
def spelled_out(spec: Spec) -> Spec:
    """The same tokenizer with one job to a step and no default left unsaid."""
    if isinstance(spec.model, Ranks):
        spec = as_tokenizers(spec)
    return replace(
        spec,
        normalizers=tuple(map(_normalizer, spec.normalizers)),
        splitters=tuple(one for step in spec.splitters for one in _steps(step)),
    )


def _normalizer(step: Step) -> Step:
    if step["type"] == "BertNormalizer" and step.get("strip_accents") is None:
        return {**step, "strip_accents": step["lowercase"]}
    return step


def _steps(step: Step) -> Iterator[Step]:
    if step["type"] == "ByteLevel":
        if step.get("add_prefix_space", True):
            yield PREFIX_STEP
        if step.get("use_regex", True):
            yield split_step(GPT2)
        yield byte_level_step()
    elif step["type"] == "Metaspace":
        never = step.get("add_prefix_space") is False
        scheme = "never" if never else step.get("prepend_scheme", "always")
        own = {"replacement": step["replacement"], "split": step.get("split", True)}
        yield {**PREFIX_STEP, **own, "prepend_scheme": scheme}
    else:
        yield step


def step_name(stage: str, step: Step, key: str = "") -> str:
    """What to call a step of `normalizers` or `splitters`, or one of its settings."""
    if step["type"] == "Prepend" or step == PREFIX_STEP or key == "prepend_scheme":
        return PREFIX_SPACE
    if step["type"] == "Split":
        return SPLIT_PATTERN
    if step["type"] == "Digits":
        return DIGIT_GROUPING
    return f"{stage.removesuffix('s')}: {step['type']} {key}".rstrip()


def model_setting_name(field: str) -> str:
    return _MODEL_SETTINGS.get(field, field)


def with_steps(spec: Spec, stage: str, start: int, stop: int, *steps: Step) -> Spec:
    """The Spec with steps `start` to `stop` of a stage replaced."""
    old = getattr(spec, stage)
    changes: dict[str, Any] = {stage: (*old[:start], *steps, *old[stop:])}
    return replace(spec, **changes)


def variant_engine(spec: Spec) -> Engine:
    """A reference engine that shares its model, the costly part, with the Spec's relatives."""
    return _SharedProcessor(spec) if isinstance(spec.model, SentencePiece) else _SharedModel(spec)


def _shared(model: Model, key: object, make: Callable[[], Any]) -> Any:
    forms = _built.setdefault(model, {})
    if key not in forms:
        forms[key] = make()
    return forms[key]


class _SharedProcessor(SentencePieceEngine):
    @cached_property
    def processor(self) -> Any:
        return _shared(self.spec.model, None, lambda: SentencePieceEngine(self.spec).processor)


class _SharedModel(TokenizersEngine):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._tokenizers: dict[bool, Any] = {}

    def tokenizer(self, parse_special: bool) -> Any:
        if parse_special not in self._tokenizers:
            spec = self.spec if parse_special else self.spec.plain
            # The stand-in model is there only to give the added tokens their ids.
            ids = {token.content: token.id for token in spec.added_tokens}
            made = build(replace(spec, model=WordLevel([], "", ids), decoders=()))
            specials = frozenset(token.id for token in self.spec.added_tokens if token.special)
            hidden = None if spec.model is self.spec.model else specials
            made.model = _shared(self.spec.model, hidden, lambda: build(Spec(spec.model)).model)
            self._tokenizers[parse_special] = made
        return self._tokenizers[parse_special]

    def encode_texts(self, texts: list[str], parse_special: bool) -> list[list[int]]:
        """A text that a variant cannot encode, for want of an unknown token, has no ids."""
        self.tokenizer(parse_special)
        try:
            return super().encode_texts(texts, parse_special)
        except TokwrightError:
            if len(texts) == 1:
                return [[]]
            return [self.encode_texts([text], parse_special)[0] for text in texts]
