"""datatrove's tokenizer step over a folder of JSONL files: TOKENIZER EOS CORPUS OUT TASKS."""

import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens import DocumentTokenizer

if __name__ == "__main__":
    tokenizer, eos, corpus, out, tasks = sys.argv[1:]
    # `freeze` keeps the order by default, so the peer is spared its shuffle.
    step = DocumentTokenizer(f"{out}/tokens", tokenizer, eos_token=eos, shuffle_documents=False)
    LocalPipelineExecutor(
        [JsonlReader(corpus), step], tasks=int(tasks), logging_dir=f"{out}/logs"
    ).run()
