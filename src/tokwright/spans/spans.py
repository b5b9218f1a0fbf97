"""Each token's span in the original text, through any normalizer and for every format.

The libraries' own offsets are not used: tiktoken has none, and the others' slip after dropped,
composed or fallback characters. Instead the tokens' bytes are laid over the normalized text
(`matching`), whose characters remember where they came from (`rewriting`).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokwright.batch import Offsets, Ragged, TextBatch, offsets_from
from tokwright.remembering import once_per_object
from tokwright.spans.matching import Matcher
from tokwright.spans.rewriting import character_starts
from tokwright.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class Spans:
    """One span for each of `ids.ids`, counted from the start of the whole batch.

    Tokens that share a character each have all of it as their character span. Their byte spans
    are exact, unless the normalizer changed that character. A token that stands for no text,
    such as a lone `▁` put in front, has an empty span. A deleted character belongs to the token
    before it, and a space that the splitter drops belongs to none.
    """

    texts: TextBatch
    ids: Ragged
    byte_begin: Offsets
    byte_end: Offsets

    @cached_property
    def _starts(self) -> Offsets:
        return character_starts(self.texts.data)

    @cached_property
    def begin(self) -> Offsets:
        """In code points."""
        return np.searchsorted(self._starts, self.byte_begin, side="right") - 1

    @cached_property
    def end(self) -> Offsets:
        return np.searchsorted(self._starts, self.byte_end)


def text_spans(tokenizer: Tokenizer, text: str, *, parse_special: bool = False) -> Spans:
    """Encode one text, and find its tokens' spans."""
    ids = tokenizer.encode(text, parse_special=parse_special)
    ragged = Ragged(ids, offsets_from([len(ids)]))
    return batch_spans(tokenizer, TextBatch.from_texts([text]), ragged, parse_special=parse_special)


def batch_spans(
    tokenizer: Tokenizer, texts: TextBatch, ids: Ragged, *, parse_special: bool = False
) -> Spans:
    """The spans of ids that this tokenizer gave for these texts, without the template."""
    matcher = _matcher(tokenizer)
    if (edges := matcher.exact_edges(texts, ids)) is not None:
        return Spans(texts, ids, edges[:-1], edges[1:])
    rewritten = matcher.rewriter.by_character(texts)
    match = matcher.match(rewritten.texts, ids, parse_special)
    if match.doubtful and matcher.rewriter.is_active:
        rewritten = matcher.rewriter.in_context(texts, ids, match.doubtful)
        match = matcher.match(rewritten.texts, ids, parse_special)
    return Spans(texts, ids, *rewritten.origins(match.begin, match.end, ids.lengths))


@once_per_object
def _matcher(tokenizer: Tokenizer) -> Matcher:
    return Matcher(tokenizer.vocabulary)
