"""The usual way to get characters per token: `transformers_script.py TOKENIZER FOLDER`."""

import json
import sys
from pathlib import Path

from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
characters = tokens = 0
for path in sorted(Path(sys.argv[2]).glob("*.jsonl")):
    with path.open(encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in file]
    # In batches, or ten times the corpora would not fit in memory.
    for start in range(0, len(texts), 1000):
        tokens += sum(map(len, tokenizer(texts[start : start + 1000])["input_ids"]))
    characters += sum(map(len, texts))
print(json.dumps({"tokens": tokens, "characters_per_token": characters / tokens}))
