"""One library's timed passes over one tokenizer, in that library's environment.

No process encodes a text twice, and each pass has a new tokenizer object and new strings, so
neither a cache of words nor a string's cached UTF-8 survives from one pass to the next.
"""

import gc
import json
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from benchmarks import contenders
from benchmarks.contenders import Calls


def id_hashes(rows: Iterable[Any]) -> Any:
    return np.array([zlib.crc32(np.ascontiguousarray(row, "<u4")) for row in rows], np.uint32)


def text_hashes(texts: Iterable[str | None]) -> Any:
    return np.array([zlib.crc32((text or "").encode()) for text in texts], np.uint32)


def _strings(path: str) -> list[str]:
    with np.load(path) as file:
        data, offsets = file["data"].data, file["offsets"].tolist()
    return [str(data[begin:end], "utf-8") for begin, end in pairwise(offsets)]


def _timed(call: Callable[[Any], Any], argument: Any) -> tuple[Any, dict[str, Any]]:
    gc.collect()
    wall, cpu = time.perf_counter(), time.process_time()
    result = call(argument)
    return result, {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def _wrong(rows: Iterable[Any], expected: Any) -> int:
    """A document that spells a special token may have it parsed: most peers offer no choice."""
    hashes = id_hashes(rows)
    return int(np.count_nonzero((hashes != expected["plain"]) & (hashes != expected["parsed"])))


def _encode_batch(calls: Calls, texts: str, expected: Any) -> dict[str, Any]:
    result, times = _timed(calls.encode_batch, _strings(texts))
    return times | {"wrong": _wrong(calls.rows(result), expected)}


def _count(calls: Calls, texts: str, expected: Any) -> dict[str, Any]:
    total, times = _timed(calls.count, _strings(texts))
    return times | {"wrong": int(total not in expected["totals"])}


def _short(calls: Calls, texts: str, expected: Any) -> dict[str, Any]:
    for text in ("The first call", "may set things up."):
        calls.encode(text)
    results, times = _timed(lambda strings: list(map(calls.encode, strings)), _strings(texts))
    return times | {"wrong": _wrong((getattr(row, "ids", row) for row in results), expected)}


def _decode(calls: Calls, texts: str, expected: Any) -> dict[str, Any]:
    rows = np.split(expected["ids"], expected["offsets"][1:-1])
    rows = rows if calls.decodes_arrays else [row.tolist() for row in rows]
    calls.decode_batch(rows[-1:])
    result, times = _timed(calls.decode_batch, rows)
    return times | {"wrong": int(np.count_nonzero(text_hashes(result) != expected["decoded"]))}


_PASSES = {"encode_batch": _encode_batch, "count": _count, "short": _short, "decode": _decode}


def main(job: dict[str, Any]) -> None:
    opener = getattr(contenders, f"open_{job['library']}")
    calls = None
    for call, texts, expected in job["passes"]:
        if calls is None or call != "decode":  # Decoding has no cache to lose.
            calls = opener(job["tokenizer"], job["threads"])
            (calls.count if call == "count" else calls.encode_batch)(_strings(job["warm_up"]))
        with np.load(expected) as file:
            print(json.dumps(_PASSES[call](calls, texts, file)))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
