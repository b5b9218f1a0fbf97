"""Checks of the stored documents that need no corpus: offsets, hashes, id range, BOS and EOS."""

from collections.abc import Iterator

import numpy as np

from tokwright.batch import Offsets
from tokwright.streams.checks.scanning import NOWHERE, Notes, Rules, in_file_order
from tokwright.streams.checks.verdicts import SHOWN, in_document, in_run, judged, skipped
from tokwright.streams.differences import spelled
from tokwright.streams.framing import Frame, own_tokens
from tokwright.streams.manifest import RECORDS
from tokwright.streams.results import Failure, StreamCheck
from tokwright.streams.stream import Stream
from tokwright.streams.table import Rows, table_of_ends

_BLOCK = 1 << 20
_ANY_ID = 2**32 - 1


def rules_for(stream: Stream, frame: Frame) -> Rules:
    tokenizer, manifest = stream.tokenizer, stream.stored.manifest
    if tokenizer is None:
        return Rules(manifest.vocab_size if manifest else _ANY_ID, frame, ())
    spec = tokenizer.spec
    # A piece of one character is the only spelling of that character, special or not.
    specials = {one.id for one in spec.added_tokens if one.special and len(one.content) > 1}
    unknown = set() if spec.byte_level else {spec.unk_id}
    reserved = specials.intersection(frame.before + frame.after) - unknown
    return Rules(tokenizer.vocab_size, frame, tuple(reserved))


def blocks_of(stream: Stream) -> Rows:
    """Rows that cover a stream whose documents are not known."""
    ends = [
        np.union1d(np.arange(0, sum(file.present for file in run.files), _BLOCK), run.starts)
        for run in stream.stored.runs
    ]
    return table_of_ends(ends).rows


def check_offsets(stream: Stream) -> StreamCheck:
    """In each run, every document must begin where the one before it ends."""
    rows, runs = stream.table.rows, stream.stored.runs
    order = in_file_order(rows)
    run, starts = rows["run"][order], rows["start"][order]
    ends, sizes = starts + rows["tokens"][order], np.array([one.tokens for one in runs], np.int64)
    due = np.where(np.diff(run, prepend=-1) != 0, 0, np.roll(ends, 1))
    wrong = np.flatnonzero((starts != due) | (ends > sizes[run]))
    covered = np.zeros(len(runs), np.int64)
    np.maximum.at(covered, run, ends)
    unfilled = np.flatnonzero(covered < sizes)

    def failures() -> Iterator[Failure]:
        for at in wrong.tolist():
            if starts[at] != due[at]:
                fault = f"It begins at {starts[at]:,}, and the one before it ends at {due[at]:,}."
                yield in_document(stream, int(order[at]), fault)
            else:
                fault = f"It ends at {ends[at]:,}, and the ids end at {sizes[run[at]]:,}."
                yield in_document(
                    stream, int(order[at]), fault, max(int(sizes[run[at]] - starts[at]), 0)
                )
        for at in unfilled.tolist():
            fault = f"The last {sizes[at] - covered[at]:,} ids belong to no document."
            yield in_run(stream, at, int(covered[at]), fault, placed=False)

    good = f"The {len(rows):,} documents fill the files, with no gap or overlap."
    return judged("offsets", failures(), len(wrong) + len(unfilled), good, "Gaps and overlaps")


def check_records(stream: Stream, notes: Notes) -> StreamCheck:
    if not stream.stored.has_records:
        return skipped(f"No {RECORDS} records the documents' hashes.", "records")[0]
    wrong = np.flatnonzero(~notes["read"] | (notes["key"] != stream.table.rows["token_key"]))
    faults = {True: "Its ids do not have their token_sha256.", False: "Its ids are not all there."}
    failures = (
        in_document(stream, number, faults[notes["read"][number]]) for number in wrong.tolist()
    )
    good = "Every document's ids have their recorded SHA-256."
    return judged("records", failures, len(wrong), good, "Documents that have changed")


