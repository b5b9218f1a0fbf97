import os

import numpy as np
import pytest

from tokwright.engines import stored_tables as module
from tokwright.engines.stored_tables import stored_tables

TABLES = {"first": np.arange(2_000), "second": np.array(7)}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKWRIGHT_CACHE", str(tmp_path))
    return tmp_path / "tables"


def listed(tables):
    return {name: (array.dtype, array.tolist()) for name, array in tables.items()}


def test_tables_are_made_once():
    stored_tables(lambda: TABLES, "key")
    assert listed(stored_tables(pytest.fail, "key")) == listed(TABLES)


def test_other_inputs_get_other_tables():
    stored_tables(lambda: TABLES, "ab", "c")
    assert stored_tables(dict, "a", "bc") == {}


def test_a_damaged_file_is_never_believed(folder):
    stored_tables(lambda: TABLES, "key")
    [path] = folder.iterdir()
    good = path.read_bytes()
    places = [*range(200), len(good) // 2, *range(len(good) - 350, len(good))]
    flipped = (
        good[:at] + bytes([good[at] ^ bit]) + good[at + 1 :] for at in places for bit in (1, 8)
    )
    shorter = good.replace(b"(2000,)", b"(1000,)")
    for damaged in (b"", good[:100], good[:-1], bytes(len(good)), shorter, *flipped):
        path.write_bytes(damaged)
        assert listed(stored_tables(lambda: TABLES, "key")) == listed(TABLES)


def test_a_cache_that_cannot_be_written_only_costs_time(folder):
    folder.write_text("a file where the folder would be")
    assert listed(stored_tables(lambda: TABLES, "key")) == listed(TABLES)


def test_the_oldest_tables_make_room(folder, monkeypatch):
    monkeypatch.setattr(module, "MOST_BYTES", 20_000)
    stored_tables(lambda: TABLES, "old")
    os.utime(next(folder.iterdir()), (0, 0))
    stored_tables(lambda: TABLES, "new")
    assert len(list(folder.iterdir())) == 1
    assert listed(stored_tables(pytest.fail, "new")) == listed(TABLES)
