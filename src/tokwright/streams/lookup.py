"""Checking one document of a corpus against a stream, for `inspect --stream`."""

import hashlib
from dataclasses import dataclass

from tokwright.outputs import StrPath
from tokwright.streams.differences import first_difference
from tokwright.streams.stream import open_stream
from tokwright.tokenizer import Tokenizer, redo_on_mismatch


@dataclass(frozen=True)
class DocumentCheck:
    split: str | None
    full_record_tokens: int | None
    """How many ids the stream holds for the document, BOS and EOS included."""
    difference: str | None

    @property
    def full_record_matches_saved_pretraining_stream(self) -> bool:
        return self.difference is None


def check_document(stream: StrPath, tokenizer: Tokenizer, id_: object, text: str) -> DocumentCheck:
    opened = open_stream(stream, tokenizer)
    documents = [opened[position] for position in opened.positions(str(id_))]
    if not documents:
        return DocumentCheck(None, None, f"it has no document with the id {id_!r}.")
    digest = hashlib.sha256(text.encode()).hexdigest()
    document = next((one for one in documents if one.text_sha256 == digest), documents[0])
    faults = [] if document.text_sha256 == digest else ["it was frozen from another text"]
    found = redo_on_mismatch(lambda: first_difference(opened, tokenizer.engine, document.ids, text))
    if found:
        faults.append(f"at token {found[0]:,}, {found[1]}")
    difference = "; ".join(faults) + "." if faults else None
    return DocumentCheck(document.split, len(document.ids), difference)
