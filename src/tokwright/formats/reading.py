"""From a file, a folder, a Hub id, an alias or a live object to a Spec."""

import hashlib
from pathlib import Path

from tokwright.formats import tokenizer_json
from tokwright.formats.source import Source


def read_source(
    source: object, *, family: str | None = None, lowercase: bool | None = None
) -> Source:
    path = Path(str(source))
    if not path.exists():
        from huggingface_hub import hf_hub_download

        path = Path(hf_hub_download(str(source), "tokenizer.json"))
    path = path / "tokenizer.json" if path.is_dir() else path
    data = path.read_bytes()
    return Source(tokenizer_json.read(data), "hf", hashlib.sha256(data).hexdigest(), path)
