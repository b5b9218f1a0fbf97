"""Damage to any file of a stream. TOKWRIGHT_FUZZ_ROUNDS makes the run longer."""

import json
import os
import random

import pytest

from tests.streams.toys import DOCUMENTS, contents
from tokwright import TokwrightError, freeze, open_stream, verify
from tokwright.streams import manifest, table

ROUNDS = int(os.environ.get("TOKWRIGHT_FUZZ_ROUNDS", "60"))
LAYOUTS = ["raw", "megatron", "datatrove", "llmc"]
ODD_VALUES = [None, -1, 0, 1, 2**31, 2**55, 2**63, 10**30, 1.5, "", "../x", "x" * 300, [], {}]


def damaged(data, name, draw):
    at = draw.randrange(min(len(data), draw.choice([40, len(data)])))
    if name.endswith(("manifest.json", ".jsonl")) and draw.random() < 0.6:
        values = [json.loads(data)] if name.endswith("json") else map(json.loads, data.splitlines())
        values = list(values)
        inner = draw.choice(values)
        inner = draw.choice([inner, inner.get("options", inner), *inner.get("files", [])[:3]])
        inner[draw.choice(list(inner))] = draw.choice(ODD_VALUES)
        return "\n".join(map(json.dumps, values)).encode()
    word = draw.choice([b"\xff" * 8, bytes(8), b"\xff" * 7 + b"\x7f", draw.randbytes(8)])
    return draw.choice(
        [
            data[:at] + bytes([data[at] ^ 1 << draw.randrange(8)]) + data[at + 1 :],
            data[:at] + word + data[at + 8 :],
            data[:at] + word + data[at:],
            data[:at],
            None,
        ]
    )


def damage_in_turn(folder, seed):
    """Yield the name and new content of one damaged file at a time."""
    draw, files = random.Random(seed), contents(folder)
    names = [name for name in sorted(files) if not name.startswith("tokenizer")]
    for _ in range(ROUNDS):
        name = draw.choice(names)
        data = damaged(files[name], name, draw)
        if data == files[name]:
            continue
        (folder / name).unlink() if data is None else (folder / name).write_bytes(data)
        yield name, data
        (folder / name).write_bytes(files[name])


def passes(folder, toy):
    """Anything but a result or a `TokwrightError` is a crash."""
    try:
        result = verify(folder, tokenizer=toy, corpus=DOCUMENTS[:8], threads=1)
        result.to_json()
        assert all(isinstance(one.text, str) for one in open_stream(folder, toy))
    except TokwrightError:
        return False
    return result.ok


@pytest.mark.parametrize("layout", LAYOUTS)
def test_all_damage_to_our_streams_is_caught(toy, out, layout):
    freeze(toy, DOCUMENTS[:8], out, format=layout)
    sound = json.loads((out / "manifest.json").read_bytes())
    for name, data in damage_in_turn(out, layout):
        if passes(out, toy):
            # Without a manifest, the stream is checked as another program's.
            assert name == "manifest.json"
            assert data is None or json.loads(data) == sound


@pytest.mark.parametrize("layout", [*LAYOUTS, "bare"])
def test_damage_to_other_programs_streams_never_crashes(toy, out, layout):
    freeze(toy, DOCUMENTS[:8], out, format="raw" if layout == "bare" else layout)
    (out / "manifest.json").unlink()
    if layout != "raw":
        (out / "splits.jsonl").unlink()
    assert passes(out, toy)
    outcomes = [passes(out, toy) for _ in damage_in_turn(out, layout)]
    assert outcomes.count(False) > len(outcomes) / 2


def test_files_past_the_limits_are_refused(frozen):
    os.truncate(frozen / "splits.jsonl", 2 * table.MAX_LINE_BYTES)
    with pytest.raises(TokwrightError, match=r"line 41.*limit"):
        len(open_stream(frozen))
    os.truncate(frozen / "manifest.json", manifest.MAX_MANIFEST_BYTES + 1)
    with pytest.raises(TokwrightError, match="limit"):
        verify(frozen)
