"""From whatever names a tokenizer to a `Tokenizer` on the right engine."""

import os
from collections.abc import Iterable

from tokwright.engines.automatic import automatic_engine
from tokwright.engines.reference import reference_engine
from tokwright.formats.live import name_of
from tokwright.formats.reading import read_source
from tokwright.tokenizer import Tokenizer

TokenizerLike = object
"""A name or path, a `Tokenizer`, a `Spec`, or a live object of another library."""

_OWN_ENGINES = ("fast", "reference")
_EXTERNAL_ENGINES = ("transformers", "llama.cpp", "exec")


def load(
    tokenizer: TokenizerLike,
    *,
    family: str | None = None,
    lowercase: bool | None = None,
    trust_remote_code: bool = False,
) -> Tokenizer:
    """Load a file, a folder, a Hub id, a family alias or another library's tokenizer object.

    A prefix such as `reference:` forces an engine. `family` says what a bare rank file does not,
    and `lowercase` what a bare vocab.txt does not.
    """
    if isinstance(tokenizer, Tokenizer):
        return tokenizer
    named = isinstance(tokenizer, str | os.PathLike)
    name = str(tokenizer) if named else name_of(tokenizer)
    prefix, _, rest = name.partition(":") if isinstance(tokenizer, str) else ("", "", "")
    if rest and prefix in _EXTERNAL_ENGINES:
        from tokwright.engines.external import open_external

        return Tokenizer(name, *open_external(prefix, rest, trust_remote_code=trust_remote_code))
    forced = prefix if rest and prefix in _OWN_ENGINES else None
    source = read_source(rest if forced else tokenizer, family=family, lowercase=lowercase)
    if forced == "reference":
        return Tokenizer(name, reference_engine(source.spec), source)
    return Tokenizer(name, automatic_engine(source.spec, force_fast=forced == "fast"), source)


def load_each(tokenizers: TokenizerLike | Iterable[TokenizerLike]) -> list[Tokenizer]:
    """Load one tokenizer, or each of several."""
    if isinstance(tokenizers, Iterable) and not isinstance(tokenizers, str):
        return list(map(load, tokenizers))
    return [load(tokenizers)]
