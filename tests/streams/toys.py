"""A small tokenizer and corpus, and readers of a stream that use none of the code under test."""

import json
import random

import numpy as np
import tokenizers

BOS, EOS = 0, 1
WORDS = [
    "the",
    "of",
    "cat",
    "stream",
    "token",
    "naïve",
    "東京",
    "は",
    "猫",
    "привет",
    "мир",
    "123",
    "def",
    "return",
    "\n",
]


def make_documents(count=40, seed=0):
    draw = random.Random(seed)
    return [
        {
            "id": f"doc{number}",
            "source": draw.choice(["web", "books"]),
            "text": f"{number} " + " ".join(draw.choices(WORDS, k=draw.randint(8, 30))),
        }
        for number in range(count)
    ]


DOCUMENTS = make_documents()


def make_tokenizer(path, size=320):
    made = tokenizers.Tokenizer(tokenizers.models.BPE())
    made.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    made.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=["<s>", "</s>", "<sep>"],
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    made.train_from_iterator([one["text"] for one in DOCUMENTS], trainer)
    made.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", BOS), ("</s>", EOS)]
    )
    made.save(str(path))
    return path


def reference_rows(tokenizer, documents=DOCUMENTS, before=(BOS,), after=(EOS,), parse=False):
    library = tokenizers.Tokenizer.from_file(str(tokenizer))
    library.encode_special_tokens = not parse
    encoded = library.encode_batch([one["text"] for one in documents], add_special_tokens=False)
    return [[*before, *one.ids, *after] for one in encoded]


def write_jsonl(path, documents):
    path.write_text("".join(json.dumps(one) + "\n" for one in documents), encoding="utf-8")
    return path


def records_of(folder):
    return [json.loads(line) for line in (folder / "splits.jsonl").read_bytes().splitlines()]


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_bytes())


def stored_rows(folder, dtype="<u4", header=0):
    """Each document's ids, in the order of splits.jsonl."""
    runs = {}
    for file in manifest_of(folder)["files"]:
        if "source" in file:
            ids = np.fromfile(folder / file["name"], dtype, offset=header).tolist()
            runs.setdefault((file["source"], file["split"]), []).extend(ids)
    return [
        runs[one["source"], one["split"]][one["split_offset"] :][: one["tokens"]]
        for one in records_of(folder)
    ]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def flip(path, at, bits=1):
    data = bytearray(path.read_bytes())
    data[at] ^= bits
    path.write_bytes(data)


def having(status, result):
    """The checks of a verification that have this status, by id."""
    return {check.id: check for check in result.checks if check.status == status}


def first_place(result, check):
    failure = having("fail", result)[check].failures[0]
    return failure.file, failure.document, failure.position
