"""Tokens one by one, with their spans: what views show of a text."""

from itertools import chain

from msgspec import Struct

from tokwright.spans.spans import Spans
from tokwright.tokenizer import Tokenizer


class Token(Struct, frozen=True, gc=False):
    """`begin` and `end` count code points of the original text, and `surface` lies between."""

    index: int
    id: int
    piece: str
    surface: str
    begin: int
    end: int
    byte_begin: int
    byte_end: int
    byte_fallback: bool
    """True for a `<0xNN>` token, and for one that is not whole UTF-8."""
    unknown: bool


def token_records(
    tokenizer: Tokenizer, text: str, spans: Spans, before: tuple[int, ...], after: tuple[int, ...]
) -> list[Token]:
    """The template's tokens have empty spans at the ends of the text."""
    arrays = (spans.ids.ids, spans.begin, spans.end, spans.byte_begin, spans.byte_end)
    ends = (len(text), len(text), len(spans.texts.data), len(spans.texts.data))
    rows = chain(
        [(id_, 0, 0, 0, 0) for id_ in before],
        zip(*(array.tolist() for array in arrays), strict=True),
        [(id_, *ends) for id_ in after],
    )
    pieces, unknown = tokenizer.spec.pieces, tokenizer.spec.unk_id
    partial = tokenizer.vocabulary.is_byte_token[
        [*before, *spans.ids.ids.tolist(), *after]
    ].tolist()
    return [
        Token(i, id_, pieces[id_] or "", text[b:e], b, e, bb, be, partial[i], id_ == unknown)
        for i, (id_, b, e, bb, be) in enumerate(rows)
    ]
