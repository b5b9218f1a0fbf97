"""Lost characters counted without spans."""

from random import Random

import pytest

from tests.inspection import toys
from tests.spans.pipelines import PARTS, random_tokenizer
from tokwright.batch import TextBatch
from tokwright.evaluation.balance import Balance
from tokwright.spans.spans import text_spans


def counted(tokenizer, texts):
    """Each text's lost characters, or None where spans are needed."""
    batch, ids = TextBatch.from_texts(texts), tokenizer.encode_batch(texts)
    lost, unsettled = Balance(tokenizer.vocabulary).lost(batch, ids)
    return [None if skip else int(one) for one, skip in zip(lost, unsettled, strict=True)]


def test_only_a_word_that_takes_known_letters_with_it_needs_spans(published):
    texts = ["“Yes” — he said", "", "a 𓀀𓀁 b", "a𓀀b", "x" * 500]
    assert counted(published("mbert"), texts) == [3, 0, 2, None, None]


@pytest.mark.parametrize("seed", range(4))
def test_a_count_is_that_of_the_unknown_tokens_spans(seed):
    random, compared = Random(seed), 0
    for library in (random_tokenizer(random) for _ in range(25)):
        tokenizer = toys.load(library)
        if tokenizer.spec.unk_id is None:
            continue
        texts = ["".join(random.choices(PARTS, k=random.randrange(1, 7))) for _ in range(30)]
        for text, lost in zip(texts, counted(tokenizer, texts), strict=True):
            if lost is not None:
                spans = text_spans(tokenizer, text)
                unknown = spans.ids.ids == tokenizer.spec.unk_id
                covered = set().union(
                    *map(range, spans.begin[unknown], spans.end[unknown], strict=True)
                )
                assert lost == len(covered), (text, library.normalizer, library.pre_tokenizer)
                compared += lost > 0
    assert compared > 20
