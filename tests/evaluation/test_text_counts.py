import sys
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from tokwright.batch import TextBatch
from tokwright.evaluation import text_counts as module
from tokwright.evaluation.cutting import CLAUSE_MARKS, cut_texts
from tokwright.evaluation.text_counts import text_counts

NEAR_SPACES = " \t\n\x1c\x1f\x08\x0e\x85\xa0\xa1\u1680\u1681\u2000\u200b\u2028\u205f\u3000、。，"
TEXTS = st.lists(st.text(NEAR_SPACES + "aé漢ก𠮷\0😀"))


def counted(texts):
    return text_counts(TextBatch.from_texts(texts)).tolist()


@given(TEXTS, st.integers(1, 40))
def test_characters_and_words_are_pythons_wherever_blocks_end(texts, block):
    with patch.object(module, "_BLOCK", block):
        characters, words, _ = counted(texts)
    assert characters == [len(text) for text in texts]
    assert words == [len(text.split()) for text in texts]


def test_every_code_point_cuts_words_as_python_does():
    points = [point for point in range(sys.maxunicode + 1) if not 0xD800 <= point < 0xE000]
    texts = [f"a{chr(point)}b" for point in points]
    assert counted(texts)[1] == [len(text.split()) for text in texts]


def test_scripts_without_spaces_are_told_from_those_with_them():
    without, spaced = "漢かカกລཀမខꦲ𠮷", "aя한कአ😀ⵣᏣ"
    assert counted([without, spaced])[2] == [len(without), 0]


@given(TEXTS, st.integers(1, 20))
def test_pieces_join_to_their_texts_and_start_at_a_space_or_a_mark(texts, size):
    pieces, owners = cut_texts(TextBatch.from_texts(texts), size, CLAUSE_MARKS)
    joined = [""] * len(texts)
    for piece, owner in zip(pieces.to_texts(), owners, strict=True):
        assert not joined[owner] or piece[0] in " \n" + CLAUSE_MARKS
        joined[owner] += piece
    assert joined == texts
