"""The wheel holds the whole product, and asks for what it imports."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import tokwright
from tests import real

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "tokwright"


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("installed")
    install = ["install", "-q", "--no-deps", "--no-compile", "--target", target, ROOT]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return target


def test_the_wheel_has_every_file(installed):
    assert files_in(installed / "tokwright") == files_in(PACKAGE)


def test_the_installed_command_does_the_main_job(installed, tmp_path):
    (tmp_path / "a.txt").write_text("hello world\nhello\n")
    job = ["eval", real.tokenizer_path("gpt2"), "--corpus", "a.txt", "--json", "--html", "a.html"]
    output = subprocess.check_output(
        [installed / "bin" / "tokwright", *job],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.fspath(installed)},
    )
    assert json.loads(output)["tokenizers"][0]["total"]["tokens"] == 3
    assert "<table" in (tmp_path / "a.html").read_text("utf-8")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_dependencies_are_what_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]

    def names(requirements):
        return {re.match(r"[\w-]+", one)[0].lower().replace("_", "-") for one in requirements}

    modules = {name for path in PACKAGE.rglob("*.py") for name in imported_by(path)}
    providers = packages_distributions() | {"google": ["protobuf"], "tokwright": []}
    used = names(one for name in modules - sys.stdlib_module_names for one in providers[name])
    optional = names(extras["web"] + extras["ray"] + extras["transformers"])
    assert used - optional == names(project["dependencies"])


def test_the_changelog_has_this_release():
    assert f"\n## {tokwright.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
