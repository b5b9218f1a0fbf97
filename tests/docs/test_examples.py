"""Each page's examples, run in order as a reader would."""

import json
import shlex
from itertools import groupby, islice, permutations
from operator import itemgetter

import pytest

from tests.docs import pages
from tokwright.samples import parallel


def examples(page):
    for language, code in pages.blocks(page):
        if language == "python":
            yield language, code
        elif language == "sh":
            lines = code.replace("\\\n", "").splitlines()
            yield from ((language, line) for line in lines if line.startswith("tokwright "))


def documents():
    """About 600, each of two texts of the built-in sample."""
    sample = map(json.loads, parallel.PATH.read_bytes().splitlines())
    for lang, texts in groupby(sorted(sample, key=itemgetter("lang")), itemgetter("lang")):
        for first, second in islice(permutations(texts, 2), 43):
            article = f"{first['article']}-{second['article']}"
            yield {
                "id": f"{lang}/{article}",
                "text": f"{first['text']}\n{second['text']}",
                "lang": lang,
                "source": "code" if lang == "code" else "prose",
                "article": article,
            }


@pytest.mark.parametrize("page", [page for page in pages.PAGES if any(examples(page))])
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in documents()))
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page, "exec"), names)
        else:
            run = cli(*shlex.split(code, comments=True)[1:])
            assert run.status == 0, f"{code}\n{run.out}{run.err}"


def test_the_first_command_of_the_readme_compares_its_tokenizers(cli):
    (_, command), *_ = pages.blocks("README.md")
    _, *arguments = shlex.split(command.split("&&")[-1])
    run = cli(*arguments)
    assert run.status == 0
    assert all(name in run.out for name in arguments[1:])
    assert "model-written" in run.out


def test_ci_runs_the_test_command_of_the_readme():
    _, (_, command), *_ = pages.blocks("README.md")
    assert "pytest" in command
    assert command.strip() in (pages.ROOT / ".ci" / "run").read_text("utf-8")
