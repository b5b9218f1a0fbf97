"""`convert`: write aside, read back, compare ids, and only then put the files in place."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tokwright.conversion.checking import compare_with_source
from tokwright.conversion.results import Conversion, ConversionRefusedError
from tokwright.conversion.targets import TARGETS
from tokwright.errors import TokwrightError, UnsupportedError, VocabularyError
from tokwright.formats import hf_config, sidecar
from tokwright.formats.folders import forms_in
from tokwright.formats.reading import read_source
from tokwright.loading import TokenizerLike, load
from tokwright.outputs import StrPath, check_free, new_file, new_folder
from tokwright.results import signature
from tokwright.spec import Spec

# With --force, these parts of the tokenizer that is replaced would be read as parts of the new one.
_STALE = (
    hf_config.CHAT_TEMPLATE,
    f"{hf_config.NAMED_TEMPLATES}/*.jinja",
    *(sidecar.path_for(Path(name)).name for name in ("vocab.txt", "vocab.json")),
)


def convert(
    tokenizer: TokenizerLike,
    out: StrPath,
    to: str,
    *,
    allow_differences: bool = False,
    force: bool = False,
) -> Conversion:
    """Write a tokenizer as `hf`, `tiktoken`, `gguf`, `vocab`, `pack` or `utok`.

    If the result gives other ids than the source, for a cause that is not the target library's
    own, nothing is written and `ConversionRefusedError` is raised, unless `allow_differences`.
    """
    if to not in TARGETS:
        raise TokwrightError(f"There is no format {to!r}. Choose from {', '.join(TARGETS)}.")
    check_free(out, force)
    source = load(tokenizer)
    spec, path = source.spec, Path(out)
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, path.resolve().name)
        try:
            notes, copy = _write_draft(spec, draft, to)
        except (UnsupportedError, VocabularyError) as error:
            reason = str(error).removeprefix(f"{draft}: ")
            raise UnsupportedError(
                f"{source.name} cannot be written as {to}. {reason} A pack holds any tokenizer."
            ) from error
        cases, causes = compare_with_source(spec, copy, to)
        result = Conversion(
            signature([source.sha256], to=to),
            source.name,
            source.sha256,
            source.source.format if source.source else "",
            to,
            len(spec.model.pieces),
            spec.size,
            {},
            cases,
            causes,
            notes + _dropped_state(spec, copy),
        )
        if not result.ok and not allow_differences:
            raise ConversionRefusedError(_refusal(result), result)
        files = (_place_folder if draft.is_dir() else _place_files)(draft, path, force)
    sizes = {str(file): file.stat().st_size for file in files}
    return replace(result, files=sizes, notes=result.notes + _shadowed(path, files))


def _write_draft(spec: Spec, draft: Path, to: str) -> tuple[list[str], Spec]:
    if TARGETS[to].is_folder:
        draft.mkdir()
    notes = TARGETS[to].write(spec, draft)
    return notes, read_source(draft).spec


def _dropped_state(spec: Spec, copy: Spec) -> list[str]:
    dropped = [name for name in spec.saved_state if name not in copy.saved_state]
    return [f"The saved {' and '.join(dropped)} settings are left out."] if dropped else []


def _refusal(result: Conversion) -> str:
    cause = result.causes[0]
    example = cause.examples[0]
    option = " with --parse-special" * example.parse_special
    option += " with --add-special-tokens" * example.add_special_tokens
    return (
        f"As {result.target}, {result.tokenizer} gives other ids on {cause.texts:,} of "
        f"{result.cases:,} test texts, so nothing was written. For example, {example.text!r}"
        f"{option} is {example.expected} in the source and would be {example.actual}. "
        f"{cause.explanation} Choose another format, or pass --allow-differences."
    )


def _place_files(draft: Path, out: Path, force: bool) -> list[Path]:
    places = {draft: out}
    if sidecar.path_for(draft).exists():
        places[sidecar.path_for(draft)] = sidecar.path_for(out)
    with ExitStack() as stack:
        for file, place in places.items():
            shutil.copyfile(file, stack.enter_context(new_file(place, force)))
    return list(places.values())


def _place_folder(draft: Path, out: Path, force: bool) -> list[Path]:
    if out.is_file():
        raise TokwrightError(f"{out} is a file, and this format is a folder. Choose another name.")
    files = [out / file.name for file in sorted(draft.iterdir())]
    with new_folder(out, force) as scratch:
        for file in files:
            shutil.copyfile(draft / file.name, scratch / file.name)
    for stale in {file for pattern in _STALE for file in out.glob(pattern)}.difference(files):
        stale.unlink()
    return files


def _shadowed(out: Path, files: list[Path]) -> list[str]:
    winners = [path for group in forms_in(out)[:1] for path in group if path not in files]
    return [f"{path} was already there, and wins when the folder is loaded." for path in winners]
