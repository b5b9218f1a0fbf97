import json
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models

import tokwright
from tests.parity.brute_force import ignore_merges_entries
from tokwright.engines.reference.with_tokenizers import build
from tokwright.formats.translation import as_tokenizers
from tokwright.parity.unmerged import unmerged_entries


def test_all_probes_of_llama3_are_the_entries_that_brute_force_finds(published, tmp_path):
    spec = as_tokenizers(published("llama3").spec)
    merging = build(replace(spec, model=replace(spec.model, ignore_merges=False)))
    expected = ignore_merges_entries(merging)
    assert expected[100937] == " nhiều"
    tokwright.fixtures(published("llama3"), tmp_path / "all.json", probes="all")
    cases = json.loads((tmp_path / "all.json").read_text())["cases"]
    probes = {one["text"]: one["ids"] for one in cases if "ignore_merges" in one.get("proves", "")}
    assert {ids[0]: text for text, ids in probes.items() if "龘" not in text} == expected
    assert len(probes) == 3 * len(expected)


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), max_size=12), st.randoms())
def test_unmerged_entries_are_those_that_the_library_cuts_up(choices, random):
    pieces, merges = ["a", "b"], []
    for choice in choices:
        pair = tuple(pieces[index % len(pieces)] for index in choice)
        if pair not in merges:
            merges.append(pair)
            pieces = list(dict.fromkeys([*pieces, "".join(pair)]))
    random.shuffle(merges)
    library = Tokenizer(models.BPE({piece: id_ for id_, piece in enumerate(pieces)}, merges))
    expected = [id_ for id_, piece in enumerate(pieces) if library.encode(piece).ids != [id_]]
    assert unmerged_entries(tokwright.load(library).spec) == expected
