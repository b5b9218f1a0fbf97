"""The shapes of tokenizer.json's pipeline steps, so that later code can index them blindly."""

import base64
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import msgspec

from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.spec import Spec, Step

MAX_STEPS = 4096
MAX_PATTERN_LENGTH = 1 << 16
MAX_TEMPLATE_IDS = 4096

_Letter = Annotated[str, msgspec.Meta(min_length=1, max_length=1)]
_Text = Annotated[str, msgspec.Meta(max_length=MAX_PATTERN_LENGTH)]
_Count = Annotated[int, msgspec.Meta(ge=0, le=(1 << 32) - 1)]
_ONE_KEY = msgspec.Meta(min_length=1, max_length=1)
_Pattern = Annotated[dict[Literal["String", "Regex"], _Text], _ONE_KEY]
_Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]


class _Part(msgspec.Struct):
    id: str
    type_id: _Count


class _TemplateToken(msgspec.Struct):
    id: str
    ids: list[_Count]
    tokens: list[str]


_Parts = list[Annotated[dict[Literal["Sequence", "SpecialToken"], _Part], _ONE_KEY]]
_Shapes = Mapping[str, Mapping[str, Any]]

_BARE: Mapping[str, Any] = {}
_REPLACE = {"pattern": _Pattern, "content": _Text}
_BYTE_LEVEL = {"add_prefix_space": bool, "trim_offsets": bool, "use_regex": bool}
_METASPACE = {
    "replacement": _Letter,
    "prepend_scheme": Literal["always", "first", "never"],
    "split": bool,
}
_BERT_ENDS = {"cls": tuple[str, _Count], "sep": tuple[str, _Count]}

_NORMALIZERS: _Shapes = {
    "BertNormalizer": {
        "clean_text": bool,
        "handle_chinese_chars": bool,
        "strip_accents": bool | None,
        "lowercase": bool,
    },
    "Precompiled": {"precompiled_charsmap": str},
    "Prepend": {"prepend": _Text},
    "Replace": _REPLACE,
    "Strip": {"strip_left": bool, "strip_right": bool},
    **dict.fromkeys(("ByteLevel", "Lowercase", "Nmt", "StripAccents"), _BARE),
    **dict.fromkeys(("NFC", "NFD", "NFKC", "NFKD"), _BARE),
}
_SPLITTERS: _Shapes = {
    "ByteLevel": _BYTE_LEVEL,
    "CharDelimiterSplit": {"delimiter": _Letter},
    "Digits": {"individual_digits": bool},
    "FixedLength": {"length": Annotated[int, msgspec.Meta(ge=1)]},
    "Metaspace": _METASPACE,
    "Punctuation": {"behavior": _Behavior},
    "Split": {"pattern": _Pattern, "behavior": _Behavior, "invert": bool},
    **dict.fromkeys(("BertPreTokenizer", "UnicodeScripts", "Whitespace", "WhitespaceSplit"), _BARE),
}
_POST_PROCESSORS: _Shapes = {
    "BertProcessing": _BERT_ENDS,
    "ByteLevel": _BYTE_LEVEL,
    "RobertaProcessing": _BERT_ENDS,
    "TemplateProcessing": {
        "single": _Parts,
        "pair": _Parts,
        "special_tokens": dict[str, _TemplateToken],
    },
}
_DECODERS: _Shapes = {
    "BPEDecoder": {"suffix": _Text},
    "ByteFallback": {},
    "ByteLevel": _BYTE_LEVEL,
    "CTC": {"pad_token": _Text, "word_delimiter_token": _Text, "cleanup": bool},
    "Fuse": {},
    "Metaspace": _METASPACE,
    "Replace": _REPLACE,
    "Strip": {"content": _Letter, "start": _Count, "stop": _Count},
    "WordPiece": {"prefix": _Text, "cleanup": bool},
}
_DEFAULTS: _Shapes = {
    "BertNormalizer": {"strip_accents": None},
    "ByteLevel": {"use_regex": True},
    "FixedLength": {"length": 5},
    "Metaspace": {"prepend_scheme": "always", "split": True},
    "Punctuation": {"behavior": "Isolated"},
}


def completed(step: Step) -> Step:
    """A step with the settings that older files leave out."""
    filled = {**step, **_DEFAULTS.get(step["type"], {}), **step}
    if step["type"] == "Metaspace" and filled.pop("add_prefix_space", True) is False:
        filled["prepend_scheme"] = step.get("prepend_scheme", "never")
    return filled


def check_steps(spec: Spec) -> None:
    for stage, steps, shapes in (
        ("normalizer", spec.normalizers, _NORMALIZERS),
        ("pre-tokenizer", spec.splitters, _SPLITTERS),
        ("post-processor", spec.post_processors, _POST_PROCESSORS),
        ("decoder", spec.decoders, _DECODERS),
    ):
        if len(steps) > MAX_STEPS:
            raise TokwrightError(f"The {stage} has {len(steps)} steps. The limit is {MAX_STEPS}.")
        for step in steps:
            _check_step(stage, step, shapes)


def _check_step(stage: str, step: Step, shapes: _Shapes) -> None:
    kind = step["type"]
    if kind not in shapes:
        raise UnsupportedError(
            f"tokenizers has no {stage} of the type {kind!r}. It has {', '.join(sorted(shapes))}."
        )
    for key, shape in shapes[kind].items():
        try:
            msgspec.convert(completed(step).get(key), shape)
        except msgspec.ValidationError as error:
            raise TokwrightError(
                f"The {kind} {stage} has no sound {key!r} ({error}). Correct it in the file."
            ) from error
    if kind == "Precompiled":
        charsmap = base64.b64decode(step["precompiled_charsmap"], validate=True)
        if int.from_bytes(charsmap[:4], "little") + 4 > len(charsmap):
            raise TokwrightError("The character map is cut short. Download or save the file again.")


def template_ids(spec: Spec) -> Iterator[int]:
    """Every id that the post-processors can add to one text."""
    for step in spec.post_processors:
        if step["type"] == "TemplateProcessing":
            texts = [part["Sequence"]["id"] for part in step["single"] if "Sequence" in part]
            if texts != ["A"]:
                raise UnsupportedError("The post-processor must hold the text exactly once.")
            named = [
                part["SpecialToken"]["id"] for part in step["single"] if "SpecialToken" in part
            ]
            if sum(len(step["special_tokens"][name]["ids"]) for name in named) > MAX_TEMPLATE_IDS:
                raise TokwrightError(f"The post-processor adds over {MAX_TEMPLATE_IDS} tokens.")
    for side in spec.template:
        yield from side
