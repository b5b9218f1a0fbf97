"""Library calls against the fastest peer with right ids, by tokenizer and corpus."""

import argparse
import json
import math
import re
import timeit
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import tokwright
from benchmarks import inputs
from benchmarks.expected import Sample, expected, stored
from benchmarks.grid_report import Timing, print_grid
from benchmarks.peers import LIBRARIES, TOKENIZERS, US, Library
from benchmarks.processes import ProcessError, measure
from benchmarks.tables import figure, note
from tests import real
from tokwright.threads import ordered_map, thread_count

CALLS = ("count", "encode_batch", "decode", "short")
_PEERS = tuple(name for name in LIBRARIES if name != US)
_DECODED_BYTES = 2_000_000
_SENTENCES = 2000


@dataclass(frozen=True)
class Pass:
    call: str
    sample: Sample
    expected: str


def add_options(parser: argparse.ArgumentParser) -> None:
    for name, choices in (
        ("tokenizers", TOKENIZERS),
        ("corpora", inputs.CORPORA),
        ("calls", CALLS),
    ):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument(
        "--peers", nargs="*", choices=_PEERS, help="run these even where they are far slower"
    )
    parser.add_argument("--megabytes", type=float, default=math.inf, help="cut each corpus short")
    parser.add_argument("--repeats", type=int, default=1, help="take the best of this many")
    parser.add_argument(
        "--clock", choices=("wall", "cpu"), default="wall", help="cpu suits a busy machine"
    )


def run(
    tokenizers: Sequence[str],
    corpora: Sequence[str],
    calls: Sequence[str],
    peers: Sequence[str] | None,
    megabytes: float,
    repeats: int,
    clock: str,
) -> None:
    samples = [stored(name, inputs.first(inputs.texts(name), megabytes * 1e6)) for name in corpora]
    warm_up = stored("warm-up", inputs.warm_up_texts())
    timings = []
    for tokenizer in tokenizers:
        passes = _passes(tokenizer, samples, calls)
        for library in (LIBRARIES[name] for name in (US, *(_PEERS if peers is None else peers))):
            bulk = peers is not None or tokenizer in library.contends
            if tokenizer in library.loads:
                for group in _processes(library, passes, bulk) * repeats:
                    timings += _time(library, tokenizer, group, warm_up, clock)
    print_grid(timings, calls, {sample.name: _reading_rate(sample) for sample in samples})


def _passes(tokenizer: str, samples: list[Sample], calls: Sequence[str]) -> list[Pass]:
    reference = tokwright.load(f"reference:{real.tokenizer_path(tokenizer)}")
    passes = []
    if "short" in calls:
        sentences = stored("sentences", _sentences())
        passes.append(Pass("short", sentences, str(expected(reference, sentences))))
    for sample in samples:
        for call in ("count", "encode_batch"):
            if call in calls:
                passes.append(Pass(call, sample, str(expected(reference, sample))))
    if "decode" in calls:
        for sample in samples:
            start = inputs.first(
                map(sample.batch.__getitem__, range(len(sample.batch))), _DECODED_BYTES
            )
            part = stored(f"{sample.name}.start", start)
            passes.append(Pass("decode", part, str(expected(reference, part, decoding=True))))
    return passes


def _sentences() -> list[str]:
    """Distinct English sentences of 40 to 120 characters, from the end of the corpus."""
    text = " ".join(inputs.texts("en")[-300:])
    return list(dict.fromkeys(re.findall(r"(?<=\. )[A-Z][^.\n]{38,118}\.", text)))[:_SENTENCES]


def _processes(library: Library, passes: list[Pass], bulk: bool) -> list[list[Pass]]:
    """The passes of each process. Counting gets its own, as it reads what encoding does."""
    passes = [one for one in passes if bulk or one.call in ("short", "decode")]
    counting = [one for one in passes if one.call == "count"]
    others = [one for one in passes if one.call != "count"]
    if library.counts:
        return [group for group in (counting, others) if group]
    if not any(one.call == "encode_batch" for one in others):
        others += [Pass("encode_batch", one.sample, one.expected) for one in counting]
    return [others] if others else []


def _time(
    library: Library, tokenizer: str, passes: list[Pass], warm_up: Sample, clock: str
) -> list[Timing]:
    job = {
        "library": library.name,
        "tokenizer": str(library.file(tokenizer)),
        "threads": thread_count(None),
        "warm_up": str(warm_up.path),
        "passes": [(one.call, str(one.sample.path), one.expected) for one in passes],
    }
    try:
        process = measure([library.python, "-m", "benchmarks.grid_worker", json.dumps(job)])
    except ProcessError as error:
        if library.name == US:
            raise
        print(f"{library.name} failed on {tokenizer}: {str(error).splitlines()[-1][:200]}\n")
        return []
    note(f"{tokenizer}, {library.name}: {figure(process.seconds)} s")
    timings = []
    for one, result in zip(passes, map(json.loads, process.output.splitlines()), strict=True):
        work = len(one.sample.batch) / 1e3 if one.call == "short" else one.sample.megabytes
        corpus, rate = one.sample.name.partition(".")[0], work / result[clock]
        also = ["count"] if one.call == "encode_batch" and not library.counts else []
        timings += [
            Timing(call, tokenizer, corpus, library.name, rate, result["wrong"])
            for call in (one.call, *also)
        ]
    return timings


def _reading_rate(sample: Sample) -> float:
    """MB/s of a pass that only adds up the text's bytes, eight at a time, on every core."""
    data = sample.batch.data
    parts = np.array_split(data[: len(data) // 8 * 8].view(np.uint64), thread_count(None))
    seconds = timeit.repeat(lambda: list(ordered_map(np.sum, parts)), number=1, repeat=3)
    return sample.megabytes / min(seconds)
