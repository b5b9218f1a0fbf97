"""The formats that can be written, and what a user of each must know."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tokwright.errors import UnsupportedError
from tokwright.formats import hf_folder, pack, rank_file, sidecar, utok_pack, vocab_files
from tokwright.formats.patterns import patterns_of
from tokwright.formats.translation import as_ranks
from tokwright.spec import Spec


@dataclass(frozen=True)
class Target:
    write: Callable[[Spec, Path], list[str]]
    """Writes a Spec to a path, and gives notes for the user."""
    is_folder: bool = False


def _hf(spec: Spec, folder: Path) -> list[str]:
    hf_folder.write(spec, folder)
    return []


def _vocab(spec: Spec, folder: Path) -> list[str]:
    path = vocab_files.write(spec, folder)
    if not sidecar.path_for(path).exists():
        return []
    return [
        "No class of transformers builds this pipeline from vocabulary files. "
        f"Other programs must take it from {sidecar.path_for(path).name}."
    ]


def _pack(spec: Spec, path: Path) -> list[str]:
    path.write_bytes(pack.write(spec))
    return []


def _tiktoken(spec: Spec, path: Path) -> list[str]:
    ranked = as_ranks(spec)
    if (stages := len(patterns_of(ranked))) != 1:
        raise UnsupportedError(f"It splits text in {stages} stages, and tiktoken in one.")
    path.write_bytes(rank_file.write(ranked.model.pieces))
    return _beside_ranks(spec, ranked, path)


def _utok(spec: Spec, path: Path) -> list[str]:
    ranked = as_ranks(spec)
    path.write_bytes(utok_pack.write(ranked.model.pieces))
    return _beside_ranks(spec, ranked, path)


def _beside_ranks(spec: Spec, ranked: Spec, path: Path) -> list[str]:
    sidecar.write_beside(ranked, path)
    notes = []
    if lost := ranked.pieces.count(None) + spec.size - ranked.size - spec.pieces.count(None):
        notes.append(f"{lost:,} tokens that merging never reaches are left out; no id moves.")
    if spec.normalizers:
        steps = ", ".join(step["type"] for step in spec.normalizers)
        notes.append(f"Ranks have no normalizer: other programs must apply {steps} first.")
    if plain := sum(not token.special for token in spec.added_tokens):
        notes.append(
            f"{plain:,} added tokens match in any text. They are in the sidecar, and other "
            "programs must cut them out first, as tiktoken does with allowed special tokens."
        )
    return notes


def _gguf(spec: Spec, path: Path) -> list[str]:
    from tokwright.formats import gguf_file

    gguf_file.write(spec, path)
    if "chat_template" in spec.config:
        return ["Of the named chat templates, only the default one is written."]
    return []


TARGETS = {
    "hf": Target(_hf, is_folder=True),
    "tiktoken": Target(_tiktoken),
    "gguf": Target(_gguf),
    "vocab": Target(_vocab, is_folder=True),
    "pack": Target(_pack),
    "utok": Target(_utok),
}
