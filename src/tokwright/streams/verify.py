"""Verifying a token stream: by itself, against its tokenizer, and against its corpus."""

from functools import partial
from typing import Any

from tokwright.corpus.mapping import map_batches
from tokwright.corpus.reader import Corpus, CorpusLike, Progress, as_corpus
from tokwright.errors import TokwrightError
from tokwright.loading import TokenizerLike, load
from tokwright.outputs import StrPath
from tokwright.results import signature
from tokwright.streams.checks import documents, files
from tokwright.streams.checks.corpus import CHECKS, Mapper, check_corpus
from tokwright.streams.checks.scanning import scan
from tokwright.streams.checks.verdicts import skipped
from tokwright.streams.discovery import StreamFiles, discover
from tokwright.streams.framing import Frame
from tokwright.streams.manifest import MANIFEST, RECORDS
from tokwright.streams.results import Failure, StreamCheck, Verification
from tokwright.streams.stream import Stream, form_with_hash, stored_tokenizer
from tokwright.tokenizer import Tokenizer, redo_on_mismatch


def verify(
    stream: StrPath,
    *,
    tokenizer: TokenizerLike | None = None,
    corpus: CorpusLike | None = None,
    dtype: str | None = None,
    bos: str | None = None,
    eos: str | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Verification:
    """Check a frozen folder, or Megatron, datatrove, llm.c or bare token files.

    `dtype`, `bos` and `eos` say what another program's files should hold, where they do not
    record it. `reading` takes the options of `Corpus`.
    """
    stored = discover(stream, dtype)
    texts = None if corpus is None else as_corpus(corpus, **reading)
    loaded, identity = _check_tokenizer(stored, None if tokenizer is None else load(tokenizer))
    opened = Stream(stored, lambda: loaded, bos, eos)
    if stored.manifest is None and (texts, bos, eos) != (None, None, None):
        opened.need_tokenizer()
    unplaced = _why_unplaced(opened)
    placed = unplaced is None
    checks = [files.check_sizes(opened, placed), files.check_hashes(opened, threads)]
    if stored.layout.name != "raw":
        checks.append(files.check_indexes(opened, placed))
    mapper = partial(map_batches, threads=threads, ray=ray, progress=progress)
    if unplaced is None:
        checks += _check_documents(opened, texts, mapper, threads)
    else:
        checks += [unplaced, *_check_unplaced(opened, threads)]
    checks.insert(len(checks) - len(CHECKS), identity)
    return Verification(
        signature=signature([loaded.sha256] if loaded else [], format=stored.layout.name),
        stream=str(stream),
        format=stored.layout.name,
        ok=all(check.status != "fail" for check in checks),
        documents=len(opened) if placed else None,
        tokens=sum(file.present for file in stored.files),
        checks=checks,
        reading=None if texts is None else texts.report,
    )


def _check_tokenizer(
    stored: StreamFiles, given: Tokenizer | None
) -> tuple[Tokenizer | None, StreamCheck]:
    """The tokenizer that the other checks use, and whether it is the stream's."""
    wanted = stored.tokenizer_sha256
    if given is None:
        try:
            own = stored_tokenizer(stored)
        except (TokwrightError, OSError) as error:
            fault = Failure(str(error), stored.manifest.tokenizer_file if stored.manifest else None)
            return None, StreamCheck("tokenizer", "fail", "The stored one is unreadable.", [fault])
        reason = "Needs --tokenizer." + (" The other checks use the stored one." if own else "")
        return own, skipped(reason, "tokenizer")[0]
    if wanted is None:
        return given, skipped("The stream does not record its tokenizer.", "tokenizer")[0]
    listed = stored.manifest.files if stored.manifest else []
    if given.sha256 in (wanted, *(entry.sha256 for entry in listed)):
        return given, StreamCheck("tokenizer", "pass", f"{given.name} has the recorded SHA-256.")
    if form := form_with_hash(list(given.source.other_forms) if given.source else [], wanted):
        message = f"{form.name} in {given.name} has the recorded SHA-256."
        return load(form), StreamCheck("tokenizer", "pass", message)
    fault = Failure(f"It records the SHA-256 {wanted}, and that has {given.sha256}.", MANIFEST)
    return given, StreamCheck("tokenizer", "fail", f"{given.name} is another tokenizer.", [fault])


def _why_unplaced(stream: Stream) -> StreamCheck | None:
    """The check of offsets, if it cannot be told where the documents lie."""
    if not stream.has_boundaries:
        remedy = "--bos or --eos names a separator" if stream.tokenizer else "Pass --tokenizer"
        return skipped(f"Nothing shows where documents end. {remedy}.", "offsets")[0]
    try:
        len(stream)
    except TokwrightError as error:
        return StreamCheck(
            "offsets", "fail", "The records are unreadable.", [Failure(str(error), RECORDS)]
        )
    return None


def _check_documents(
    stream: Stream, corpus: Corpus | None, mapper: Mapper, threads: int | None
) -> list[StreamCheck]:
    rows, rules = stream.table.rows, documents.rules_for(stream, stream.frame or Frame())
    notes = scan(stream.stored.runs, rows, rules, threads)
    checks = [
        documents.check_offsets(stream),
        documents.check_records(stream, notes),
        documents.check_frame(stream, notes),
        documents.check_range(stream, rows, notes, rules.vocab_size, placed=True),
    ]
    if corpus is None or stream.tokenizer is None:
        return checks + skipped(f"Needs --{'tokenizer' if corpus else 'corpus'}.", *CHECKS)
    return checks + redo_on_mismatch(partial(check_corpus, stream, notes, corpus, mapper))


def _check_unplaced(stream: Stream, threads: int | None) -> list[StreamCheck]:
    rows, rules = documents.blocks_of(stream), documents.rules_for(stream, Frame())
    notes = scan(stream.stored.runs, rows, rules, threads)
    in_range = documents.check_range(stream, rows, notes, rules.vocab_size, placed=False)
    reason = "Needs to know where documents end."
    return [*skipped(reason, "records", "bos-eos"), in_range, *skipped(reason, *CHECKS)]
