import json
import pickle
import shlex
import sys
from dataclasses import replace
from functools import partial

import pytest

import tokwright
from tests import real
from tests.evaluation import naive
from tests.evaluation.documents import SAMPLE, texts_of, write_jsonl
from tokwright.engines.engine import PLAIN, Engine
from tokwright.errors import EngineMismatchError
from tokwright.evaluation import evaluate as module
from tokwright.evaluation import tally


def test_without_a_corpus_the_sample_is_used_and_labelled(published):
    result = tokwright.evaluate(published("gpt2"))
    assert "model-written" in result.corpus
    assert "model-written" in result.notes[0]
    assert (result.by, result.baseline, len(result.tokenizers[0].groups)) == (["lang"], "eng", 14)


def test_a_folder_is_grouped_by_the_path_below_it(published, tmp_path):
    (tmp_path / "sub").mkdir()
    write_jsonl(tmp_path / "a.jsonl", SAMPLE[:8])
    (tmp_path / "sub" / "b.txt").write_text("hello world\n\nhello\n", encoding="utf-8")
    groups = tokwright.evaluate(published("gpt2"), tmp_path).tokenizers[0].groups
    assert {name: one.documents for name, one in groups.items()} == {"a.jsonl": 8, "sub/b.txt": 2}
    assert groups["sub/b.txt"].tokens == 3


def test_a_fields_values_are_in_natural_order_with_the_missing_last(published):
    documents = [{"text": "a"}, *({"text": "b", "part": part} for part in (10, 9, "Z", "a"))]
    groups = tokwright.evaluate(published("gpt2"), documents, by="part").tokenizers[0].groups
    assert list(groups) == ["9", "10", "a", "Z", "(missing)"]


def test_a_generator_is_read_once_for_all_tokenizers(published):
    texts = texts_of(SAMPLE)
    result = tokwright.evaluate([published("gpt2"), published("mbert")], iter(texts))
    expected = [sum(naive.count(name, text) for text in texts) for name in ("gpt2", "mbert")]
    assert [one.total.tokens for one in result.tokenizers] == expected


def test_no_figure_depends_on_batches_threads_or_pickling(published, tmp_path, monkeypatch):
    path = write_jsonl(tmp_path / "corpus.jsonl", SAMPLE * 10)
    options = {"by": "lang", "parallel": "article", "baseline": "eng", "metrics": "all"}
    toks = [tokwright.load(f"fast:{published(name).name}") for name in ("gpt2", "mbert")]
    run = partial(tokwright.evaluate, toks, path, **options)
    expected = run(threads=1)

    def in_small_batches(function, corpus, *, fields, **_):
        """As a cluster runs a job: other cuts, and everything through pickle."""
        function = pickle.loads(pickle.dumps(function))
        for batch in corpus.batches(fields):
            for start in range(0, len(batch), 37):
                rows = slice(start, start + 37)
                part = replace(
                    batch,
                    texts=batch.texts.slice(rows.start, rows.stop),
                    positions=batch.positions[rows],
                    columns={name: column[rows] for name, column in batch.columns.items()},
                )
                yield pickle.loads(pickle.dumps(function(part)))

    assert run(threads=3) == expected
    monkeypatch.setattr(module, "map_batches", in_small_batches)
    assert run(ray="elsewhere") == expected
    assert run() == expected


def test_a_job_is_redone_from_the_start_after_an_engine_is_caught_out(published):
    gpt2 = published("gpt2")

    class WrongAtFirst(Engine):
        name, decode, calls = "reference", gpt2.engine.decode, 0

        def encode(self, batch, specials=PLAIN):
            self.calls += 1
            if self.calls == 2:
                raise EngineMismatchError("caught out")
            return gpt2.engine.encode(batch, specials)

    flawed = tokwright.Tokenizer("flawed", WrongAtFirst(), gpt2.source)
    result = tokwright.evaluate(flawed, ["hello" + " hello" * 999] * 200, threads=1)
    assert result.tokenizers[0].total.tokens == 200_000


@pytest.mark.parametrize("name", ["gpt2", "mbert"])
def test_both_special_options_give_the_totals_of_transformers(published, name):
    from transformers import AutoTokenizer

    texts = [*texts_of(SAMPLE), "a <|endoftext|> [SEP] <s>old</s> b"]
    theirs = AutoTokenizer.from_pretrained(real.tokenizer_path(name).parent)(texts)["input_ids"]
    result = tokwright.evaluate(published(name), texts, add_special_tokens=True, parse_special=True)
    assert result.tokenizers[0].total.tokens == sum(map(len, theirs))


