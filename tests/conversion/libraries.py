"""What `convert` wrote, loaded by each format's own library as the docs tell users to."""

import json
import shutil
import unicodedata

import pytest
import tiktoken
import tokenizers
from tiktoken.load import load_tiktoken_bpe

import tokwright

needs_llama = pytest.mark.skipif(
    not shutil.which("llama-tokenize"), reason="needs llama.cpp's llama-tokenize on PATH"
)


def auto_tokenizer(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


def with_tokenizers(folder, texts):
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    return [row.ids for row in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


def with_transformers(folder, texts):
    return auto_tokenizer(folder)(texts, add_special_tokens=False)["input_ids"]


def with_tiktoken(file, texts):
    sidecar = json.loads(file.with_name(file.name + ".json").read_bytes())
    pipeline = sidecar["pipeline"]
    added = {token["content"]: token["id"] for token in pipeline.get("added_tokens", ())}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIKTOKEN_CACHE_DIR", "")
        ranks = load_tiktoken_bpe(str(file))
    encoding = tiktoken.Encoding(
        file.name,
        pat_str=sidecar["pattern"],
        mergeable_ranks=ranks,
        special_tokens=sidecar["special_tokens"] | added,
    )
    for step in pipeline.get("normalizers", ()):
        texts = [unicodedata.normalize(step["type"], text) for text in texts]
    allowed = encoding.special_tokens_set
    return [encoding.encode(text, allowed_special=allowed) for text in texts]


def with_llama_cpp(file, texts):
    return tokwright.load(f"llama.cpp:{file}").encode_batch(texts, parse_special=True).tolist()
