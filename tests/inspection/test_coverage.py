"""Each code point's grade."""

import pytest
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

import tokwright
from tests import real
from tests.inspection import toys
from tokwright import TokwrightError
from tokwright.batch import TextBatch
from tokwright.inspection.characters import count_characters


def grade(tokenizer, character):
    (point,) = tokwright.coverage(tokenizer, range=f"{ord(character):x}").tokenizers[0].code_points
    return point.grade


@pytest.mark.parametrize(
    ("name", "character", "expected"),
    [
        ("gpt2", "a", "single"),
        ("gpt2", " ", "single"),
        ("deepseek", " ", "single"),
        ("gpt2", "鱼", "bytes"),
        ("mistral-v1", "𓀀", "bytes"),
        ("mistral-v1", "\n", "bytes"),
        ("mistral-v1", " ", "single"),
        ("mistral-v1", "▁", "changed"),
        ("xlmr-spm", "鱼", "single"),
        ("t5-spm", " ", "single"),
        ("t5-spm", "²", "changed"),
        ("t5-spm", "\n", "changed"),
        ("t5-spm", "鱼", "unknown"),
        ("bert-uncased", "A", "changed"),
        ("bert-uncased", "ガ", "changed"),
        ("bert-uncased", "𓀀", "unknown"),
        ("bert-uncased", "\u200d", "dropped"),
        ("pythia", "\u212b", "changed"),
    ],
)
def test_grades(published, name, character, expected):
    assert grade(published(name), character) == expected


def test_a_character_that_only_continues_words_is_not_missing():
    model = models.WordPiece(toys.numbered(["[UNK]", "a", "##a", "##x"]), unk_token="[UNK]")
    tokenizer = toys.load(toys.build(model, pre_tokenizer=pre_tokenizers.Whitespace()))
    assert [grade(tokenizer, one) for one in "axy"] == ["single", "single", "unknown"]


def test_a_character_that_the_model_leaves_out_is_dropped():
    assert grade(toys.load(toys.build(toys.bpe(toys.LETTERS))), "é") == "dropped"


def test_a_character_that_is_spelled_in_parts_and_comes_back_is_multiple():
    tokenizer = toys.build(
        toys.bpe(["s"]),
        normalizer=normalizers.Replace("ß", "ss"),
        decoder=decoders.Sequence([decoders.Fuse(), decoders.Replace("ss", "ß")]),
    )
    assert grade(toys.load(tokenizer), "ß") == "multiple"


def test_a_prefix_space_is_not_counted():
    spaced = toys.staged(toys.byte_bpe(), pre_tokenizer=pre_tokenizers.ByteLevel())
    total = tokwright.coverage(toys.load(spaced), range="61-7a").tokenizers[0].total
    assert (total.grades["single"], total.tokens) == (26, 26)


def test_counts_agree_with_the_library(published):
    library = Tokenizer.from_file(str(real.tokenizer_path("pythia")))
    assigned = [*range(0x3041, 0x3097), *range(0x3099, 0x30A0)]
    sizes = [len(library.encode(chr(point)).ids) for point in assigned]
    (one,) = tokwright.coverage(published("pythia"), block="hiragana").tokenizers
    assert (one.total.characters, one.total.tokens) == (93, sum(sizes))
    assert (one.total.grades["single"], one.total.grades["bytes"]) == (
        sizes.count(1),
        93 - sizes.count(1),
    )
    assert len(one.code_points) == 96 and one.code_points[0].grade is None


def test_all_of_unicode_is_summarised_by_script():
    (one,) = tokwright.coverage(toys.load(toys.byte_bpe())).tokenizers
    assert next(iter(one.groups)) == "Han"
    assert one.groups["Ogham"].characters == 29
    assert sum(group.characters for group in one.groups.values()) == one.total.characters > 150_000
    assert one.ranges["single"] == "0000-007f"
    assert one.total.grades["bytes"] == one.total.characters - 128


def test_a_corpus_weighs_its_characters_and_names_the_costliest(published):
    result = tokwright.coverage(
        [toys.load(toys.byte_bpe()), published("t5-spm")], corpus=["aéé𓀀", "éé鱼鱼鱼"]
    )
    as_bytes, t5 = result.tokenizers
    assert (as_bytes.total.characters, as_bytes.total.tokens) == (9, 22)
    assert [(chr(one.code_point), one.occurrences) for one in as_bytes.costliest] == [
        ("鱼", 3),
        ("é", 4),
        ("𓀀", 1),
    ]
    assert t5.total.grades["unknown"] == 4
    assert [chr(one.code_point) for one in t5.costliest] == ["鱼", "𓀀"]


def test_a_selection_narrows_a_corpus(published):
    def total(script):
        result = tokwright.coverage(published("t5-spm"), corpus=["aé鱼"], script=script)
        return result.tokenizers[0].total

    assert total("Latn").characters == 2
    assert (total("Thai").characters, total("Thai").tokens_per_character) == (0, None)


def test_characters_are_counted_across_blocks_of_a_long_text():
    points, counts = count_characters(TextBatch.from_texts(["𓀀" + "鱼" * 700_000 + "a" * 2**20]))
    assert dict(zip(map(chr, points), counts, strict=True)) == {"a": 2**20, "鱼": 700_000, "𓀀": 1}


@pytest.mark.parametrize("text", ["U+3040-U+309F", "3040..309f", " 0x3040 – 0x309F "])
def test_ways_to_write_a_range(published, text):
    assert tokwright.coverage(published("gpt2"), range=text).selection == "U+3040-U+309F"


def test_surrogates_are_listed_without_ids(published):
    for name in ("gpt2", "t5-spm"):
        (one,) = tokwright.coverage(published(name), range="d800-d801").tokenizers
        assert [(point.ids, point.grade) for point in one.code_points] == [([], None)] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"block": "Hiragan"}, "Try: Hiragana"),
        ({"script": "Cyrilic"}, "Try: Cyrillic"),
        ({"range": "309f-3040"}, "lower end"),
        ({"range": "0-110000"}, "up to U.10FFFF"),
        ({"block": "Thai", "script": "Thai"}, "only one"),
        ({"by": "plane"}, "script or block"),
    ],
)
def test_a_bad_selection_is_explained(published, options, message):
    with pytest.raises(TokwrightError, match=message):
        tokwright.coverage(published("gpt2"), **options)
