import json
import pickle
import random
import string
import subprocess
import sys
from collections import Counter
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

from tests.training import texts
from tests.training.texts import documents, files, library, mixed, records, saved_model
from tokwright import TokwrightError, train
from tokwright.batch import TextBatch
from tokwright.corpus.mapping import map_batches
from tokwright.training import intake
from tokwright.training.sampling import Candidates, Sample
from tokwright.training.text_tables import summed


def random_lines(count, length):
    letters = np.random.default_rng(0).integers(97, 123, (count, length), np.uint8)
    return [row.tobytes().decode() for row in letters]


@pytest.mark.parametrize("limits", [(7, 10**6), (10**6, 90), (5, 1)])
def test_a_sample_is_the_lowest_draws_however_they_arrive(limits):
    chance = random.Random(0)
    items = [(chance.random(), "x" * chance.randint(2, 20) + str(n)) for n in range(300)]
    ranked = [text for _, text in sorted(items)][: limits[0]]
    fitting = [
        t for n, t in enumerate(ranked) if not n or len("".join(ranked[: n + 1])) <= limits[1]
    ]
    for step in (1, 17, 300):
        sample = Sample(*limits)
        for start in range(0, 300, step):
            draws, part = zip(*items[start : start + step], strict=True)
            sample.add(Candidates(TextBatch.from_texts(part), np.array(draws)))
        found = [text for batch in sample.batches() for text in batch.to_texts()]
        assert found == [text for _, text in items if text in fitting]


def test_words_from_several_parts_are_summed():
    chance = random.Random(0)
    words = ["".join(chance.choices("aé", k=chance.randint(0, 11))) for _ in range(3000)]
    parts = [Counter(words[start::3]) for start in range(3)]
    table, counts = summed([(TextBatch.from_texts(p), np.array([*p.values()])) for p in parts])
    assert sorted(zip(table.to_texts(), counts, strict=True)) == sorted(Counter(words).items())


def test_the_seed_chooses_the_sample_and_not_the_tokenizer(tmp_path):
    first, second = (
        train("bpe", mixed(), tmp_path / f"{seed}", vocab_size=400, sample_size=50, seed=seed)
        for seed in (1, 2)
    )
    assert first.statistics.total_lines_sampled == second.statistics.total_lines_sampled == 50
    assert first.statistics != second.statistics
    assert saved_model(tmp_path / "1") == saved_model(tmp_path / "2")


def test_the_hash_follows_the_texts(tmp_path):
    corpora = (["ab", "c"], [{"text": "ab"}, {"text": "c"}], ["a", "bc"], ["c", "ab"])
    hashes = [train("bpe", one, tmp_path / f"{n}").corpus.hash for n, one in enumerate(corpora)]
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 3


def test_a_weight_is_the_same_as_repeating_the_text(tmp_path):
    weights = {"jpn": 1.5, "tha": 0, "eng": 0.5}
    train("bpe", records(), tmp_path / "t", vocab_size=2000, weights=weights, weight_by="lang")
    repeated = documents("jpn") * 3 + documents("eng")
    expected = texts.model_from_tokenizers(
        tmp_path / "t", repeated, vocab_size=2000, min_frequency=4
    )
    assert saved_model(tmp_path / "t")["merges"] == expected["merges"]


def test_weights_steer_sentencepiece_too(tmp_path):
    for name, weight in (("low", 0.3), ("high", 3)):
        options = {"weights": {"jpn": weight}, "weight_by": "lang"}
        train("unigram", records(), tmp_path / name, vocab_size=700, **options)
    low, high = (texts.token_count(tmp_path / one, documents("jpn")) for one in ("low", "high"))
    assert high < 0.9 * low


@pytest.mark.parametrize("fraction", [0.0001, 0.3, 0.9999])
def test_whole_groups_are_held_out_and_never_learned_from(tmp_path, fraction):
    letters = string.ascii_lowercase
    corpus = [{"text": f"{one * 2} {n}", "book": one} for one in letters for n in range(10)]
    result = train("wordpiece", corpus, tmp_path / "t", holdout=fraction, split_by="book")
    unseen = len(set(letters) - library(tmp_path / "t").get_vocab().keys())
    assert 0 < unseen < 26
    assert result.corpus.held_out_documents == result.holdout.unk_tokens_sampled == 10 * unseen
    assert result.holdout.coverage_rate == 0.5
    assert result.statistics.unk_tokens_sampled == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": 1}, "fraction"),
        ({"split_by": "book"}, "needs --holdout"),
        ({"holdout": 0.1, "split_by": "nope"}, "has no field 'nope'"),
        ({"holdout": 0.1, "split_by": "file"}, "only one value"),
        ({"weights": {"ja": 2}, "weight_by": "lang"}, "eng, jpn, tha"),
        ({"weights": {"eng": float("nan")}}, "weight of 'eng'"),
        ({"memory": "lots"}, "--memory"),
    ],
)
def test_a_bad_selection_is_explained(tmp_path, options, message):
    with pytest.raises(TokwrightError, match=message):
        train("bpe", records(), tmp_path / "t", **options)


