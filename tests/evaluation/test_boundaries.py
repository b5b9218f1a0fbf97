"""Words and characters that several tokens share, under any spans."""

import re
from random import Random

import numpy as np

from tokwright.batch import Ragged, TextBatch
from tokwright.evaluation.boundaries import Edges, Units
from tokwright.spans.spans import Spans


def shared(pattern, texts, spans):
    def overlapping(match, start):
        first, last = start + match.start(), start + match.end()
        return sum(begin < last and end > first and end > begin for begin, end in spans)

    return [
        sum(overlapping(match, start) > 1 for match in re.finditer(pattern, text))
        for text, start in zip(texts.to_bytes(), texts.offsets, strict=False)
    ]


def test_spans_with_gaps_and_overlaps_give_the_naive_counts():
    random = Random(0)
    for _ in range(300):
        texts = TextBatch.from_texts(
            "".join(random.choices("ab é鱼𓀀", k=random.randrange(7))) for _ in range(3)
        )
        ends = sorted(random.choices(range(len(texts.data) + 1), k=random.randrange(12)))
        begins = sorted(max(end - random.randrange(5), 0) for end in ends)
        arrays = (np.array(one, np.int64) for one in (begins, ends))
        edges, units = Edges(Spans(texts, Ragged.from_lists([]), *arrays)), Units(texts)
        spans = list(zip(begins, ends, strict=True))
        assert units.continued_words(edges).tolist() == shared(b"[^ ]+", texts, spans)
        wide = b"[\xc0-\xff][\x80-\xbf]+"
        assert units.split_characters(edges).tolist() == shared(wide, texts, spans)
