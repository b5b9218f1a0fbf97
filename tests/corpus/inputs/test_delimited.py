import pytest

from tests.corpus.samples import RECORDS, delimited, records_of
from tokwright import Corpus, TokwrightError


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "above", ["", "\r\n", "Export of May\r\n\r\n", "sep={}\r\n", "Title{0}{0}\n"]
)
def test_tables_as_spreadsheets_save_them(saved, separator, above):
    empty_row = f"{separator * 2}\r\n".encode()
    content = above.format(separator).encode() + delimited(RECORDS, separator) + empty_row
    assert records_of(Corpus(saved("a.csv", content)), "lang") == RECORDS


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("ID, Text \n1, a\n", ["a"]),
        ('"id", "text"\n1, " a, b"\n', [" a, b"]),
        ("id,text\n1, a\n", [" a"]),
        ("id,text\n1,a\nid,text\n2,NA\n", ["a", "NA"]),
        ("text\ntext\n007\n", ["text", "007"]),
        ("id,text,,\n1,a\n2,,,\n", ["a", ""]),
    ],
)
def test_headers_and_cells(read, content, texts):
    assert read("a.csv", content) == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,"a\nb"\n2,c,d\n', "line 4: the row has 3 cells and the header 2"),
        ('id,text\n1,"a\n2,b\n', "line 2: a quoted cell does not end"),
        ("kind,body\ntext,a\n", r"no field 'text' \(found: 'kind', 'body'\)"),
        (b"id,text\n1,caf\xe9\n", "line 2: byte 0xE9 is not UTF-8"),
    ],
)
def test_faults_name_their_line(read, content, message):
    with pytest.raises(TokwrightError, match=message):
        read("a.csv", content)


def test_a_tsv_without_quoting(read):
    content = 'id\ttext\n1\t"Yes," she said\n'
    with pytest.raises(TokwrightError, match="--input-format raw-tsv"):
        read("a.tsv", content)
    assert read("a.tsv", content, input_format="raw-tsv") == ['"Yes," she said']


def test_a_cell_of_many_blocks_is_read_whole_or_refused_by_its_first_line(read, monkeypatch):
    long = ("a" * 99 + "\n") * 40_000
    assert read("a.csv", f'text\nfirst\n"{long}"\n{long}') == ["first", long, *long.split()]
    with pytest.raises(TokwrightError, match="line 3: a quoted cell does not end"):
        read("a.csv", f'text\nfirst\n"{long}')
    monkeypatch.setattr("tokwright.corpus.options.MAX_DOCUMENT_BYTES", 2 << 20)
    with pytest.raises(TokwrightError, match="line 3: a document is longer"):
        read("a.csv", f'text\nfirst\n"{long}')
