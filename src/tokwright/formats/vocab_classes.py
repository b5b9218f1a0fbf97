"""The pipelines that transformers' tokenizer classes put around bare vocabulary files."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokwright.byte_alphabet import ALPHABET
from tokwright.errors import TokwrightError, UnsupportedError, VocabularyError
from tokwright.formats import hf_config
from tokwright.formats.families import FAMILIES, Family
from tokwright.formats.hf_config import Config
from tokwright.formats.patterns import GPT2, patterns_of
from tokwright.models import Bpe, WordPiece
from tokwright.spec import AddedToken, Spec, Step, byte_level_step

_BERT_CLASSES = ("", "bert", "convbert", "distilbert", "electra", "mobilebert", "mpnet")
_BERT_ROLES = {role: f"[{role.upper()}]" for role in ("unk", "pad", "cls", "sep", "mask")}
_ROBERTA_CLASSES = ("roberta", "bart", "longformer", "led")
_ROBERTA_ROLES = {"cls": "<s>", "sep": "</s>", "unk": "<unk>", "pad": "<pad>", "mask": "<mask>"}
_BPE_CLASSES = {
    **dict.fromkeys(("gpt2", "codegen", "gptj", "gptneo", "opt", *_ROBERTA_CLASSES), "gpt2"),
    "gptneox": "gpt-neox",
    "qwen2": "qwen2",
    "qwen3": "qwen3",
    "qwen35": "qwen3.5",
    "whisper": "whisper",
}
_GPT2_MERGES = "0b084ff8581dc653b7f79073e5e68cff"
"""The start of the SHA-256 of GPT-2's merges as ids, by which its bare files are recognized."""


def check_is_bert(folder: Path, config: Config) -> None:
    name = hf_config.tokenizer_class(folder, config)
    if name not in _BERT_CLASSES or config.settings.get("do_basic_tokenize") is False:
        raise UnsupportedError(
            f"Its config ({name or 'bert'}) may split words in a way of its own. Use the prefix "
            "transformers:, or pass --uncased or --cased to split as BERT does."
        )


def bert_spec(model: WordPiece, config: Config, *, lowercase: bool) -> Spec:
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": config.settings.get("tokenize_chinese_chars", True),
        "strip_accents": config.settings.get("strip_accents"),
        "lowercase": lowercase,
    }
    usual = _BERT_ROLES if "[UNK]" in model.pieces else {"unk": "<unk>"}
    if {"<s>", "</s>"} <= set(model.pieces[:4]):
        usual = _ROBERTA_ROLES | {"unk": usual["unk"]}  # MPNet
    spec = Spec(
        replace(model, unk_token=config.roles.get("unk") or usual["unk"]),
        normalizers=(normalizer,),
        splitters=({"type": "BertPreTokenizer"},),
        decoders=({"type": "WordPiece", "prefix": "##", "cleanup": False},),
    )
    spec = _configured(spec, config, usual)
    return replace(spec, post_processors=_ends(spec, {"type": "BertProcessing"}))


def bpe_spec(model: Bpe, path: Path, asked: Family | None) -> Spec:
    config = hf_config.read_config(path.parent)
    name = hf_config.tokenizer_class(path.parent, config)
    if hashlib.sha256(model.merges.tobytes()).hexdigest().startswith(_GPT2_MERGES):
        name = name or "gpt2"
    family = asked or FAMILIES.get(_BPE_CLASSES.get(name, ""))
    if len(set(ALPHABET).intersection(model.pieces)) < 128 or "</w>" in str(model.pieces[-1]):
        raise UnsupportedError(
            "The vocabulary is not byte-level, so its files do not tell how text is split. "
            "Use its tokenizer.json, or the prefix transformers:."
        )
    if family is None:
        raise TokwrightError(
            "These files have no split pattern, and no config beside them names a known class. "
            f"Pass --family with one of {', '.join(FAMILIES)}."
        )
    return _bpe_in(family, model, config, roberta=name in _ROBERTA_CLASSES)


