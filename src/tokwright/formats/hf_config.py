"""The files that transformers keeps beside a tokenizer: added tokens, roles, chat templates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from tokwright.formats.files import naming, parsing, read_object, read_text
from tokwright.formats.roles import ROLES, conventional_roles
from tokwright.models import PieceKind, SentencePiece
from tokwright.spec import AddedToken, Spec, template_steps

CONFIG = "tokenizer_config.json"
CHAT_TEMPLATE = "chat_template.jinja"
NAMED_TEMPLATES = "additional_chat_templates"
TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")
FILES = (CONFIG, CHAT_TEMPLATE, "special_tokens_map.json", "added_tokens.json", "config.json")


@dataclass(frozen=True)
class Config:
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What is left of tokenizer_config.json once the fields below are taken out."""
    numbered: Sequence[AddedToken] = ()
    """The added tokens that have an id."""
    overrides: bool = False
    """Whether the flags in `numbered` win over those in tokenizer.json."""
    named: Sequence[AddedToken] = ()
    """Special tokens that are only spelled. Their ids are not set."""
    roles: Mapping[str, str | None] = field(default_factory=dict)
    templates: Mapping[str, str] = field(default_factory=dict)


def read_config(folder: Path) -> Config:
    settings = read_object(folder / CONFIG)
    with naming(folder / CONFIG), parsing("tokenizer config"):
        listed = settings.pop("added_tokens_decoder", None)
        if listed is None:
            settings |= read_object(folder / "special_tokens_map.json")
        named = {token.content: token for token in _named_tokens(settings)}
        if listed is None:
            listed = {
                id_: {"content": content, "special": content in named}
                for content, id_ in read_object(folder / "added_tokens.json").items()
            }
            overrides = False
        else:
            overrides = True
        numbered = sorted((_token(one, int(id_)) for id_, one in listed.items()), key=_id)
        stated = {role: settings.pop(key) for role in ROLES if (key := f"{role}_token") in settings}
        roles = {role: _token(one).content if one else None for role, one in stated.items()}
        templates = _templates(folder, settings.pop("chat_template", None))
    return Config(settings, numbered, overrides, list(named.values()), roles, templates)


def tokenizer_class(folder: Path, config: Config) -> str:
    """The declared class without its ending, or else the model type, in lower case: `gpt2`."""
    declared = config.settings.get("tokenizer_class")
    name = declared or read_object(folder / "config.json").get("model_type") or ""
    return str(name).lower().removesuffix("fast").removesuffix("tokenizer").replace("_", "")


def _id(token: AddedToken) -> int:
    return token.id


def _token(entry: str | Mapping[str, Any], id_: int = 0) -> AddedToken:
    if isinstance(entry, str):
        return AddedToken(id_, entry)
    special = entry.get("special", False)
    return msgspec.convert(
        {"normalized": not special, **entry, "special": special, "id": id_}, AddedToken
    )


def _named_tokens(settings: Mapping[str, Any]) -> Iterator[AddedToken]:
    entries = [value for key, value in settings.items() if key.endswith("_token")]
    for key in TOKEN_LISTS:
        listed = settings.get(key) or ()
        entries += listed.values() if isinstance(listed, dict) else listed
    for entry in entries:
        if entry and isinstance(entry, str | dict):
            yield _token(entry if isinstance(entry, str) else {**entry, "special": True})


def _templates(folder: Path, stated: Any) -> dict[str, str]:
    files = {path.stem: path for path in sorted((folder / NAMED_TEMPLATES).glob("*.jinja"))}
    if (folder / CHAT_TEMPLATE).is_file():
        files["default"] = folder / CHAT_TEMPLATE
    if files:
        return {name: read_text(path) for name, path in files.items()}
    return templates_by_name(stated)


def templates_by_name(stated: Any) -> dict[str, str]:
    """Chat templates from a config's one string, list of names and templates, or mapping."""
    if isinstance(stated, list):
        stated = {entry["name"]: entry["template"] for entry in stated}
    stated = {"default": stated} if isinstance(stated, str) else stated or {}
    return msgspec.convert(stated, dict[str, str])


def described(spec: Spec, config: Config) -> Spec:
    """The Spec with the config's roles, chat template and settings. No id changes."""
    roles = {**(spec.roles or conventional_roles(spec.added_tokens)), **config.roles}
    settings = {**spec.config, **config.settings}
    if config.templates.keys() - {"default"}:
        settings["chat_template"] = [
            {"name": name, "template": template} for name, template in config.templates.items()
        ]
    return replace(
        spec,
        roles={role: name for role, name in roles.items() if name},
        chat_template=config.templates.get("default", spec.chat_template),
        config=settings,
    )


def with_added_tokens(spec: Spec, config: Config, *, renumber: bool = False) -> Spec:
    """The Spec with the config's tokens added.

    transformers gives those that a tokenizer.json lacks the next free ids (`renumber`). It would
    also append a special token that is only named; that one is left out, for `audit` to report.
    """
    added = {token.content: token for token in spec.added_tokens}
    wanted = [token for token in config.numbered if config.overrides or token.content not in added]
    known = added.keys() | {token.content for token in wanted}
    named = [token for token in config.named if token.content not in known]
    lacking = any(token.content not in added for token in (*wanted, *named))
    ids = spec.piece_ids if lacking else {token.content: token.id for token in spec.added_tokens}
    roles, following = set(config.roles.values()), spec.size
    for token in (*wanted, *(token for token in named if token.content in ids)):
        id_ = ids.get(token.content, following if renumber else token.id)
        if token.content and (token.content in ids or not _is_taken(spec, id_)):
            following = max(following, id_ + 1)
            added[token.content] = replace(
                token, id=id_, special=token.special or token.content in roles
            )
    return _with_control_pieces(replace(spec, added_tokens=tuple(sorted(added.values(), key=_id))))


def _is_taken(spec: Spec, id_: int) -> bool:
    return 0 <= id_ < len(spec.model.pieces) and spec.model.pieces[id_] is not None


def _with_control_pieces(spec: Spec) -> Spec:
    """sentencepiece keeps a piece out of text's reach only if its kind says so."""
    model = spec.model
    if not isinstance(model, SentencePiece):
        return spec
    kinds = model.kinds.copy()
    for token in spec.added_tokens:
        inside = token.special and 0 <= token.id < len(kinds) and len(token.content) > 1
        if inside and kinds[token.id] in (PieceKind.NORMAL, PieceKind.USER_DEFINED):
            kinds[token.id] = PieceKind.CONTROL
    return replace(spec, model=replace(model, kinds=kinds))


def with_template_flags(spec: Spec, config: Config) -> Spec:
    """Apply `add_bos_token` and `add_eos_token`, which count only without a tokenizer.json."""
    if not config.settings.keys() & {"add_bos_token", "add_eos_token"}:
        return spec
    sides = []
    for role, ids in zip(("bos", "eos"), spec.template, strict=True):
        flag, id_ = config.settings.get(f"add_{role}_token"), spec.role_id(role)
        chosen = ids if flag is None else [id_] if flag and id_ is not None else []
        sides.append([AddedToken(one, str(spec.pieces[one])) for one in chosen])
    if tuple(tuple(map(_id, side)) for side in sides) == spec.template:
        return spec
    return replace(spec, post_processors=template_steps(*sides))
