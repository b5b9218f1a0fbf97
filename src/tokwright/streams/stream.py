"""Reading single documents of a token stream."""

import hashlib
import logging
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from tokwright.batch import Ids, Offsets
from tokwright.errors import TokwrightError
from tokwright.formats.folders import forms_in
from tokwright.loading import TokenizerLike, load
from tokwright.outputs import StrPath
from tokwright.streams import conventions
from tokwright.streams.discovery import StreamFiles, discover
from tokwright.streams.framing import Frame, own_tokens, with_named, written_once
from tokwright.streams.keys import Keys, file_sha256, name_keys
from tokwright.streams.manifest import RECORDS
from tokwright.streams.table import DocumentTable, read_table, table_of_ends
from tokwright.tokenizer import Tokenizer

log = logging.getLogger(__name__)


def open_stream(
    stream: StrPath,
    tokenizer: TokenizerLike | None = None,
    *,
    dtype: str | None = None,
    bos: str | None = None,
    eos: str | None = None,
) -> Stream:
    """Open a frozen folder, or another program's token files, to read documents from.

    The other arguments say what such files leave unsaid, as they do for `verify`.
    """
    stored = discover(stream, dtype)
    find = partial(stored_tokenizer, stored) if tokenizer is None else partial(load, tokenizer)
    return Stream(stored, find, bos, eos)


@dataclass(frozen=True, eq=False)
class StoredDocument:
    stream: Stream = field(repr=False)
    position: int
    ids: Ids
    """With BOS and EOS."""
    id: str | None = None
    """This and the following come from splits.jsonl."""
    source: str | None = None
    split: str | None = None
    text_sha256: str | None = None

    @cached_property
    def text(self) -> str:
        """The decoded ids, without BOS and EOS. It warns if that is not the text that went in."""
        tokenizer, frame = self.stream.need_tokenizer(), self.stream.frame or Frame()
        body = self.ids[len(frame.before) : len(self.ids) - len(frame.after)]
        if body.max(initial=0) >= tokenizer.vocab_size:
            raise TokwrightError(f"Document {self.position} has ids that the tokenizer lacks.")
        text = tokenizer.decode(body)
        if self.text_sha256 not in (None, hashlib.sha256(text.encode()).hexdigest()):
            log.warning("The ids of %r do not decode to exactly the text that was frozen.", self.id)
        return text


class Stream:
    """Documents by position, `stream[3]`, or by id, `stream["3"]`. Only their own ids are read."""

    def __init__(
        self,
        stored: StreamFiles,
        find_tokenizer: Callable[[], Tokenizer | None],
        bos: str | None = None,
        eos: str | None = None,
    ) -> None:
        self.stored, self._find_tokenizer, self._named = stored, find_tokenizer, (bos, eos)

    def __repr__(self) -> str:
        return f"<Stream {self.stored.folder}>"

    def __len__(self) -> int:
        return len(self.table.rows)

    def __iter__(self) -> Iterator[StoredDocument]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, id_: object) -> bool:
        return bool(self.positions(str(id_)))

    def __getitem__(self, key: int | str) -> StoredDocument:
        """The document at a position, or the first that has an id."""
        if isinstance(key, str):
            if not (found := self.positions(key)):
                raise KeyError(key)
            key = found[0]
        position = range(len(self))[operator.index(key)]
        ids = self.read(position)
        if len(ids) < self.table.rows["tokens"][position]:
            raise TokwrightError(
                f"{self.stored.folder} is cut short within document {position}. "
                "`tokwright verify` says where."
            )
        if not self.stored.has_records:
            return StoredDocument(self, position, ids)
        (one,) = self.table.records([position])
        digest = one.text_sha256.lower()
        return StoredDocument(self, position, ids, str(one.id), one.source, one.split, digest)

    def positions(self, id_: str) -> list[int]:
        """Of every document that has this id."""
        if not self.stored.has_records:
            raise TokwrightError(f"{self.stored.folder} has no {RECORDS}, so it records no ids.")
        keys, order = self._by_id
        (key,) = name_keys([id_])
        alike = order[keys.searchsorted(key) : keys.searchsorted(key, "right")].tolist()
        records = self.table.records(alike)
        return [at for at, record in zip(alike, records, strict=True) if str(record.id) == id_]

    @cached_property
    def _by_id(self) -> tuple[Keys, Offsets]:
        order = np.argsort(self.table.rows["id_key"], kind="stable")
        return self.table.rows["id_key"][order], order

    def read(self, position: int) -> Ids:
        """As many of a document's ids as are there."""
        run, start, tokens = self.table.rows[["run", "start", "tokens"]][position].tolist()
        return self.stored.runs[int(run)].read(start, start + tokens)

    @cached_property
    def tokenizer(self) -> Tokenizer | None:
        return self._find_tokenizer()

    def need_tokenizer(self) -> Tokenizer:
        if self.tokenizer is None:
            raise TokwrightError(
                f"{self.stored.folder} does not hold its tokenizer. Name it with --tokenizer."
            )
        return self.tokenizer

    @cached_property
    def frame(self) -> Frame | None:
        """The BOS and EOS that each document should have, if that can be known."""
        frame = self._unnamed_frame()
        if self._named == (None, None):
            return frame
        frame = with_named(frame or Frame(), self.need_tokenizer().spec, *self._named)
        leading = self.stored.layout.separator_leads
        return frame if self.stored.is_indexed else written_once(frame, leading=leading)

    def _unnamed_frame(self) -> Frame | None:
        stored = self.stored
        if stored.manifest is not None:
            return Frame(stored.manifest.options.bos_id, stored.manifest.options.eos_id)
        if self.tokenizer is None or not stored.runs:
            return None
        spec = self.tokenizer.spec
        if not stored.is_indexed:
            return conventions.frame_of_run(spec, stored.runs[0])
        seen = conventions.frame_of_documents(spec, stored.runs, self.table.rows)
        own = own_tokens(spec)
        if not stored.has_records:
            return seen
        # Programs differ on whether one token in both roles is written twice.
        return own if seen == own else written_once(own, leading=seen == Frame(own.bos, None))

    @property
    def has_boundaries(self) -> bool:
        """Whether it can be told where documents end."""
        return self.stored.is_indexed or self.frame not in (None, Frame())

    @cached_property
    def table(self) -> DocumentTable:
        stored = self.stored
        if stored.has_records:
            return read_table(stored.folder / RECORDS, stored.run_of)
        if stored.layout.index_suffix:
            return table_of_ends([file.ends for file in stored.files if file.ends is not None])
        if self.frame is None or not self.has_boundaries:
            raise TokwrightError(
                f"Nothing in {stored.folder} shows where documents end. Name the tokenizer and, "
                "if it is not a special token, the separator (--bos or --eos)."
            )
        return table_of_ends([conventions.document_ends(run, self.frame) for run in stored.runs])


def stored_tokenizer(stored: StreamFiles) -> Tokenizer | None:
    if stored.manifest is not None:
        return load(stored.folder / stored.manifest.tokenizer_file)
    forms = [path for group in forms_in(stored.folder) for path in group]
    own = form_with_hash(forms, stored.tokenizer_sha256)
    return None if own is None else load(own)


def form_with_hash(forms: list[Path], sha256: str | None) -> Path | None:
    """The tokenizer file that a manifest names by its hash."""
    wanted = [path for path in forms if sha256 and path.suffix != ".gguf"]
    return next((path for path in wanted if file_sha256(path) == sha256), None)