def _bpe_in(family: Family, model: Bpe, config: Config, *, roberta: bool) -> Spec:
    # Only the tokens that these files hold exist: the family gives their flags, and no ids.
    pieces = set(model.pieces)
    held = [token for token in family.added_tokens() if token.content in pieces]
    family = replace(family, added_tokens=lambda: held, size=len(model.pieces), reserved=0)
    spec = family.spec(replace(model, ignore_merges=family.ignore_merges))
    if family.patterns == (GPT2,):
        space = bool(config.settings.get("add_prefix_space"))
        spec = replace(spec, splitters=(byte_level_step(use_regex=True, add_prefix_space=space),))
    if config.overrides or roberta:
        spec = replace(spec, added_tokens=(), roles={})
    if not roberta:
        return hf_config.with_template_flags(_configured(spec, config, {}), config)
    spec = _configured(spec, config, _ROBERTA_ROLES | {"bos": "<s>", "eos": "</s>"})
    step = {"type": "RobertaProcessing", "trim_offsets": True, "add_prefix_space": False}
    return replace(spec, post_processors=_ends(spec, step))


def _configured(spec: Spec, config: Config, usual: Mapping[str, str]) -> Spec:
    """The Spec under a config, and under the class's usual roles where the config is silent."""
    silent = {r: name for r, name in usual.items() if r not in config.roles}
    silent = {role: name for role, name in silent.items() if name in spec.piece_ids}
    named = [AddedToken(0, name, lstrip=name == "<mask>") for name in silent.values()]
    config = replace(config, named=[*named, *config.named], roles={**silent, **config.roles})
    return hf_config.described(hf_config.with_added_tokens(spec, config), config)


def _ends(spec: Spec, step: Step) -> tuple[Step, ...]:
    ends = {role: (spec.roles.get(role), spec.role_id(role)) for role in ("cls", "sep")}
    return () if any(id_ is None for _, id_ in ends.values()) else ({**step, **ends},)


def fitting_class(spec: Spec) -> dict[str, Any] | None:
    """The config under which transformers makes this very pipeline of the vocabulary files."""
    numbered = sorted(spec.added_tokens, key=lambda token: token.id)
    for settings in _candidates(spec):
        config = Config(settings, numbered, overrides=True, roles=spec.roles)
        try:
            if _outline(_under(spec, config)) == _outline(spec):
                # A role that is not stated would get the class's token, added to the vocabulary.
                return (
                    dict.fromkeys(("bos_token", "eos_token", "unk_token", "pad_token")) | settings
                )
        except UnsupportedError, VocabularyError:
            continue
    return None


def _candidates(spec: Spec) -> Iterator[dict[str, Any]]:
    if isinstance(spec.model, WordPiece):
        step = spec.normalizers[0] if spec.normalizers else {}
        yield {
            "tokenizer_class": "BertTokenizer",
            "do_lower_case": step.get("lowercase"),
            "strip_accents": step.get("strip_accents"),
            "tokenize_chinese_chars": step.get("handle_chinese_chars"),
        }
        return
    before, after = spec.template
    space = any(step.get("add_prefix_space") for step in spec.splitters)
    flags = {"add_prefix_space": space, "add_bos_token": bool(before), "add_eos_token": bool(after)}
    yield {"tokenizer_class": "RobertaTokenizer", "add_prefix_space": space}
    for name in ("GPT2", "GPTNeoX", "Qwen2"):
        yield {"tokenizer_class": f"{name}Tokenizer", **flags}


def _under(spec: Spec, config: Config) -> Spec:
    model, name = spec.model, config.settings["tokenizer_class"].lower().removesuffix("tokenizer")
    if not isinstance(model, Bpe):
        lowercase = config.settings["do_lower_case"]
        return bert_spec(WordPiece(model.pieces), config, lowercase=lowercase)
    if name == "roberta" and not spec.roles.keys() >= _ROBERTA_ROLES.keys():
        raise UnsupportedError("RoBERTa's class would add the tokens of its roles.")
    family = FAMILIES[_BPE_CLASSES[name]]
    return _bpe_in(family, Bpe(model.pieces, model.merges), config, roberta=name == "roberta")


def _outline(spec: Spec) -> tuple[object, ...]:
    """What decides ids, apart from the vocabulary and the added tokens."""
    settings = {
        key: value for key, value in vars(spec.model).items() if isinstance(value, int | str)
    }
    try:
        splitters: object = patterns_of(spec)
    except UnsupportedError:
        splitters = [{**step, "trim_offsets": None} for step in spec.splitters]
    return settings, spec.normalizers, splitters, spec.template