@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        ("minilm", "hello world", 2),
        ("minilm", "a " * 500, 500),
        ("gpt2", "it ends with <|endoftext|> here", 11),
        ("mistral-v1", "<s>old</s>", 7),
        ("xlmr", "<s>old</s>", 7),
    ],
    ids=["padding", "truncation", "gpt2 special", "mistral special", "unigram special"],
)
def test_saved_state_and_spelled_specials_do_not_change_counts(published, name, text, tokens):
    assert tokwright.evaluate(published(name), [text]).tokenizers[0].total.tokens == tokens


def test_half_a_surrogate_pair_is_replaced_and_reported(published, tmp_path):
    path = tmp_path / "broken.jsonl"
    path.write_text('{"text":"a\\ud83db"}\n', encoding="utf-8")
    result = tokwright.evaluate(published("llama3"), path)
    assert (result.tokenizers[0].total.tokens, result.read.replaced_surrogates) == (3, 1)
    assert "Surrogate halves replaced with U+FFFD: 1." in result.notes


def test_a_lossy_winner_is_never_named_without_saying_so(published):
    named = {"gpt2": published("gpt2"), "t5": published("t5")}
    result = tokwright.evaluate(named, texts_of(SAMPLE, "cmn"))
    assert [one.lossy for one in result.tokenizers] == [False, True]
    assert result.summary.startswith("t5 needs the fewest tokens")
    assert "But it turns 9" in result.summary
    assert "gpt2 needs the fewest." in result.summary


def test_text_that_changes_without_any_unknown_is_lossy_too(published):
    texts = ["plain words"] * 20 + ["Capitals and\n    indentation"]
    (found,) = tokwright.evaluate(published("bert-uncased"), texts).tokenizers
    assert (found.total.unknown_tokens, found.lossy) == (0, True)
    assert not tokwright.evaluate(published("mistral-v1"), texts).tokenizers[0].lossy


def test_the_worst_documents_are_those_that_lose_most_and_then_the_densest(published):
    def order(one):
        text = one["text"]
        lost = naive.unknown_characters("mbert", text) / len(text)
        return len(text.encode()) < 64, -lost, len(text.encode()) / naive.count("mbert", text)

    documents = [{"id": "short", "text": "𓀀"}, *SAMPLE]
    (found,) = tokwright.evaluate(published("mbert"), documents, worst=12).tokenizers
    expected = [one["id"] for one in sorted(documents, key=order)[:12]]
    assert [one.id for one in found.worst_documents] == expected
    assert (
        found.worst_documents[0].unknown_characters > found.worst_documents[-1].unknown_characters
    )


def test_examples_show_different_scripts_with_the_real_ids(published):
    examples = tokwright.evaluate(published("gpt2")).tokenizers[0].examples
    assert [one.group for one in examples] == ["eng", "arb", "cmn", "hin", "jpn"]
    assert examples[0].text.endswith("every seat is taken")
    for one in examples:
        assert [token.id for token in one.tokens] == naive.encode("gpt2", one.text).ids


def test_the_same_name_twice_is_numbered_and_ties(published):
    result = tokwright.evaluate([published("gpt2")] * 2, ["hello"] * 9)
    assert result.tokenizers[1].name == result.tokenizers[0].name + " (2)"
    assert "the same number of tokens" in result.summary


def test_an_outside_program_gets_the_figures_that_need_no_vocabulary(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(
        "import json, sys\n"
        "for line in sys.stdin:\n"
        "    print(json.dumps({'ids': [*json.loads(line)['text'].encode()]}), flush=True)\n",
        encoding="utf-8",
    )
    result = tokwright.evaluate(f"exec:{shlex.join([sys.executable, str(program)])}", metrics="all")
    (found,) = json.loads(result.to_json())["tokenizers"]
    assert found["total"]["bytes_per_token"] == 1
    assert found["vocab_size"] is found["total"]["unknown_rate"] is None


def test_too_many_groups_are_refused(published, monkeypatch):
    monkeypatch.setattr(tally, "MAX_GROUPS", 100)
    with pytest.raises(tokwright.TokwrightError, match="more than 100 groups"):
        tokwright.evaluate(published("gpt2"), SAMPLE, by="id")
