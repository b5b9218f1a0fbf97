"""Spans under random mixes of normalizers, splitters and models."""

from random import Random

import pytest

from tests.inspection import toys
from tests.spans.pipelines import PARTS, random_tokenizer
from tokwright.spans.spans import text_spans


@pytest.mark.parametrize("seed", range(8))
def test_spans_are_in_order_and_meet_the_librarys_offsets(seed):
    """The library's offsets can be too narrow or too wide, but they touch the right text."""
    random = Random(seed)
    for library in (random_tokenizer(random) for _ in range(10)):
        tokenizer = toys.load(library)
        for _ in range(25):
            text = "".join(random.choices(PARTS, k=random.randrange(1, 7)))
            spans, encoding = text_spans(tokenizer, text), library.encode(text)
            begins, ends = spans.begin.tolist(), spans.end.tolist()
            case = (text, library.normalizer, library.pre_tokenizer, encoding.tokens)
            assert (begins, ends) == (sorted(begins), sorted(ends)), case
            for id_, begin, end, theirs in zip(
                encoding.ids, begins, ends, encoding.offsets, strict=True
            ):
                spelled = tokenizer.vocabulary.token_bytes[id_].strip()
                if spelled and spelled.isascii() and id_ != tokenizer.spec.unk_id:
                    assert max(begin, theirs[0]) < min(end, theirs[1]), case
