import pyarrow as pa
import pytest

from tests.corpus.samples import TEXTS, arrow, parquet
from tokwright import TokwrightError

WRITERS = pytest.mark.parametrize(("name", "write"), [("a.parquet", parquet), ("a.arrow", arrow)])


@WRITERS
@pytest.mark.parametrize(
    "kind",
    [pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int32(), pa.string())],
    ids=str,
)
def test_every_type_of_text_column(read, name, write, kind):
    assert read(name, write(pa.table({"Text": pa.array(TEXTS).cast(kind)}))) == TEXTS


@WRITERS
def test_columns_that_are_not_text(read, name, write):
    with pytest.raises(TokwrightError, match="holds int64, not text"):
        read(name, write([{"text": 1}]))
    with pytest.raises(TokwrightError, match="row 2: byte 0xC3 is not UTF-8"):
        read(name, write([{"text": b"a"}, {"text": b"\xc3"}, {"text": b"\xa9"}]))
