"""Tokens that can only be shown together, because they share a character or a grapheme."""

from dataclasses import dataclass

import numpy as np

from tokwright.batch import Offsets, offsets_from
from tokwright.spans.spans import Spans

# CR LF is one grapheme to Unicode, but each half can be shown alone. Flags are paired here, since
# `\X` looks back over the whole run of them each time.
_GRAPHEME = r"\r|\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X"


@dataclass(frozen=True, eq=False)
class Groups:
    """Group i has the tokens `offsets[i]:offsets[i + 1]` and the text `begin[i]:end[i]`.

    Groups are in order and do not overlap. Text between two of them has no token.
    """

    offsets: Offsets
    begin: Offsets
    end: Offsets

    def __len__(self) -> int:
        return len(self.begin)


def token_groups(text: str, spans: Spans) -> Groups:
    """The smallest groups of one text's tokens that hold only whole graphemes."""
    begin, end = whole_graphemes(text, spans.begin, spans.end)
    reach = np.maximum.accumulate(end)
    offsets = np.append(np.flatnonzero(begin >= np.append(0, reach[:-1])), len(begin))
    return Groups(offsets, begin[offsets[:-1]], reach[offsets[1:] - 1])


def whole_graphemes(text: str, begin: Offsets, end: Offsets) -> tuple[Offsets, Offsets]:
    """Character spans, widened to the graphemes that they touch. An empty span stays empty."""
    if text.isascii():
        return begin, end
    import regex

    edges = offsets_from(list(map(len, regex.findall(_GRAPHEME, text))))
    first = edges[np.searchsorted(edges, begin, side="right") - 1]
    return first, np.where(end > begin, edges[np.searchsorted(edges, end)], first)
