"""Against megatron-core's and datatrove's own code, which runs in an environment of its own."""

import json
import shutil
import subprocess
from itertools import chain
from pathlib import Path

import pytest

from benchmarks.environments import python_with
from tests import real
from tests.streams import toys
from tokwright import freeze, verify

TRAINERS = ("megatron-core==0.21.0", "torch==2.16.0", "datatrove==0.10.1", "tokenizers==0.23.3")
# One vocabulary that fits 16 bits and one that does not, each with its EOS.
ENDINGS = {"gpt2": ("<|endoftext|>", 50256), "deepseek": ("<｜end▁of▁sentence｜>", 1)}
WRITERS = ["megatron", "datatrove", "datatrove-megatron"]


def trainers_python():
    return python_with(*TRAINERS, "orjson", "regex")


@pytest.fixture(scope="module")
def documents(data):
    return [{"id": n, "text": text} for n, text in enumerate(real.corpus_texts("udhr")[::60])]


@pytest.fixture(scope="module")
def folders(documents, published, tmp_path_factory):
    made = {name: tmp_path_factory.mktemp(name) for name in ENDINGS}
    for name, folder in made.items():
        corpus = toys.write_jsonl(folder / "corpus.jsonl", documents)
        for layout in ("megatron", "datatrove"):
            options = {"format": layout, "bos": "none", "eos": ENDINGS[name][0]}
            freeze(published(name), corpus, folder / f"ours-{layout}", shard_size="20k", **options)
    jobs = [[str(made[name]), str(real.tokenizer_path(name)), ENDINGS[name][0]] for name in made]
    script = Path(__file__).with_name("trainers.py")
    subprocess.run([trainers_python(), script, json.dumps(jobs)], check=True)
    return made


@pytest.mark.parametrize("name", ENDINGS)
def test_their_readers_give_the_reference_ids_from_our_files(folders, documents, name):
    expected = toys.reference_rows(real.tokenizer_path(name), documents, (), ENDINGS[name][1:])
    read = json.loads((folders[name] / "read.json").read_bytes())
    assert read["megatron"] == read["datatrove"] == expected
    assert list(chain(*read["windows"]))[:10_000] == list(chain(*expected))[:10_000]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", ENDINGS)
def test_we_verify_their_files_and_locate_damage(folders, documents, published, out, name, writer):
    shutil.copytree(folders[name] / writer, out)
    result = verify(out, tokenizer=published(name), corpus=documents)
    assert (result.ok, result.documents) == (True, len(documents))
    assert set(toys.having("skipped", result)) == {"hashes", "records", "tokenizer", "texts"}
    file = min(path for path in out.iterdir() if path.suffix in (".bin", ".ds"))
    toys.flip(file, 8)
    result = verify(out, tokenizer=published(name), corpus=documents)
    assert toys.first_place(result, "ids") == (file.name, "#0", 4 if name == "gpt2" else 2)
