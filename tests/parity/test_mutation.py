"""Fixtures and `diff` against single-feature mutants of seven published tokenizers.

A share of the mutants runs by default. Set TOKWRIGHT_ALL_MUTANTS=1 for all of them.
"""

import os
from dataclasses import replace
from functools import lru_cache
from random import Random

import numpy as np
import pytest

import tokwright
from tests import real
from tests.parity.mutants import changes_ids, mutants
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Ranks

EVERYTHING = bool(os.environ.get("TOKWRIGHT_ALL_MUTANTS"))
SHARE = {
    "gpt2": ("digits \\p{N}{1,4}",),
    "llama3": ("ignore_merges",),
    "qwen": (),
    "deepseek": (),
    "mbert": ("strip_accents", "single_word"),
    "xlmr": (),
    "mistral-v1": ("byte_fallback", "add_dummy_prefix"),
}
NAMES = [name for name, share in SHARE.items() if share or EVERYTHING]


@lru_cache(1)
def editable(name):
    """The published tokenizer, in a form that has every flag: ranks have no `ignore_merges`."""
    spec = tokwright.load(real.tokenizer_path(name)).spec
    return as_tokenizers(spec) if isinstance(spec.model, Ranks) else spec


def faults(original, mutant, fixtures):
    mutated = tokwright.load(mutant.spec)
    caught = not tokwright.check(mutated, fixtures).ok
    if not caught and not changes_ids(original, mutant.spec):
        print(f"{mutant.name}: changes no ids")
        return
    if not caught:
        yield "the fixtures miss it"
    found = tokwright.diff(original, mutated).differences
    named = [one.text for one in found if mutant.cause in one.cause]
    if not named:
        yield f"diff names { ({one.cause for one in found}) }"
    elif min(map(len, named)) > max(12, mutant.shortest):
        yield f"the shortest input is {min(named, key=len)!r}"
    print(
        f"{mutant.name}: {min(named, key=len, default=None)!r} { ({one.cause for one in found}) }"
    )


@pytest.mark.parametrize("name", NAMES)
def test_fixtures_catch_each_mutant_and_diff_names_it_briefly(name, tmp_path):
    original, file = editable(name), tmp_path / "fixtures.json"
    assert tokwright.fixtures(original, file).cases < 500
    chosen = [one for one in mutants(original) if EVERYTHING or one.name in SHARE[name]]
    assert len(chosen) >= len(SHARE[name])
    assert [(one.name, fault) for one in chosen for fault in faults(original, one, file)] == []


@pytest.mark.parametrize("name", NAMES if EVERYTHING else ["mistral-v1"])
def test_a_tokenizer_against_itself_or_its_conversion_shows_nothing(name, published, tmp_path):
    tok = published(name)
    tokwright.convert(tok, tmp_path / "converted", to="hf" if name != "mistral-v1" else "pack")
    for other in (real.tokenizer_path(name), tmp_path / "converted"):
        result = tokwright.diff(tok, other)
        assert result.differences == []
        assert result.cases > 2000


def with_merges(spec, merges):
    return replace(spec, model=replace(spec.model, merges=merges))


@pytest.mark.parametrize("seed", range(6 if EVERYTHING else 1))
@pytest.mark.parametrize("name", ["gpt2", "llama3"] if EVERYTHING else ["gpt2"])
def test_diff_finds_one_dropped_merge(name, seed):
    spec = editable(name)
    rank = Random(seed).randrange(len(spec.model.merges))
    mutant = with_merges(spec, np.delete(spec.model.merges, rank, axis=0))
    found = tokwright.diff(spec, mutant).differences
    assert {one.cause for one in found} == {"merges"}


@pytest.mark.parametrize("seed", range(6 if EVERYTHING else 1))
def test_diff_finds_two_swapped_merges(seed):
    """Merges x + a and a + y compete in x a y, which the tokenizers library confirms."""
    spec, random = editable("gpt2"), Random(seed)
    merges, tokens = spec.model.merges, tokwright.load(spec).vocabulary.token_bytes
    while True:
        first = random.randrange(len(merges))
        for second in np.flatnonzero(merges[:, 0] == merges[first, 1])[-1:]:
            text = (tokens[merges[first, 0]] + tokens[merges[second, 2]]).decode(errors="ignore")
            swapped = merges.copy()
            swapped[[first, second]] = merges[[second, first]]
            mutant = with_merges(spec, swapped)
            if changes_ids(spec, mutant, [text]):
                assert {one.cause for one in tokwright.diff(spec, mutant).differences} == {"merges"}
                return
