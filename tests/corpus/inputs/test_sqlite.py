import pytest

from tests.corpus.samples import RECORDS, TEXTS, sqlite
from tokwright import Corpus, TokwrightError


def test_a_table_must_be_named_where_several_have_the_field(read):
    content = sqlite(RECORDS, ("one", '"two "" words"'))
    with pytest.raises(TokwrightError, match=r"--table \(one of: one, two"):
        read("a.db", content)
    assert read("a.db", content, table='two " words') == TEXTS
    with pytest.raises(TokwrightError, match="has no table"):
        read("a.db", content, table="one; DROP TABLE one")


def test_the_database_is_left_as_it_was(saved, tmp_path):
    path = saved("what?#%41.sqlite", content := sqlite(RECORDS))
    assert list(Corpus(path)) == TEXTS
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], content)
