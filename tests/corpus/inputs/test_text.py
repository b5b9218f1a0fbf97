import pytest

from tests.corpus.samples import records_of
from tokwright import Corpus, TokwrightError
from tokwright.corpus.options import BATCH_BYTES

CONTENT = "\none \n  \ntwo\u2028\x0b\nthree\n\n\nfour"


def test_a_document_is_a_line_a_paragraph_or_the_file(read):
    assert read("a.txt", CONTENT) == ["one ", "  ", "two\u2028\x0b", "three", "four"]
    paragraphs = ["one ", "two\u2028\x0b\nthree", "four"]
    assert read("a.txt", CONTENT, documents="paragraph") == paragraphs
    assert read("a.txt", CONTENT.replace("\n", "\r\n"), documents="paragraph") == paragraphs
    assert read("a.txt", CONTENT, documents="file") == read("a.md", CONTENT) == [CONTENT]


@pytest.mark.parametrize("content", ["a\nb", "\n\na\n\n\nb\n\n", "a\r\nb\r\n"])
def test_training_keeps_a_newline(saved, content):
    (*batches,) = Corpus(saved("a.txt", content)).batches(line_ends=True)
    assert [text for batch in batches for text in batch.texts.to_texts()] == ["a\n", "b\n"]


@pytest.mark.parametrize("shift", range(-4, 2))
def test_paragraphs_around_the_end_of_a_block(saved, shift):
    first = "a" * (BATCH_BYTES + shift)
    corpus = Corpus(saved("a.txt", f"{first}\n\n\nb\nc\n\nd"), documents="paragraph")
    found = [tuple(one.values()) for one in records_of(corpus)]
    assert found == [("a.txt:1", first), ("a.txt:4", "b\nc"), ("a.txt:7", "d")]


@pytest.mark.parametrize("documents", ["line", "paragraph", "file"])
def test_bytes_that_are_not_utf8_name_their_line(read, documents):
    with pytest.raises(TokwrightError, match=r"line 3: byte 0xE9 is not UTF-8.*--encoding"):
        read("a.txt", b"a\n\ncaf\xe9\n", documents=documents)


def test_json_lines_in_a_text_file_are_pointed_out(read, caplog):
    assert read("a.txt", '{"text": "a"}\n') == ['{"text": "a"}']
    assert "--input-format jsonl" in caplog.text
    assert read("a.txt", '{"text": "a"}\n', input_format="jsonl") == ["a"]
