"""Runs beside megatron-core and datatrove: their readers on our files, then their writers."""

import json
import sys
from pathlib import Path

import numpy as np
import tokenizers
import torch
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens import DocumentTokenizer, MegatronDocumentTokenizer
from datatrove.pipeline.tokens.merger import get_data_reader, load_doc_ends
from datatrove.utils.dataset import DatatroveFolderDataset
from megatron.core.datasets.indexed_dataset import DType, IndexedDataset, IndexedDatasetBuilder


def read_ours(folder):
    found = {"megatron": [], "datatrove": [], "windows": []}
    for index in sorted(folder.glob("ours-megatron/*.idx")):
        dataset = IndexedDataset(str(index.with_suffix("")))
        assert dataset.document_indices.tolist() == list(range(len(dataset) + 1))
        found["megatron"] += [dataset[number].tolist() for number in range(len(dataset))]
    for path in sorted(folder.glob("ours-datatrove/*.ds")):
        width = int(Path(f"{path}.metadata").read_text().splitlines()[0].split("|")[-1])
        ends = load_doc_ends(Path(f"{path}.index").open("rb"))  # noqa: SIM115
        documents = get_data_reader(path.open("rb"), ends, width)
        found["datatrove"] += [np.frombuffer(one, f"<u{width}").tolist() for one in documents]
    windows = DatatroveFolderDataset(str(folder / "ours-datatrove"), 15, token_size=width)
    found["windows"] = [windows[number]["input_ids"].tolist() for number in range(len(windows))]
    (folder / "read.json").write_text(json.dumps(found))


def write_theirs(folder, tokenizer, eos):
    def documents():
        return JsonlReader(str(folder), recursive=False, glob_pattern="corpus.jsonl").run()

    DocumentTokenizer(
        str(folder / "datatrove"), tokenizer, eos_token=eos, seed=1, max_tokens_per_file=20_000
    ).run(documents())
    MegatronDocumentTokenizer(str(folder / "datatrove-megatron"), "x", tokenizer, eos).run(
        documents()
    )

    library = tokenizers.Tokenizer.from_file(tokenizer)
    dtype = DType.optimal_dtype(library.get_vocab_size())
    (folder / "megatron").mkdir()
    builder = IndexedDatasetBuilder(str(folder / "megatron/text_document.bin"), dtype)
    for document in documents():
        ids = library.encode(document.text, add_special_tokens=False).ids
        ids.append(library.token_to_id(eos))
        builder.add_document(torch.tensor(ids), [3, len(ids) - 3])
    builder.finalize(str(folder / "megatron/text_document.idx"))


for job in json.loads(sys.argv[1]):
    read_ours(Path(job[0]))
    write_theirs(Path(job[0]), *job[1:])
