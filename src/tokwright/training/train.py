"""From a corpus to a tokenizer that is ready to ship."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tokwright.corpus.reader import CorpusLike, Progress
from tokwright.formats.translation import as_tokenizers
from tokwright.loading import TokenizerLike, load
from tokwright.outputs import StrPath
from tokwright.results import signature
from tokwright.spec import Spec
from tokwright.tokenizer import redo_on_mismatch
from tokwright.training import vocabularies
from tokwright.training.blanks import blank_spec, is_sentencepiece_style
from tokwright.training.design import Design, parse_sizes
from tokwright.training.intake import Intake, Machines
from tokwright.training.report import CurvePoint, SentencePieceNotes, SizeResult, Training
from tokwright.training.saving import artifacts, output_folder, save_report, save_tokenizer
from tokwright.training.selection import open_corpus
from tokwright.training.statistics import (
    count_differences,
    longest_tokens,
    measure_samples,
    running,
)

log = logging.getLogger(__name__)

_HOLDOUT_FOR_SIZES = 0.05


def train(
    algorithm: str,
    corpus: CorpusLike,
    out: StrPath,
    *,
    vocab_size: int | str | Sequence[int] | None = None,
    sentencepiece: bool = False,
    like: TokenizerLike | None = None,
    min_frequency: int | None = None,
    max_token_length: int | None = None,
    character_coverage: float | None = None,
    lowercase: bool = False,
    family: str | None = None,
    pattern: str | None = None,
    special_tokens: Sequence[str] = (),
    reserved: int = 0,
    bos: str | None = None,
    eos: str | None = None,
    pad: str | None = None,
    unk: str | None = None,
    chat_template: str | Path | None = None,
    force: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Training:
    """Train a `bpe`, `wordpiece` or `unigram` tokenizer, and write it to the folder `out`.

    `options` choose the documents (`weights`, `weight_by`, `holdout`, `split_by`, `sample_size`,
    `seed`, `memory`) or say how to read them, as for `Corpus`.
    """
    model = None if like is None else load(like)
    algorithm = algorithm.lower()
    if model and algorithm != "wordpiece":
        sentencepiece |= is_sentencepiece_style(model.spec)
    if chat_template is not None:
        from tokwright.training.chat_template import template_text

        chat_template = template_text(chat_template)
    design = Design(
        algorithm,
        vocab_size=parse_sizes(vocab_size),
        sentencepiece=sentencepiece,
        min_frequency=min_frequency,
        max_token_length=max_token_length,
        character_coverage=character_coverage,
        lowercase=lowercase,
        family=family,
        pattern=pattern,
        special_tokens=[special_tokens] if isinstance(special_tokens, str) else [*special_tokens],
        reserved=reserved,
        bos=bos,
        eos=eos,
        pad=pad,
        unk=unk,
        chat_template=chat_template,
    ).completed()
    blank = blank_spec(design, model.spec if model else None)
    vocabularies.check_room_for_bytes(blank, min(design.vocab_size))
    if len(design.vocab_size) > 1 and options.get("holdout") is None:
        options["holdout"] = _HOLDOUT_FOR_SIZES
    documents, selection = open_corpus(corpus, options)
    settings = asdict(design) | {"like": model and model.sha256}
    settings["chat_template"] = blank.chat_template is not None
    machines = Machines(threads, ray, progress)
    with output_folder(out, force) as folder:
        words = None if design.sentencepiece else blank
        intake = redo_on_mismatch(lambda: Intake(documents, selection, words, machines))
        result = _learn_and_save(blank, design, intake, folder, settings)
        save_report(result, folder)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result


def _learn(blank: Spec, design: Design, intake: Intake) -> tuple[list[Spec], list[CurvePoint]]:
    if design.sentencepiece:
        from tokwright.training.with_sentencepiece import learn_sentencepiece

        return [learn_sentencepiece(blank, design, size, intake) for size in design.vocab_size], []
    if design.algorithm == "wordpiece":
        return vocabularies.learn_wordpiece(blank, design, intake), []
    return vocabularies.learn_bpe(blank, design, intake)


def _learn_and_save(
    blank: Spec, design: Design, intake: Intake, folder: Path, settings: dict[str, Any]
) -> Training:
    specs, curve = _learn(blank, design, intake)
    sizes, hashes = [], []
    for requested, spec in zip(design.vocab_size, specs, strict=True):
        below = str(requested) if len(specs) > 1 else "."
        hashes.append(save_tokenizer(spec, folder / below))
        tokenizer = running(as_tokenizers(spec))
        sizes.append(SizeResult(requested, spec.size, below, *measure_samples(tokenizer, intake)))
    notes = None
    if design.sentencepiece:
        sample = intake.sample("training") + intake.sample("holdout")
        differing = count_differences(tokenizer, running(spec), sample, intake.machines.threads)
        notes = SentencePieceNotes(intake.space_marks, sum(map(len, sample)), differing)
    summary, selection = intake.summary(), intake.selection
    return Training(
        signature(
            hashes, corpus=summary.hash[:12], sample=selection.sample_size, seed=selection.seed
        ),
        design.algorithm,
        spec.size,
        num_special_tokens=sum(token.special for token in spec.added_tokens),
        lowercase=design.lowercase or _lowercases(spec),
        artifacts=artifacts(folder, below),
        settings=settings | intake.settings(),
        corpus=summary,
        statistics=sizes[-1].statistics,
        holdout=sizes[-1].holdout,
        sizes=sizes,
        curve=curve,
        longest_tokens=longest_tokens(tokenizer),
        sentencepiece=notes,
        warnings=intake.warnings() + _warnings(sizes, design, notes),
    )


def _lowercases(spec: Spec) -> bool:
    return any(step["type"] == "Lowercase" or step.get("lowercase") for step in spec.normalizers)


def _warnings(
    sizes: list[SizeResult], design: Design, notes: SentencePieceNotes | None
) -> list[str]:
    remedy = ", or lower --min-frequency" if (design.min_frequency or 0) > 1 else ""
    found = [
        f"The corpus is too small for {size.requested_size:,} entries: it gives "
        f"{size.vocab_size:,}. Add text{remedy}."
        for size in sizes
        if size.vocab_size < size.requested_size
    ]
    if notes and notes.literal_space_marks:
        found.append(
            f"The corpus holds ▁ {notes.literal_space_marks:,} times. SentencePiece decodes it as "
            "a space; byte-level BPE keeps it."
        )
    return found
