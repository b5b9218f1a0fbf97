"""Tokenizer objects of other libraries, read through what they serialize. None is imported."""

import hashlib
from dataclasses import replace
from typing import Any

from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats import hf_config, pack, rank_file, tokenizer_json
from tokwright.formats.patterns import byte_level_splitters, portable
from tokwright.formats.roles import ROLES
from tokwright.formats.source import Source
from tokwright.spec import AddedToken, Spec, byte_level_step


def read(tokenizer: Any) -> Source:
    if isinstance(tokenizer, Spec):
        return Source(tokenizer, "spec", pack.digest(tokenizer))
    if hasattr(tokenizer, "backend_tokenizer"):
        source = read(tokenizer.backend_tokenizer)
        return replace(source, spec=hf_config.described(source.spec, _config_of(tokenizer)))
    if hasattr(tokenizer, "to_str"):
        data = _serialized(tokenizer)
        return _source(tokenizer_json.read(data), "hf", data)
    if hasattr(tokenizer, "serialized_model_proto"):
        from tokwright.formats import sentencepiece_model

        data = tokenizer.serialized_model_proto()
        return _source(sentencepiece_model.read(data), "sentencepiece", data)
    if hasattr(tokenizer, "_mergeable_ranks"):
        spec = hf_config.described(_of_tiktoken(tokenizer), hf_config.Config())
        return Source(spec, "tiktoken", pack.digest(spec))
    raise TokwrightError(
        f"A {type(tokenizer).__name__} is not a tokenizer that can be read. Give a name, a path, "
        "or an object of tokenizers, tiktoken, sentencepiece or transformers (a fast one)."
    )


def name_of(tokenizer: object) -> str:
    """The name that transformers or tiktoken knows an object by, or else that of its class."""
    name = getattr(tokenizer, "name_or_path", None) or getattr(tokenizer, "name", None)
    return name if isinstance(name, str) else type(tokenizer).__name__


def _serialized(tokenizer: Any) -> bytes:
    try:
        return str(tokenizer.to_str()).encode()
    except Exception as error:  # tokenizers raises no narrower class.
        raise UnsupportedError(
            f"This tokenizer cannot be saved ({error}), so it cannot be read. "
            "Replace its steps that are written in Python, or run it through exec:."
        ) from error


def _source(spec: Spec, format_: str, data: bytes) -> Source:
    spec = hf_config.described(spec, hf_config.Config())
    return Source(spec, format_, hashlib.sha256(data).hexdigest())


def _config_of(tokenizer: Any) -> hf_config.Config:
    names = tokenizer.special_tokens_map
    return hf_config.Config(
        settings={"model_max_length": tokenizer.model_max_length},
        roles={role: names.get(f"{role}_token") for role in ROLES},
        templates=hf_config.templates_by_name(tokenizer.chat_template),
    )


def _of_tiktoken(encoding: Any) -> Spec:
    """tiktoken's guide to extending an encoding reads these private fields too."""
    ranks = encoding._mergeable_ranks
    return Spec(
        rank_file.from_tokens(list(ranks), list(ranks.values())),
        splitters=byte_level_splitters(portable(encoding._pat_str)),
        decoders=(byte_level_step(),),
        added_tokens=tuple(AddedToken(id_, name) for name, id_ in encoding._special_tokens.items()),
    )