def check_range(stream: Stream, rows: Rows, notes: Notes, size: int, placed: bool) -> StreamCheck:
    stored = stream.stored
    types = ", ".join(sorted({file.dtype.name for file in stored.files}))
    wrong = np.flatnonzero(notes["beyond"] != NOWHERE)
    if size == _ANY_ID and not len(wrong):
        return skipped(f"Needs --tokenizer. The ids were read as {types}.", "range")[0]
    narrow = [
        Failure(
            f"Its ids are {file.dtype.name}, and the tokenizer's run to {size - 1:,}: "
            "the higher ones have wrapped around.",
            stored.name_of(file),
        )
        for file in stored.files
        if size != _ANY_ID and file.dtype.kind in "iu" and np.iinfo(file.dtype).max < size - 1
    ]
    found = narrow[:SHOWN]
    for row, position in zip(rows[wrong[:SHOWN]], notes["beyond"][wrong], strict=False):
        run, place = int(row["run"]), int(row["start"] + position)
        (id_,) = stored.runs[run].read(place, place + 1)
        fault = f"The id {id_:,} is outside the vocabulary."
        found.append(in_run(stream, run, place, fault, placed=placed))
    good = f"Every id, read as {types}, is below {size:,}."
    bad = f"Places where ids, read as {types}, do not fit the vocabulary"
    return judged("range", found, len(narrow) + len(wrong), good, bad)


def check_frame(stream: Stream, notes: Notes) -> StreamCheck:
    frame, stored, lengths = stream.frame, stream.stored, stream.table.rows["tokens"]
    if frame is None:
        return skipped("Needs --tokenizer.", "bos-eos")[0]
    if frame == Frame() and stored.manifest is None:
        reason = "No special token begins or ends the documents. --bos or --eos names one."
        return skipped(reason, "bos-eos")[0]
    unframed, extra = notes["unframed"], notes["doubled"]
    if stored.manifest is None:
        # Megatron gives an empty document no EOS.
        unframed = np.where(lengths > 0, unframed, NOWHERE)
        extra = np.maximum(extra, _doubled_separators(stream))
    elif stored.manifest.options.parse_special:
        extra = np.full(len(notes), NOWHERE)
    else:
        extra = notes["stray"]
    wrong = np.flatnonzero((unframed != NOWHERE) | (extra != NOWHERE))

    def failure(number: int) -> Failure:
        ids, at = stream.read(number), int(unframed[number])
        if at == NOWHERE:
            at = int(extra[number])
            return in_document(
                stream, number, f"{spelled(stream, ids[at])} is there once too often.", at
            )
        role, token = ("BOS", frame.bos) if at == 0 and frame.before else ("EOS", frame.eos)
        held = spelled(stream, ids[at]) if at < len(ids) else "Nothing"
        fault = f"{held} stands where the {role}, {spelled(stream, token or 0)}, should."
        return in_document(stream, number, fault, at)

    good = _frame_in_words(stream, frame, int((notes["stray"] != NOWHERE).sum()))
    bad = "Documents with a BOS or EOS missing or out of place"
    return judged("bos-eos", map(failure, wrong.tolist()), len(wrong), good, bad)


def _doubled_separators(stream: Stream) -> Offsets:
    """Where only a separator marks documents, writing it twice makes every other one empty."""
    lengths = stream.table.rows["tokens"]
    empty = lengths == 1
    habitual = not stream.stored.is_indexed and 5 * np.count_nonzero(empty) > 2 * len(lengths) > 6
    return np.where(empty & habitual, 0, NOWHERE)


def _frame_in_words(stream: Stream, frame: Frame, strays: int) -> str:
    bos, eos = (
        f"no {role}" if id_ is None else f"the {role} {spelled(stream, id_)}"
        for role, id_ in (("BOS", frame.bos), ("EOS", frame.eos))
    )
    words = f"Every document has {bos} and {eos}."
    own = own_tokens(stream.tokenizer.spec) if stream.tokenizer else Frame()
    if frame.bos is None and own.bos is not None and own.bos not in (frame.eos, own.eos):
        words += f" The tokenizer's BOS, {spelled(stream, own.bos)}, is not used."
    return words + (f" Documents with one in their text as well: {strays:,}." if strays else "")
