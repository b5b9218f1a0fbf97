import unicodedata

from tokwright.samples.generated import character_texts, generated_texts
from tokwright.samples.hard import HARD_TEXTS


def test_a_seed_fixes_the_texts_and_a_larger_count_extends_them():
    assert generated_texts(50, 1) == generated_texts(80, 1)[:50]
    assert generated_texts(50, 1) != generated_texts(50, 2)


def test_generated_text_has_every_category_but_surrogates():
    categories = {unicodedata.category(letter) for letter in "".join(generated_texts(2000, 0))}
    assert len(categories) == 29
    assert "Cs" not in categories


def test_character_texts_hold_small_scripts_whole_and_the_ends_of_large_ones():
    letters = set("".join(character_texts()))
    assert {*map(chr, range(0x3041, 0x3097)), "\0", "\uac00", "\ud7a3", "\U0001e4d0"} <= letters
    assert "\uac01" not in letters


def test_hard_texts_are_distinct_and_come_in_both_normal_forms():
    assert len(set(HARD_TEXTS)) == len(HARD_TEXTS)
    assert {"nhi\u1ec1u", "nhie\u0302\u0300u"} <= set(" ".join(HARD_TEXTS).split())
