"""Published tokenizers on the fast engine. `python -m benchmarks exactness` takes far more text."""

from functools import cache
from random import Random
from typing import NamedTuple

import pytest

import tokwright
from tests import real
from tests.engines.agreement import assert_same_ids, assert_same_text
from tokwright.engines.fast.encoder import FastEncoder
from tokwright.samples.generated import character_texts, generated_texts
from tokwright.samples.hard import HARD_TEXTS

GGUF = ("baichuan", "bert-bge", "deepseek-coder", "deepseek-llm", "falcon", "gpt-2", "gpt-neox")
GGUF += ("llama-spm", "mpt", "phi-3", "refact", "starcoder")
ONE_OF_EACH_KIND = ("gpt2", "llama3", "deepseek", "mistral-v1", "mbert", "xlmr", "xlmr-spm")

RUNS = {
    "letter": "q" * 20_000,
    "spaces": " " * 20_000 + "x",
    "lines": " \n" * 5_000 + " ",
    "digits": "1234567" * 3_000,
    "DNA": "".join(Random(0).choices("ACGT", k=20_000)),
    "Han": "".join(Random(0).choices("的一是不了人我在有他这中大来上国个到说们龘", k=7_000)),
    "unknown": "𓀀" * 3_000,
    "marks": "e" + "\u0301\u0323" * 1_000,
}
LONGEST_RUNS = {"llama3": " " * 1_000_000 + "x", "o200k": "q" * 200_000}
"""Other tools have failed on these."""


class Loaded(NamedTuple):
    name: str
    reference: tokwright.Tokenizer
    encoder: FastEncoder

    def check(self, texts):
        spec, engine = self.reference.spec, self.reference.engine
        assert_same_ids(spec, texts, encoder=self.encoder, reference=engine)


@pytest.fixture(scope="module", params=[*real.NAMES, *(f"{name}.gguf" for name in GGUF)])
def loaded(request):
    name = request.param
    if name in real.NAMES:
        path = real.tokenizer_path(name)
    else:
        path = request.getfixturevalue("data") / "ggml-vocab" / f"ggml-vocab-{name}"
    reference = tokwright.load(f"reference:{path}")
    return Loaded(name, reference, FastEncoder(reference.spec.plain))


@cache
def corpus_sample():
    samples = (Random(0).sample(real.corpus_texts(name), 8) for name in (*real.CORPORA, "udhr"))
    return [text[:2_500] for sample in samples for text in sample]


def test_hard_and_generated_text(loaded):
    thorough = [*RUNS.values(), *character_texts()] if loaded.name in ONE_OF_EACH_KIND else []
    loaded.check([*HARD_TEXTS, *generated_texts(500), *thorough, LONGEST_RUNS.get(loaded.name, "")])


def test_corpus_text(loaded, data):
    loaded.check(corpus_sample())


def test_added_tokens_among_text_with_specials_parsed(loaded):
    spec, random = loaded.reference.spec, Random(0)
    tokens = [token.content for token in spec.added_tokens]
    tokens = [*tokens[:3], *random.choices(tokens or ["<s>"], k=20)]
    parts = [*tokens, *(token[:-1] for token in tokens[:5]), *generated_texts(10), *"    \n\t▁aé"]
    texts = ["".join(random.choices(parts, k=random.randint(1, 6))) for _ in range(300)]
    loaded.check(texts)
    assert_same_ids(spec, [*texts, *HARD_TEXTS], parse=True, reference=loaded.reference.engine)


def test_decoding(loaded):
    spec, random = loaded.reference.spec, Random(0)
    rows = loaded.reference.encode_batch(HARD_TEXTS).tolist()
    added = [token.id for token in spec.added_tokens[:5]]
    ids = [*added * 30, *range(300), *random.choices(range(spec.size), k=300)]
    rows += [random.choices(ids, k=random.randint(0, 6)) for _ in range(300)]
    assert_same_text(spec, rows, loaded.reference.engine)
