"""Writing a folder that transformers' `AutoTokenizer` loads as it stands."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tokwright.formats import tokenizer_json
from tokwright.formats.hf_config import CHAT_TEMPLATE, CONFIG, TOKEN_LISTS
from tokwright.formats.roles import ROLES
from tokwright.formats.translation import as_tokenizers
from tokwright.models import WordPiece
from tokwright.spec import Spec

# Other settings belong to one class of transformers, or would change ids.
_CARRIED = ("model_max_length", "model_input_names", "padding_side", "truncation_side")


def write(spec: Spec, folder: Path) -> None:
    """Write tokenizer.json and its config into a folder that exists."""
    spec = as_tokenizers(spec)
    (folder / "tokenizer.json").write_bytes(tokenizer_json.write(spec))
    # Any other class would put its own normalizer and splitter in place of the file's.
    write_config(spec, folder, {"tokenizer_class": "PreTrainedTokenizerFast"})


def write_config(spec: Spec, folder: Path, settings: Mapping[str, Any]) -> None:
    config = {**settings, "clean_up_tokenization_spaces": False, **_special_tokens(spec)}
    if isinstance(spec.model, WordPiece):
        config["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    config |= {key: spec.config[key] for key in _CARRIED if spec.config.get(key) is not None}
    if "chat_template" in spec.config:
        config["chat_template"] = spec.config["chat_template"]
    elif spec.chat_template is not None:
        config["chat_template"] = spec.chat_template
        (folder / CHAT_TEMPLATE).write_bytes(spec.chat_template.encode())
    config["added_tokens_decoder"] = {
        token.id: {key: value for key, value in asdict(token).items() if key != "id"}
        for token in sorted(spec.added_tokens, key=lambda token: token.id)
    }
    (folder / CONFIG).write_bytes(json.dumps(config, indent=2, ensure_ascii=False).encode() + b"\n")


def _special_tokens(spec: Spec) -> dict[str, Any]:
    """The settings that name tokens. transformers would add any that is not added already."""
    added = {token.content for token in spec.added_tokens}

    def held(name: object) -> bool:
        return isinstance(name, str) and name in added

    names = {key: name for key, name in spec.config.items() if key.endswith("_token")}
    names |= {f"{role}_token": spec.roles.get(role) for role in ROLES}
    settings = {key: name for key, name in names.items() if held(name)}
    for key in TOKEN_LISTS:
        listed = spec.config.get(key)
        if isinstance(listed, dict):
            settings[key] = {role: name for role, name in listed.items() if held(name)}
        elif isinstance(listed, list):
            # transformers 4 takes a list only under the older name.
            settings[TOKEN_LISTS[0]] = list(filter(held, listed))
    return settings
