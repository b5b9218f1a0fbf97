"""Groups of options that a command takes as one parameter, so that each is declared once."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from tokwright.cli.parameters import Option

if TYPE_CHECKING:
    from tokwright.tokenizer import Tokenizer


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each dataclass parameter of a command into one option for each of its fields.

    A group that has a `HEADING` gets a section of its own in the help.
    """
    own = inspect.signature(command).parameters
    groups = {name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]

    @wraps(command)
    def run(**options: Any) -> None:
        values = {name: {key: options.pop(key) for key in fields[name]} for name in groups}
        command(**options, **{name: own[name].annotation(**values[name]) for name in groups})

    flat = [one for name, one in own.items() if name not in groups]
    flat += [
        one.replace(annotation=Annotated[one.annotation, getattr(group, "HEADING", "Options")])
        for name, group in groups.items()
        for one in fields[name].values()
    ]
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in flat]
    )
    return run


@dataclass(frozen=True)
class LoadOptions:
    """What a tokenizer's file may leave unsaid."""

    HEADING = "Tokenizer options"

    family: Annotated[
        str | None, Option(metavar="NAME", help="The family of a bare rank file or utok pack.")
    ] = None
    vocab_lowercase: Annotated[
        bool | None, Option("--uncased/--cased", help="Whether a bare vocab.txt lowercases text.")
    ] = None
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Let 'transformers:' run a model's own code.")
    ] = False

    def load(self, name: str) -> Tokenizer:
        from tokwright.loading import load

        return load(
            name,
            family=self.family,
            lowercase=self.vocab_lowercase,
            trust_remote_code=self.trust_remote_code,
        )
