"""Which files of a folder are tokenizers, and which of them wins."""

from pathlib import Path

FORMS = (
    "tokenizer.json",
    "tekken*.json",
    "tokenizer.model",
    "*.model",
    "*.model.v[0-9]*",
    "*.tiktoken",
    "vocab.json",
    "encoder.json",
    "vocab.txt",
)
"""File names, the preferred one first. They only find a file: its content tells its format."""

_LAST_RESORTS = ("*.pack", "*.bin.zst", "*.utok", "*.gguf")


def forms_in(folder: Path) -> list[list[Path]]:
    """A folder's tokenizer files, best first, in groups of those that nothing ranks apart."""
    groups: list[list[Path]] = []
    seen: set[Path] = set()
    for pattern in (*FORMS, *_LAST_RESORTS):
        found = sorted(path for path in folder.glob(pattern) if _is_form(path) and path not in seen)
        seen.update(found)
        groups += [found] if found else []
    return groups


def _is_form(path: Path) -> bool:
    return path.is_file() and not path.name.startswith(".")
