"""The JSON file beside a rank file, utok pack or vocabulary, with all that those cannot hold."""

from pathlib import Path
from typing import Any

import msgspec

from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats.files import check_version, naming, parsing, read_object
from tokwright.formats.patterns import byte_level_splitters, patterns_of
from tokwright.formats.steps import check_steps
from tokwright.models import Model, Ranks
from tokwright.spec import AddedToken, Spec

VERSION = 1
_FORMAT = "tokwright-sidecar"
_Steps = tuple[dict[str, Any], ...]


class Pipeline(msgspec.Struct, omit_defaults=True, kw_only=True):
    """A Spec without its model."""

    normalizers: _Steps = ()
    splitters: _Steps = ()
    post_processors: _Steps = ()
    decoders: _Steps = ()
    added_tokens: tuple[AddedToken, ...] = ()
    roles: dict[str, str] = {}
    chat_template: str | None = None
    saved_state: dict[str, Any] = {}
    config: dict[str, Any] = {}

    @classmethod
    def of(cls, spec: Spec) -> Pipeline:
        return cls(**{name: getattr(spec, name) for name in cls.__struct_fields__})

    def around(self, model: Model) -> Spec:
        return Spec(model, **msgspec.structs.asdict(self))


class Sidecar(msgspec.Struct, omit_defaults=True, kw_only=True):
    format: str
    version: int
    tokens: int
    """How many tokens the file beside it has, which shows if that one was cut or replaced."""
    pattern: str | None = None
    """The one split pattern, in place of the pipeline's splitters."""
    special_tokens: dict[str, int] = {}
    """With `pattern`, all that tiktoken asks for. Any that has flags is in the pipeline too."""
    model: dict[str, Any] = {}
    """The model's settings, for a vocabulary file."""
    pipeline: Pipeline

    def around(self, model: Model) -> Spec:
        if _count(model) != self.tokens:
            raise TokwrightError(
                f"The file has {_count(model)} tokens and its sidecar says {self.tokens}. "
                "Copy both again, or remove the sidecar and pass --family."
            )
        tokens = {name: AddedToken(id_, name) for name, id_ in self.special_tokens.items()}
        tokens |= {token.content: token for token in self.pipeline.added_tokens}
        added = sorted(tokens.values(), key=lambda token: token.id)
        splitters = byte_level_splitters(self.pattern) if self.pattern else self.pipeline.splitters
        whole = msgspec.structs.replace(
            self.pipeline, added_tokens=tuple(added), splitters=splitters
        )
        return whole.around(model)


def _count(model: Model) -> int:
    return len(model.pieces) - model.pieces.count(None)


def path_for(file: Path) -> Path:
    return file.with_name(file.name + ".json")


def read_beside(file: Path) -> Sidecar | None:
    path = path_for(file)
    content = read_object(path)
    if content.get("format") != _FORMAT:
        return None
    with naming(path), parsing("sidecar"):
        check_version(msgspec.convert(content["version"], int), VERSION, "sidecar")
        stated = msgspec.convert(content, Sidecar)
        check_steps(stated.pipeline.around(Ranks([])))
        return stated


def write_beside(spec: Spec, file: Path, model: dict[str, Any] | None = None) -> None:
    flagged = [token for token in spec.added_tokens if token != AddedToken(token.id, token.content)]
    pattern = _only_pattern(spec)
    pipeline = msgspec.structs.replace(
        Pipeline.of(spec),
        added_tokens=tuple(flagged),
        splitters=() if pattern else spec.splitters,
    )
    sidecar = Sidecar(
        format=_FORMAT,
        version=VERSION,
        tokens=_count(spec.model),
        pattern=pattern,
        special_tokens={token.content: token.id for token in spec.added_tokens if token.special},
        model=model or {},
        pipeline=pipeline,
    )
    path_for(file).write_bytes(msgspec.json.format(msgspec.json.encode(sidecar)) + b"\n")


def _only_pattern(spec: Spec) -> str | None:
    try:
        patterns = patterns_of(spec)
    except UnsupportedError:
        return None
    return patterns[0] if len(patterns) == 1 else None
