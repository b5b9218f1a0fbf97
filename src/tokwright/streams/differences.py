"""Where a document's stored ids part from those of its text."""

import numpy as np

from tokwright.batch import Ids, Ragged, TextBatch
from tokwright.engines.engine import Engine, Specials
from tokwright.streams.framing import Frame
from tokwright.streams.stream import Stream


def readings(stream: Stream) -> list[Specials]:
    """How special tokens in text were read. Other programs do not say, so either way will do."""
    if manifest := stream.stored.manifest:
        return [Specials(parse=manifest.options.parse_special)]
    return [Specials(parse=True), Specials()]


def expected_ids(engine: Engine, texts: TextBatch, specials: Specials, frame: Frame) -> Ragged:
    return engine.encode(texts, specials).wrapped(frame.before, frame.after)


def shared_start(first: Ids, second: Ids) -> int:
    """How many ids the two begin with alike."""
    size = min(len(first), len(second))
    differing = first[:size] != second[:size]
    return int(np.argmax(differing)) if differing.any() else size


def first_difference(
    stream: Stream, engine: Engine, stored: Ids, text: str
) -> tuple[int, str] | None:
    """The position at which stored ids are not the text's, and what is there, in words."""
    texts, frame = TextBatch.from_texts([text]), stream.frame or Frame()
    candidates = [expected_ids(engine, texts, one, frame).ids for one in readings(stream)]
    if any(np.array_equal(stored, ids) for ids in candidates):
        return None
    expected = max(candidates, key=lambda ids: shared_start(stored, ids))
    at = shared_start(stored, expected)
    held, wanted = (
        spelled(stream, ids[at]) if at < len(ids) else "no more" for ids in (stored, expected)
    )
    return at, f"the stream has {held}, and the text gives {wanted}"


def spelled(stream: Stream, id_: int) -> str:
    """An id with its piece."""
    pieces = stream.tokenizer.spec.pieces if stream.tokenizer else []
    return f"{id_} {pieces[id_]!r}" if id_ < len(pieces) and pieces[id_] else str(id_)
