"""The libraries of the grid: where each is installed, and where it is worth running."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import tokwright
from benchmarks.environments import FOLDER, python_with
from benchmarks.inputs import as_tokenizer_json
from tests import real
from tokwright.formats.patterns import patterns_of
from tokwright.outputs import write_file

US = "tokwright"
_BYTE_LEVEL = ("gpt2", "llama3", "qwen", "deepseek", "o200k")
TOKENIZERS = (*_BYTE_LEVEL, "mistral-v1", "mbert", "xlmr")


@dataclass(frozen=True)
class Library:
    name: str
    version: str
    loads: tuple[str, ...]
    contends: tuple[str, ...]
    """The tokenizers on which its bulk encoding comes near the best peer's on some corpus."""
    counts: bool = False
    """Whether it has a call that counts without returning ids."""

    @property
    def python(self) -> Path:
        if self.name == US:
            return Path(sys.executable)
        return python_with(f"{self.name}=={self.version}", "numpy")

    def file(self, tokenizer: str) -> Path:
        # fastokens refuses a tokenizer.json with holes in its id space, which o200k has.
        if self.name in (US, "sentencepiece") or (self.name, tokenizer) == ("fastokens", "o200k"):
            return real.tokenizer_path(tokenizer)
        if self.name == "tiktoken":
            return _ranks_and_pattern(tokenizer)
        return as_tokenizer_json(tokenizer)


_BPE = (*_BYTE_LEVEL, "mistral-v1")
LIBRARIES = {
    library.name: library
    for library in (
        Library(US, "", TOKENIZERS, TOKENIZERS, counts=True),
        Library("tokenizers", "1.0.1", TOKENIZERS, TOKENIZERS),
        Library("fastokens", "0.3.5", _BPE, _BPE),
        Library("gigatoken", "0.10.0", _BPE, _BPE),
        Library("tokie", "0.3.0", TOKENIZERS, TOKENIZERS, counts=True),
        Library("nanotoken", "0.1.0", ("mbert",), ("mbert",)),
        Library("tiktoken", "0.14.0", ("gpt2", "llama3", "qwen", "o200k"), ()),
        Library("sentencepiece", "0.2.3", ("mistral-v1",), ()),
    )
}


def _ranks_and_pattern(tokenizer: str) -> Path:
    """tiktoken has no file that holds both."""
    tok = tokwright.load(real.tokenizer_path(tokenizer))
    path = FOLDER / "tokenizers" / tok.sha256[:16] / "tiktoken.json"
    if not path.exists():
        tokens = tok.vocabulary.token_bytes[: len(tok.spec.model.pieces)]
        ranks = {token.hex(): rank for rank, token in enumerate(tokens) if token}
        (pattern,) = patterns_of(tok.spec)
        write_file(path, json.dumps({"ranks": ranks, "pattern": pattern}), force=True)
    return path
