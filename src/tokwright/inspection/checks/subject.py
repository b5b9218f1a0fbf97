"""The tokenizer under audit, with what several checks need to know of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tokwright.batch import Counts
from tokwright.inspection.results import Check, Status
from tokwright.inspection.stages import stages_of
from tokwright.models import PieceKind, Ranks, SentencePiece
from tokwright.spans.rewriting import Rewriter
from tokwright.spec import AddedToken
from tokwright.tokenizer import Tokenizer

MOST_EXAMPLES = 5

_SEVERITY: tuple[Status, ...] = ("fail", "warn", "info", "pass", "skipped")
_LONGEST_QUOTE = 48


@dataclass(frozen=True)
class Finding:
    status: Status
    message: str
    examples: Sequence[str] = ()
    remedy: str = ""


def as_check(id_: str, findings: Iterable[Finding]) -> Check:
    """One check from its findings, the gravest first. A `pass` counts only if it is alone."""
    found = sorted(findings, key=lambda finding: _SEVERITY.index(finding.status))
    found = [one for one in found if one.status not in ("pass", "skipped")] or found[:1]
    return Check(
        id_,
        found[0].status,
        " ".join(one.message for one in found),
        [example for one in found for example in one.examples[:MOST_EXAMPLES]],
        " ".join(dict.fromkeys(one.remedy for one in found if one.remedy)) or None,
    )


def quote(text: str) -> str:
    """A short text in quotes, with whatever cannot be seen written as its escape."""
    return repr(text[:_LONGEST_QUOTE]) + "…" * (len(text) > _LONGEST_QUOTE)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@dataclass(frozen=True, eq=False)
class Usage:
    """What one pass over a corpus showed."""

    tokens: Counts
    """How often each id was emitted."""
    characters: Counts
    """How often each code point occurs."""
    sample: list[str] = field(default_factory=list)
    """The starts of some documents."""


class Subject:
    def __init__(self, tokenizer: Tokenizer, usage: Usage | None) -> None:
        self.tokenizer = tokenizer
        self.spec = tokenizer.spec
        self.vocabulary = tokenizer.vocabulary
        self.usage = usage
        self.rewriter = Rewriter(self.spec)
        self.stages = stages_of(tokenizer)

    def ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text).tolist())

    def decoded(self, text: str) -> str:
        return self.tokenizer.decode(self.tokenizer.encode(text))

    def pieces(self, text: str) -> str:
        """The text's tokens, as an example shows them."""
        return " ".join(map(self._piece, self.ids(text))) or "no token"

    def entry(self, id_: int) -> str:
        """An entry, as an example names it."""
        return f"{self._piece(id_)} (id {id_})"

    def _piece(self, id_: int) -> str:
        data = self.vocabulary.token_bytes[id_]
        if not self.spec.byte_level:
            return quote(self.spec.pieces[id_] or "")
        return repr(data)[1:] if self.vocabulary.is_byte_token[id_] else quote(data.decode())

    @cached_property
    def added(self) -> list[AddedToken]:
        """The added tokens, with SentencePiece's user-defined pieces, which act the same."""
        spec, tokens = self.spec, list(self.spec.added_tokens)
        if isinstance(spec.model, SentencePiece):
            known = {token.id for token in tokens}
            ids = (spec.model.kinds == PieceKind.USER_DEFINED).nonzero()[0].tolist()
            tokens += [AddedToken(i, spec.pieces[i] or "", False) for i in ids if i not in known]
        return tokens

    @cached_property
    def ordinary(self) -> dict[int, str]:
        """The text of the model's own entries: no added token, hole or part of a character."""
        left_out = {token.id for token in self.added} | {self.spec.unk_id}
        partial, pieces = self.vocabulary.is_byte_token.tolist(), self.spec.pieces
        return {
            id_: data.decode()
            for id_, data in enumerate(self.vocabulary.token_bytes)
            if not partial[id_] and id_ not in left_out and pieces[id_]
        }

    @property
    def looks_up_pieces(self) -> bool:
        """Whether a piece that is an entry is emitted without merging."""
        model = self.spec.model
        return isinstance(model, Ranks) or getattr(model, "ignore_merges", False)

    @cached_property
    def unmerged(self) -> list[int]:
        from tokwright.parity.unmerged import unmerged_entries

        return unmerged_entries(self.spec)
