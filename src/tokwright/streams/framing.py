"""Which tokens go before and after each document of a stream."""

from dataclasses import dataclass

from tokwright.errors import TokwrightError
from tokwright.spec import Spec

_LISTED = 30


@dataclass(frozen=True)
class Frame:
    """The ids that are written around each document."""

    bos: int | None = None
    eos: int | None = None

    @property
    def before(self) -> tuple[int, ...]:
        return () if self.bos is None else (self.bos,)

    @property
    def after(self) -> tuple[int, ...]:
        return () if self.eos is None else (self.eos,)


def own_tokens(spec: Spec) -> Frame:
    """The tokenizer's BOS and EOS. Where its files name none, its template shows them."""
    before, after = spec.template
    bos, eos = spec.role_id("bos"), spec.role_id("eos")
    return Frame(
        next(iter(before), None) if bos is None else bos,
        next(reversed(after), None) if eos is None else eos,
    )


def choose_frame(
    spec: Spec, bos: str | None = None, eos: str | None = None, *, leading: bool = False
) -> Frame:
    """The frame that `freeze` writes: the named tokens, else the tokenizer's own."""
    return written_once(with_named(own_tokens(spec), spec, bos, eos), leading=leading)


def with_named(frame: Frame, spec: Spec, bos: str | None, eos: str | None) -> Frame:
    """A frame with the tokens that a user named, by their spelling or as `none`, put in."""
    return Frame(
        frame.bos if bos is None else _named(spec, "--bos", bos),
        frame.eos if eos is None else _named(spec, "--eos", eos),
    )


def written_once(frame: Frame, *, leading: bool) -> Frame:
    """One token in both roles goes after each document or, if `leading`, before it."""
    if frame.bos != frame.eos:
        return frame
    return Frame(frame.bos, None) if leading else Frame(None, frame.eos)


def _named(spec: Spec, option: str, token: str) -> int | None:
    if token.lower() == "none":
        return None
    if token in spec.piece_ids:
        return spec.piece_ids[token]
    specials = [added.content for added in spec.added_tokens if added.special]
    # Reserved slots come in hundreds, and would push the tokens in use off the list.
    specials.sort(key=lambda content: content.rstrip("|>]")[-1:].isdigit())
    listed = " ".join(specials[:_LISTED]) + (" ..." if len(specials) > _LISTED else "")
    raise TokwrightError(
        f"{option} {token!r} is not a token of this tokenizer. "
        f"Give 'none' or a real one. Its special tokens: {listed or 'there are none'}"
    )
