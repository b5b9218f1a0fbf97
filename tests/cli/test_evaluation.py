import csv
import io
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.text import Text

from tests import real
from tests.evaluation import naive
from tests.evaluation.documents import SAMPLE, texts_of, write_jsonl
from tokwright.evaluation.catalog import TOPICS

HOSTILE = [
    "=1+1",
    "@SUM(A1)",
    "-2",
    "\x1b[31mred",
    "[bold]a[/bold]",
    "a|b\nc",
    "<img src=x>",
    "[link](x) *b* `c` www.example.com",
]


@pytest.fixture
def gpt2():
    return real.tokenizer_path("gpt2")


@pytest.fixture
def corpus(tmp_path):
    return write_jsonl(tmp_path / "corpus.jsonl", SAMPLE)


@pytest.fixture
def hostile(tmp_path):
    documents = [{"id": name, "lang": name, "text": name} for name in HOSTILE]
    return "--corpus", write_jsonl(tmp_path / "hostile.jsonl", documents), "--by", "lang"


def rows_of(output, name):
    return [line.split()[1:] for line in output.splitlines() if line.startswith(f"{name} ")]


def test_the_table_has_each_group_the_total_and_a_dash_for_unspaced_fertility(cli, gpt2, corpus):
    run = cli("eval", gpt2, "--corpus", corpus, "--by", "lang")
    assert (run.status, run.err) == (0, "")
    for lang in ("eng", "jpn", None):
        stats = naive.stats("gpt2", texts_of(SAMPLE, lang), context=1)
        ratios = [f"{stats[key]:.3f}" for key in ("bytes_per_token", "characters_per_token")]
        fertility = f"{stats['fertility']:.3f}" if lang == "eng" else "-"
        sizes, figures = rows_of(run.out, lang or "total")
        assert sizes == [f"{stats[key]:,}" for key in ("documents", "bytes", "characters", "words")]
        assert figures[:4] == [f"{stats['tokens']:,}", *ratios, fertility]


def test_json_is_one_document_with_the_promised_keys(cli, gpt2, corpus):
    result = cli("eval", gpt2, "--corpus", corpus, "--json", "--context", 100).json
    (found,) = result["tokenizers"]
    assert found["sha256"][:12] in result["signature"]
    assert (found["engine"], found["vocab_size"]) == ("reference", 50257)
    assert list(found["groups"]) == ["corpus.jsonl"]
    assert set(naive.stats("gpt2", ["a"], 1)) | {"premium", "gini"} <= set(found["total"])


def test_standard_input_is_a_corpus(cli, gpt2):
    run = cli("eval", gpt2, "--corpus", "-", "--json", stdin=b"hello world\nhello\n")
    assert run.json["tokenizers"][0]["total"]["tokens"] == 3


def test_csv_has_the_figures_of_the_json(cli, gpt2, tmp_path):
    path = tmp_path / "out.csv"
    (found,) = cli("eval", gpt2, "--csv", path, "--json").json["tokenizers"]
    rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8"))))
    assert [one["group"] for one in rows] == [*found["groups"], "total"]
    assert (rows[-1]["scope"], float(rows[-1]["gini"])) == ("total", found["total"]["gini"])
    interval = [float(rows[1][f"premium_{end}"]) for end in ("low", "high")]
    assert interval == found["groups"][rows[1]["group"]]["premium_interval"]


def test_a_narrow_terminal_gets_more_tables_and_no_folded_figure(cli, gpt2, monkeypatch):
    arguments = "eval", gpt2, real.tokenizer_path("mbert"), "--metrics", "all"
    wide = cli(*arguments).out
    for name, value in (("FORCE_COLOR", "1"), ("TERM", "xterm"), ("COLUMNS", "60")):
        monkeypatch.setenv(name, value)
    narrow = Text.from_ansi(cli(*arguments).out).plain
    assert max(map(cell_len, narrow.splitlines())) <= 60
    figures = [[word for row in rows_of(out, "tha") for word in row] for out in (wide, narrow)]
    assert figures[0] == figures[1] != []


def test_users_text_stays_text_in_the_terminal_and_in_csv(cli, gpt2, hostile, tmp_path):
    run = cli("eval", gpt2, *hostile, "--worst", 9, "--csv", tmp_path / "out.csv")
    assert "\x1b" not in run.out
    assert run.out.count("[bold]a[/bold]") == 4
    rows = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8")))
    assert {"'=1+1", "'@SUM(A1)", "'-2", "a|b\\nc"} < {one["group"] for one in rows}


def test_markdown_renders_as_tables_whose_cells_are_plain_text(cli, gpt2, hostile):
    run = cli("eval", gpt2, *hostile, "--markdown")
    tokens = MarkdownIt("commonmark").enable("table").parse(run.out)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert {"a|b\\nc", *HOSTILE[-2:]} < {child.content for child in inline}
    assert sum(token.type == "table_open" for token in tokens) == 2


def test_outputs_are_written_but_replace_nothing_unasked(cli, gpt2, tmp_path):
    page, table = tmp_path / "report.html", tmp_path / "out.csv"
    page.write_text("mine")
    refused = cli("eval", gpt2, "--html", page, "--csv", table)
    assert (refused.status, page.read_text(), table.exists()) == (2, "mine", False)
    assert cli("eval", gpt2, "--html", page, "--csv", table, "--force").status == 0
    assert "tha pays most" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", [], "no documents"),
        (b'{"text": "a"}\n{"text": \n', [], "line 2"),
        (b'{"body": "a"}\n', [], "--field"),
        (b'{"text": "caf\xe9"}\n', [], "--encoding"),
        (b'{"text": "a"}\n', ["--metrics", "speed"], "--metrics has no 'speed'"),
        (b'{"text": "a"}\n', ["--context", 0], "--context is 0"),
        (b'{"text": "a"}\n', ["--worst", -1], "--worst is -1"),
        (b'{"text": "a"}\n', ["--seed", -1], "--seed is -1"),
        (b'{"text": "a"}\n', ["--json", "--markdown"], "Give one"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, gpt2, tmp_path, content, options, message):
    (tmp_path / "bad.jsonl").write_bytes(content)
    run = cli("eval", gpt2, "--corpus", tmp_path / "bad.jsonl", *options)
    assert (run.status, run.out, run.err.count("error:")) == (2, "", 1)
    assert message in run.err


def test_the_help_names_every_topic(cli):
    assert ", ".join(TOPICS) in " ".join(cli("eval", "--help").out.split())


def test_the_sample_never_loads_numba_and_prints_on_an_ascii_terminal(gpt2, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-X", "importtime", "-m", "tokwright", "eval", gpt2]
    command += [real.tokenizer_path("mbert"), "--metrics", "all", "--worst", "2"]
    done = subprocess.run(command, capture_output=True, encoding="ascii", check=True)
    assert "model-written" in done.stdout
    assert "tokwright.evaluation" in done.stderr
    assert "numba" not in done.stderr
