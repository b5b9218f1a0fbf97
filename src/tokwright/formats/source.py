"""A Spec together with where it was read from."""

from dataclasses import dataclass
from pathlib import Path

from tokwright.spec import Spec


@dataclass(frozen=True)
class Source:
    spec: Spec
    format: str
    sha256: str
    """The hash of `path`; for a live object, of its serialized form."""
    path: Path | None = None
    other_forms: tuple[Path, ...] = ()
    """The folder's further tokenizer files, such as a SentencePiece model beside the JSON."""
