import random

import pytest

from tests.corpus.mutations import SCALE, damaged
from tests.corpus.samples import COMPRESSORS, RECORDS, WRITERS, jsonl, records_of
from tokwright import Corpus, TokwrightError

NAMES = ["a.jsonl", "part-0000", "array.json", "a.csv", "a.parquet", "a.arrow", "a.db"]
FILES = {name: WRITERS[name](RECORDS) for name in NAMES}
FILES |= {f"a.txt{suffix}": pack(jsonl(RECORDS)) for suffix, pack in COMPRESSORS.items()}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_valid_text_or_a_message_that_names_it(saved, name):
    rng, messages = random.Random(name), []
    for case in range(100 * SCALE):
        path = saved(name, damaged(FILES[name], rng))
        try:
            records_of(Corpus(path, skip_bad=case % 2 == 1), "lang")
        except TokwrightError as error:
            messages.append(str(error))
    assert messages
    assert [message for message in messages if name not in message] == []
