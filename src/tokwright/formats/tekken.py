"""Mistral's tekken.json: ranks whose ids start after a block of special tokens."""

from dataclasses import replace
from typing import Annotated

import msgspec

from tokwright.errors import VocabularyError
from tokwright.formats import family_tokens
from tokwright.formats.families import FAMILIES
from tokwright.formats.files import parsing
from tokwright.formats.patterns import portable
from tokwright.formats.rank_file import from_tokens
from tokwright.formats.tokenizer_json import MAX_IDS
from tokwright.spec import AddedToken, Spec

_Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_IDS)]


class _Config(msgspec.Struct):
    pattern: str
    default_vocab_size: _Count
    default_num_special_tokens: Annotated[int, msgspec.Meta(ge=0, le=1 << 17)]


class _Token(msgspec.Struct, gc=False):
    rank: int
    token_bytes: bytes


class _Special(msgspec.Struct):
    rank: _Count
    token_str: str


class _File(msgspec.Struct):
    config: _Config
    vocab: list[_Token]
    special_tokens: list[_Special] | None = None


def read(data: bytes) -> Spec:
    with parsing("tekken.json"):
        file = msgspec.json.decode(data, type=_File)
    first, size = file.config.default_num_special_tokens, file.config.default_vocab_size
    # The file goes on past the size of the model's vocabulary.
    used = file.vocab[: max(size - first, 0)]
    if [token.rank for token in used] != list(range(size - first)):
        raise VocabularyError(
            f"The vocabulary does not have ranks 0 to {size - first - 1} in order. "
            "Download or save the file again."
        )
    model = from_tokens([b""] * first + [token.token_bytes for token in used])
    family = replace(FAMILIES["tekken"], patterns=(portable(file.config.pattern),), size=size)
    return family.spec(model, _special_tokens(file.special_tokens, first))


def _special_tokens(listed: list[_Special] | None, count: int) -> list[AddedToken]:
    if listed is None:
        return family_tokens.tekken(count)
    names = {token.rank: token.token_str for token in listed}
    if len(names) < len(listed) or max(names, default=-1) >= count:
        raise VocabularyError(f"Special tokens need ranks of their own below {count}.")
    return [AddedToken(id_, names.get(id_, f"<SPECIAL_{id_}>")) for id_ in range(count)]
