"""Freezing a corpus into a token stream."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import msgspec

from tokwright.corpus.mapping import map_batches
from tokwright.corpus.reader import Corpus, CorpusLike, Progress, as_corpus
from tokwright.errors import EngineMismatchError, TokwrightError
from tokwright.formats.source import Source
from tokwright.loading import TokenizerLike, load
from tokwright.outputs import StrPath
from tokwright.results import signature
from tokwright.streams import settings
from tokwright.streams.assignment import Assignment, Namer, parse_shares
from tokwright.streams.encoded import BatchEncoder, EncodedBatch
from tokwright.streams.framing import Frame, choose_frame
from tokwright.streams.manifest import VERSION, Dtype, Format, Manifest, Options
from tokwright.streams.results import Frozen, FrozenFile
from tokwright.streams.shuffling import shuffled
from tokwright.streams.workspace import Checkpoint, Workspace
from tokwright.streams.writer import JOURNAL, StreamWriter, entry_of
from tokwright.tokenizer import Tokenizer, redo_on_mismatch
from tokwright.version import __version__

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 0.25


def freeze(
    tokenizer: TokenizerLike,
    corpus: CorpusLike,
    out: StrPath,
    *,
    format: str = "raw",
    dtype: str | None = None,
    bos: str | None = None,
    eos: str | None = None,
    parse_special: bool = False,
    source: str | None = None,
    source_field: str | None = None,
    split: str | Mapping[str, float] | None = None,
    split_by: str | None = None,
    seed: int = 0,
    shard_size: int | str | None = None,
    shuffle: int | None = None,
    force: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Frozen:
    """Write a corpus as token files, with a record of each document and a manifest.

    `bos` and `eos` are a token's spelling, or "none". The same call resumes an interrupted one.
    `reading` takes the options of `Corpus`.
    """
    loaded, layout = load(tokenizer), settings.choose_layout(format)
    frame = choose_frame(loaded.spec, bos, eos, leading=layout.separator_leads)
    if split_by is not None and split is None:
        raise TokwrightError("--split-by needs the shares too: pass --split train=0.99,test=0.01.")
    if source is not None and (source_field is not None or not source):
        raise TokwrightError("Give either --source with a name, or --source-field.")
    options = Options(
        format=cast(Format, format),
        dtype=cast(Dtype, settings.choose_dtype(layout, dtype, loaded.vocab_size)),
        bos=None if frame.bos is None else loaded.spec.pieces[frame.bos],
        eos=None if frame.eos is None else loaded.spec.pieces[frame.eos],
        bos_id=frame.bos,
        eos_id=frame.eos,
        parse_special=parse_special,
        source=source,
        source_field=source_field,
        split=None if split is None else parse_shares(split),
        split_by=split_by,
        seed=seed,
        shard_size=settings.choose_shard_size(layout, shard_size),
        shuffle=shuffle,
    )
    if frame == Frame() and eos is None:
        log.warning("The tokenizer names no BOS or EOS. Pass --eos TOKEN to mark document ends.")
    documents = as_corpus(corpus, **reading)
    assignment = Assignment.of(options, documents.files)
    mapper = partial(
        map_batches, fields=assignment.fields, threads=threads, ray=ray, progress=progress
    )
    stored = settings.tokenizer_files(cast(Source, loaded.source))
    with Workspace(out, force).locked() as workspace:
        job = _Freeze(loaded, stored, documents, assignment, workspace, mapper)
        return redo_on_mismatch(job.run)


class _CorpusChangedError(Exception):
    """The corpus does not begin with the documents that an interrupted run wrote."""


@dataclass
class _Freeze:
    tokenizer: Tokenizer
    tokenizer_files: dict[str, bytes]
    corpus: Corpus
    assignment: Assignment
    workspace: Workspace
    mapper: Callable[..., Iterator[EncodedBatch]]

    @property
    def options(self) -> Options:
        return self.assignment.options

    def run(self) -> Frozen:
        try:
            writer, state = self._start()
            resumed = state.documents
            self._append(self._encode(state), writer, state)
        except _CorpusChangedError:
            log.warning("The corpus has changed since the interrupted run. Starting again.")
            self.workspace.clear()
            return self.run()
        except EngineMismatchError:
            self.workspace.clear()
            raise
        if self.options.shuffle is not None:
            self.workspace.empty(self.workspace.staged)
            unshuffled, writer = writer, self._writer(self.workspace.staged)
            for documents in shuffled(unshuffled, self.options.shuffle):
                writer.write(documents)
        manifest = self._manifest(writer, state)
        self.workspace.publish(manifest)
        return self._result(manifest, resumed)

    def _writer(self, folder: Path) -> StreamWriter:
        return StreamWriter(folder, self.options, Namer(self.assignment))

    def _start(self) -> tuple[StreamWriter, Checkpoint]:
        """Pick up an interrupted run of the same freeze, or else begin."""
        in_order = self.options.shuffle is None
        folder = self.workspace.staged if in_order else self.workspace.unshuffled
        stored = [hashlib.sha256(data).hexdigest() for data in self.tokenizer_files.values()]
        made_by = msgspec.json.encode([__version__, stored, self.options]).decode()
        state, writer = self.workspace.resumable(made_by), self._writer(folder)
        if state and folder.is_dir() and writer.restore(state.files):
            log.info("Resuming after %s documents.", f"{state.documents:,}")
            return writer, state
        self.workspace.clear()
        return self._writer(folder), Checkpoint(made_by, fingerprint=hashlib.sha256().hexdigest())

    def _encode(self, state: Checkpoint) -> Iterator[EncodedBatch]:
        self.tokenizer.engine.expect(self.corpus.size)
        frame = Frame(self.options.bos_id, self.options.eos_id)
        numbers = {file.name: number for number, file in enumerate(self.corpus.files)}
        encoder = BatchEncoder(self.tokenizer.engine, frame, self.assignment, numbers, state.last)
        return self.mapper(encoder, self.corpus)

    def _append(
        self, batches: Iterable[EncodedBatch], writer: StreamWriter, state: Checkpoint
    ) -> None:
        """Write what is new, once all that was written before has come by again unchanged."""
        fingerprint, due = hashlib.sha256(), time.monotonic() + CHECKPOINT_SECONDS
        for batch in batches:
            fingerprint.update(batch.known)
            if not batch.new:
                continue
            if fingerprint.hexdigest() != state.fingerprint:
                raise _CorpusChangedError
            writer.write(batch.documents)
            fingerprint.update(batch.new)
            state.documents += len(batch.documents.ids)
            state.empty_documents += batch.empty
            state.last, state.fingerprint = batch.last, fingerprint.hexdigest()
            if time.monotonic() >= due:
                self._save(writer, state)
                due = time.monotonic() + CHECKPOINT_SECONDS
        if fingerprint.hexdigest() != state.fingerprint:
            raise _CorpusChangedError
        self._save(writer, state)

    def _save(self, writer: StreamWriter, state: Checkpoint) -> None:
        state.files = writer.checkpoint()
        self.workspace.save(state)

    def _manifest(self, writer: StreamWriter, state: Checkpoint) -> Manifest:
        loadable = next(iter(self.tokenizer_files))
        files, duplicate_ids = writer.finish([*self.tokenizer_files][-1]), writer.duplicate_ids()
        for name, data in self.tokenizer_files.items():
            (writer.folder / name).write_bytes(data)
            files.append(entry_of(writer.folder / name))
        (writer.folder / JOURNAL).unlink()
        return Manifest(
            version=VERSION,
            generator=f"tokwright {__version__}",
            tokenizer_sha256=self.tokenizer.sha256,
            tokenizer_file=loadable,
            vocab_size=self.tokenizer.vocab_size,
            options=self.options,
            documents=state.documents,
            tokens=sum(file.tokens or 0 for file in files),
            empty_documents=state.empty_documents,
            duplicate_ids=duplicate_ids,
            files=files,
        )

    def _result(self, manifest: Manifest, resumed: int) -> Frozen:
        options, tokenizer = self.options, self.tokenizer
        return Frozen(
            signature=signature(
                [tokenizer.sha256],
                format=options.format,
                bos=options.bos_id,
                eos=options.eos_id,
                parse=options.parse_special,
            ),
            out=str(self.workspace.shown),
            format=options.format,
            dtype=options.dtype,
            tokenizer=tokenizer.name,
            tokenizer_sha256=tokenizer.sha256,
            engine=tokenizer.engine.name,
            bos=options.bos,
            eos=options.eos,
            documents=manifest.documents,
            tokens=manifest.tokens,
            empty_documents=manifest.empty_documents,
            duplicate_ids=manifest.duplicate_ids,
            resumed_documents=resumed,
            files=[
                FrozenFile(one.name, one.source, one.split, one.documents or 0, one.tokens or 0)
                for one in manifest.files
                if one.source is not None and one.split is not None
            ],
            reading=self.corpus.report,
        )