def test_past_the_budget_the_rarest_words_go_whatever_the_threads(tmp_path):
    corpus = [f"{line} common words" for line in random_lines(12_000, 200)] + ["rareΩ"]
    for threads in (1, 3):
        options = {"vocab_size": 300, "memory": "1MB", "threads": threads, "sample_size": 9}
        result = train("wordpiece", corpus, tmp_path / f"{threads}", **options)
    assert files(tmp_path / "1") == files(tmp_path / "3")
    assert result.corpus.dropped_words > 11_000
    assert "memory budget" in result.warnings[0]
    assert {"common", "words", "Ω"} <= library(tmp_path / "1").get_vocab().keys()


def test_past_the_budget_sentencepiece_gets_a_sample(tmp_path):
    result = train("unigram", mixed(), tmp_path / "t", vocab_size=500, memory="1MB")
    assert 0 < result.corpus.dropped_documents < len(mixed())
    assert "memory budget" in result.warnings[0]


PEAK = """
import re, sys, tokwright
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
options = dict(memory="300MB", sample_size=10, threads=2)
tokwright.train("bpe", ["ab " * 9], sys.argv[2] + "0", **options)
before = peak()
print(tokwright.train("bpe", sys.argv[1], sys.argv[2], **options).vocab_size, peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
def test_random_lines_without_spaces_finish_within_the_budget(tmp_path):
    (tmp_path / "lines.txt").write_text("\n".join(random_lines(20_000, 2000)))
    command = [sys.executable, "-c", PEAK, tmp_path / "lines.txt", tmp_path / "t"]
    size, growth = map(int, subprocess.run(command, capture_output=True, check=True).stdout.split())
    assert size == 32_000
    assert growth < 300e6


def test_a_skipped_record_is_reported_without_its_folder(tmp_path):
    (tmp_path / "c.jsonl").write_text('{"text": "ab ab"}\n{bad\n')
    train("bpe", tmp_path / "c.jsonl", tmp_path / "t", skip_bad=True)
    report = (tmp_path / "t/tokenizer_report.json").read_text("utf-8")
    assert json.loads(report)["corpus"]["reading"]["skipped_examples"][0].startswith("c.jsonl")
    assert tmp_path.name not in report


def test_files_of_one_name_are_reported_without_their_common_folder(tmp_path):
    for folder in (tmp_path / "en", tmp_path / "ja"):
        folder.mkdir()
        (folder / "train.txt").write_text("ab ab")
        (folder / "logo.png").write_bytes(b"\x89PNG\0")
    weights = {str(tmp_path / "ja/train.txt"): 2}
    result = train("bpe", [tmp_path / "en", tmp_path / "ja"], tmp_path / "t", weights=weights)
    assert result.settings["weights"] == {str(Path("ja/train.txt")): 2}
    assert tmp_path.name not in (tmp_path / "t/tokenizer_report.json").read_text("utf-8")


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_work_that_is_sent_to_other_machines_writes_the_same_bytes(
    tmp_path, monkeypatch, algorithm
):
    def on_two_workers(function, corpus, *, ray, **options):
        workers = cycle([pickle.loads(pickle.dumps(function)) for _ in range(2)])
        return map_batches(lambda batch: next(workers)(batch), corpus, **options)

    (tmp_path / "c").mkdir()
    for part in range(6):
        (tmp_path / f"c/{part}.jsonl").write_text("\n".join(map(json.dumps, records()[part::6])))
    options = {"weights": {"jpn": 2}, "weight_by": "lang", "holdout": 0.1, "sample_size": 20}
    options |= {"vocab_size": 600, "threads": 1}
    train(algorithm, tmp_path / "c", tmp_path / "here", **options)
    monkeypatch.setattr(intake, "map_batches", on_two_workers)
    train(algorithm, tmp_path / "c", tmp_path / "there", ray="elsewhere", **options)
    assert files(tmp_path / "there") == files(tmp_path / "here")
