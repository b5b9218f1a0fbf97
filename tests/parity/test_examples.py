"""The programs in the docs, which are files to save rather than lines to type."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import tokwright
from tests import real
from tests.parity import toys

DOCS = Path(__file__).parents[2] / "docs"


def save_example(page, path):
    (code,) = re.findall(r"^```py\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)
    path.write_text(code, "utf-8")
    return path


def test_the_port_passes_the_fixtures_of_gpt2(published, tmp_path):
    script = save_example("porting.md", tmp_path / "port.py")
    port = "exec:" + shlex.join([sys.executable, str(script), str(real.tokenizer_path("gpt2"))])
    tokwright.fixtures(published("gpt2"), tmp_path / "f.json")
    assert tokwright.check(port, tmp_path / "f.json").differences == []


def test_the_gate_passes_until_the_tokenizer_changes(toy, golden, tmp_path):
    save_example("gating.md", tmp_path / "test_tokenizer.py")
    (tmp_path / "tokenizer.fixtures.json").write_bytes(golden.read_bytes())
    tokwright.convert(toy, tmp_path / "tokenizer", to="hf")

    def gate(*options):
        command = [sys.executable, "-m", "pytest", "-q", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "2 passed" in gate()
    toys.saved(toys.byte_level(ignore_merges=False), tmp_path / "tokenizer" / "tokenizer.json")
    report = gate("-k", "reference")
    assert "1 failed" in report
    assert "ignore_merges: 'abc' gave [64, 256], not [258]" in report
