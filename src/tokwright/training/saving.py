"""The files of a tokenizer that was trained, extended or pruned."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokwright.errors import TokwrightError
from tokwright.formats import hf_folder
from tokwright.formats.hf_config import CONFIG, TOKEN_LISTS
from tokwright.models import SentencePiece, WordPiece
from tokwright.outputs import StrPath, new_folder
from tokwright.spec import Spec
from tokwright.training.report import REPORT_FILE, Adaptation, Training

_OPTIONAL_FILES = (
    "vocab.txt",
    "tokenizer.model",
    "chat_template.jinja",
    "new_tokens.json",
    "id_map.json",
)


def save_tokenizer(spec: Spec, folder: Path) -> str:
    """Write a folder for `AutoTokenizer`, and return the hash of its tokenizer.json."""
    folder.mkdir(exist_ok=True)
    hf_folder.write(spec, folder)
    config = json.loads((folder / CONFIG).read_bytes())
    named = {
        key: one for key, one in config.items() if key.endswith("_token") or key in TOKEN_LISTS
    }
    save_json(folder / "special_tokens_map.json", named, indent=2)
    if isinstance(spec.model, WordPiece):
        lines = "".join(f"{piece or ''}\n" for piece in spec.pieces)
        (folder / "vocab.txt").write_bytes(lines.encode())
    if isinstance(spec.model, SentencePiece):
        from tokwright.formats import sentencepiece_model

        (folder / "tokenizer.model").write_bytes(sentencepiece_model.write(spec))
    return hashlib.sha256((folder / "tokenizer.json").read_bytes()).hexdigest()


def save_json(path: Path, content: object, indent: int | None = None) -> None:
    path.write_bytes(json.dumps(content, ensure_ascii=False, indent=indent).encode() + b"\n")


def artifacts(folder: Path, below: str = "") -> dict[str, str]:
    """A key such as `tokenizer_json` for each file of a tokenizer, and for the report."""
    files = sorted(path for path in (folder / below).iterdir() if path.is_file())
    names = {path.name: path.relative_to(folder).as_posix() for path in files}
    return {
        key.replace(".", "_"): name for key, name in (names | {REPORT_FILE: REPORT_FILE}).items()
    }


def save_report(result: Training | Adaptation, folder: Path) -> None:
    (folder / REPORT_FILE).write_bytes(result.to_json().encode() + b"\n")


@contextmanager
def output_folder(out: StrPath, force: bool) -> Iterator[Path]:
    """Like `new_folder`, but no form of a replaced tokenizer stays beside the new one."""
    if Path(out).exists() and not Path(out).is_dir():
        raise TokwrightError(f"{out} is a file, and the output is a folder. Choose another name.")
    with new_folder(out, force) as folder:
        yield folder
        stale = [
            (made.parent / name).relative_to(folder)
            for made in folder.rglob("tokenizer.json")
            for name in _OPTIONAL_FILES
            if not (made.parent / name).exists()
        ]
    for path in stale:
        Path(out, path).unlink(missing_ok=True)
