"""Completing a rank file or utok pack, which has no pattern or special tokens, without a guess."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

from tokwright.errors import TokwrightError
from tokwright.formats import hf_config, rank_file, sidecar
from tokwright.formats.families import BY_HASH, FAMILIES, Family
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Ranks
from tokwright.spec import Spec

log = logging.getLogger(__name__)

# The module of a model's own tokenizer code, which is looked for and never run.
_BY_MODULE = {"tokenization_kimi": "kimi-k2", "tokenization_qwen": "qwen"}


def complete(model: Ranks, path: Path, sha256: str, asked: Family | None) -> Spec:
    stated = sidecar.read_beside(path)
    spec = stated.around(model) if stated else _by_family(model, path, sha256, asked)
    if len(spec.splitters) == 2:
        return spec
    # tiktoken takes exactly one pattern, so any other number of stages runs as merges.
    return as_tokenizers(spec)


def _by_family(model: Ranks, path: Path, sha256: str, asked: Family | None) -> Spec:
    config = hf_config.read_config(path.parent)
    told = _of_folder(path.parent, config) or BY_HASH.get(sha256)
    family = asked or told or _of_content(model)
    if family is None:
        raise TokwrightError(
            "These ranks come without a split pattern, and are not those of a known file. "
            f"Pass --family with one of {', '.join(FAMILIES)}."
        )
    if told and told.patterns != family.patterns:
        log.warning("%s is a file of %s, and is read as %s.", path, told.name, family.name)
    free = [t for t in config.numbered if t.id >= len(model.pieces) or not model.pieces[t.id]]
    if len(free) < len(config.numbered):
        # The config numbers its tokens over these ranks, so it belongs to another tokenizer.
        return family.spec(model)
    spec = family.spec(model, [replace(token, normalized=False) for token in free])
    return hf_config.with_template_flags(hf_config.described(spec, config), config)


def _of_folder(folder: Path, config: hf_config.Config) -> Family | None:
    modules = str(config.settings.get("auto_map"))
    for module, name in _BY_MODULE.items():
        if f"{module}." in modules or (folder / f"{module}.py").is_file():
            return FAMILIES[name]
    return FAMILIES["kimi-k2"] if _has_kimi_tokens(config) else None


def _has_kimi_tokens(config: hf_config.Config) -> bool:
    names = {token.content for token in config.numbered}
    declared = config.settings.get("tokenizer_class")
    return declared == "TikTokenTokenizer" and names >= {"[BOS]", "[EOS]"}


def _of_content(model: Ranks) -> Family | None:
    """The family whose file has these ranks, saved in some other way."""
    if all(family.size != len(model.pieces) for family in BY_HASH.values()):
        return None
    canonical = rank_file.write(model.pieces)
    if model.pieces[-1] is None:
        canonical += b"= %d\n" % (len(model.pieces) - 1)  # Whisper's empty last token.
    return BY_HASH.get(hashlib.sha256(canonical).hexdigest())
