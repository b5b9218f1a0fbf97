"""Configs under which transformers does not run tokenizer.json as it stands: `loader-mismatch`.

From version 5, a named tokenizer class takes only the vocabulary from the file, and supplies the
normalizer, the splitter and the model's flags itself.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tokwright.engines.reference import stage_engine
from tokwright.formats.files import read_object
from tokwright.formats.hf_config import Config
from tokwright.formats.patterns import QWEN2, QWEN35, byte_level_splitters
from tokwright.formats.vocab_classes import bert_spec
from tokwright.inspection.checks.subject import Finding, Subject, quote
from tokwright.models import Bpe, WordPiece
from tokwright.parity.shrinking import shrink
from tokwright.samples.hard import HARD_TEXTS
from tokwright.spec import SPACE_MARK, Step, byte_level_step

_GENERIC = ("PreTrainedTokenizer", "TokenizersBackend")
# Beside a config.json of these model types, the declared class is overruled.
_IMPOSED = {
    "qwen2": "Qwen2Tokenizer",
    "qwen3_5": "Qwen3_5Tokenizer",
    "qwen3_5_moe": "Qwen3_5Tokenizer",
    "modernbert": _GENERIC[1],
    "phi3": _GENERIC[1],
}
_OF_MODEL_TYPE = {
    "bert": "BertTokenizer",
    "gpt2": "GPT2Tokenizer",
    "gpt_neox": "GPTNeoXTokenizer",
    "llama": "LlamaTokenizer",
    "qwen3": "Qwen2Tokenizer",
    "roberta": "RobertaTokenizer",
}
_NFC: Step = {"type": "NFC"}
_PROBES = ("Red fox", "1234", " a", "cafe\u0301", *HARD_TEXTS)


@dataclass(frozen=True)
class _Pipeline:
    model: type
    normalizers: tuple[Step, ...]
    splitters: tuple[Step, ...]
    flags: Mapping[str, bool] = field(default_factory=lambda: {"byte_fallback": False})


def _pipeline(name: str, config: Mapping[str, Any]) -> _Pipeline | None:
    """What a class builds, or None for a class that is not known here."""
    space = config.get("add_prefix_space")
    gpt2 = (byte_level_step(use_regex=True, add_prefix_space=bool(space)),)
    match name:
        case "GPT2Tokenizer" | "RobertaTokenizer":
            return _Pipeline(Bpe, (), gpt2)
        case "GPTNeoXTokenizer":
            return _Pipeline(Bpe, (_NFC,), gpt2)
        case "Qwen2Tokenizer" | "Qwen3_5Tokenizer":
            return _Pipeline(Bpe, (_NFC,), byte_level_splitters(QWEN2 if "2" in name else QWEN35))
        case "LlamaTokenizer":
            scheme = "never" if space is False else "always" if config.get("legacy") else "first"
            step = {"type": "Metaspace", "replacement": SPACE_MARK, "prepend_scheme": scheme}
            return _Pipeline(Bpe, (), ({**step, "split": False},), {"byte_fallback": True})
        case "BertTokenizer":
            lowercase = bool(config.get("do_lower_case", True))
            bert = bert_spec(WordPiece([]), Config(config), lowercase=lowercase)
            return _Pipeline(WordPiece, bert.normalizers, bert.splitters, {})
    return None


def loader_mismatch(subject: Subject) -> Iterator[Finding]:
    source, config = subject.tokenizer.source, subject.spec.config
    if source is None or source.path is None or source.path.name != "tokenizer.json":
        yield Finding("skipped", "This is not a folder's tokenizer.json.")
        return
    model_type = str(read_object(source.path.parent / "config.json").get("model_type"))
    declared = str(config.get("tokenizer_class") or "").removesuffix("Fast")
    name = _IMPOSED.get(model_type) or declared or _OF_MODEL_TYPE.get(model_type)
    yield from _ignored_flags(subject)
    if not name:
        yield Finding("skipped", "No config names a tokenizer class.")
    elif name in _GENERIC:
        yield Finding("pass", "transformers loads tokenizer.json as it stands.")
    elif (pipeline := _pipeline(name, config)) is None:
        yield Finding(
            "skipped", f"The pipeline of {quote(name)} is not known. `diff` can compare it."
        )
    elif differences := [
        *_model_differences(subject, pipeline),
        *_text_differences(subject, pipeline),
    ]:
        imposed = model_type in _IMPOSED
        yield Finding(
            "warn",
            f"From version 5, transformers {'builds' if name != 'LlamaTokenizer' else 'may build'} "
            f"the pipeline of {name}, which is not the one in tokenizer.json.",
            differences,
            f"The model type {model_type} forces that class: load with PreTrainedTokenizerFast."
            if imposed
            else "Set tokenizer_class to PreTrainedTokenizerFast in tokenizer_config.json.",
        )
    else:
        yield Finding("pass", f"{name} builds the same pipeline as tokenizer.json.")


def _model_differences(subject: Subject, pipeline: _Pipeline) -> Iterator[str]:
    model = subject.spec.model
    if not isinstance(model, pipeline.model):
        yield f"The file's model is {type(model).__name__}, the class's {pipeline.model.__name__}"
    elif isinstance(model, Bpe):
        for flag, value in pipeline.flags.items():
            if getattr(model, flag) != value:
                yield f"The file sets {flag} to {not value}; the class sets it to {value}"
        if model.ignore_merges and subject.unmerged:
            yield f"The class drops ignore_merges, which {subject.entry(subject.unmerged[0])} needs"


def _text_differences(subject: Subject, pipeline: _Pipeline) -> Iterator[str]:
    engines = (subject.stages, stage_engine(pipeline.normalizers, pipeline.splitters))

    def words(text: str) -> list[list[str]]:
        return [engine.split(engine.normalize(text)) for engine in engines]

    def differ(texts: list[str]) -> list[bool]:
        return [own != theirs for own, theirs in map(words, texts)]

    for text in [text for text in _PROBES if differ([text])[0]][:1]:
        text = shrink([text], differ)[0] if text in HARD_TEXTS else text
        yield "{} is split as {} by the file, and as {} by the class".format(
            quote(text), *words(text)
        )


def _ignored_flags(subject: Subject) -> Iterator[Finding]:
    spec = subject.spec
    wrong = [
        f"add_{role}_token is {str(flag).lower()}, but the post-processor adds {list(ids)}"
        for role, ids in zip(("bos", "eos"), spec.template, strict=True)
        if isinstance(flag := spec.config.get(f"add_{role}_token"), bool)
        and flag != (spec.role_id(role) in ids)
    ]
    if wrong:
        yield Finding(
            "warn",
            "The config and the post-processor disagree on BOS or EOS. transformers 5 follows the "
            "post-processor, and several classes of version 4 follow the config.",
            wrong,
            "Make the two agree.",
        )
