from random import Random

import pytest

from tokwright.engines.patterns.syntax import (
    MAX_LENGTH,
    MAX_NESTING,
    Character,
    Repeat,
    alternatives,
    parse,
)
from tokwright.errors import UnsupportedError


def nested(depth):
    return "(?:" * depth + r"\s" + ")" * depth


def test_alternatives_are_cut_only_at_the_top_level():
    assert alternatives(r"a|[|]|(?:b|c)|\||[^]|]") == ["a", "[|]", "(?:b|c)", r"\|", "[^]|]"]


def test_a_plus_after_a_count_is_possession_to_tiktoken_and_repetition_to_tokenizers():
    digit = Character(r"\d")
    assert parse(r"\d{1,3}+", "tiktoken") == Repeat(digit, 1, 3, "possessive")
    assert parse(r"\d{1,3}+", "tokenizers") == Repeat(Repeat(digit, 1, 3), 1, None)


def test_patterns_at_the_limits_are_read():
    assert parse(nested(MAX_NESTING)) == Character(r"\s")
    assert len(parse("." * MAX_LENGTH).parts) == MAX_LENGTH


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (nested(MAX_NESTING + 1), "nested"),
        ("(" * MAX_LENGTH, "nested"),
        ("a" * (MAX_LENGTH + 1), "characters long"),
        ("(a", "unclosed group"),
        ("a)", "stray"),
        ("[a", "unclosed class"),
        (r"(a)\1", "escape"),
        (r"\bword", "escape"),
        ("a\\", "escape"),
        ("^a", r"'\^'"),
        ("a{٣}", "'{'"),
        ("(?<=a)b", "kind of group"),
        ("a(?!bc)", "long lookahead"),
        ("(?:ab)++", "possessive group"),
        ("(?:a?)+", "can be empty"),
        ("(?i:st)", "ligature"),
        ("(?i:s{1}s)", "ligature"),
        ("(?i:s(?:s))", "ligature"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_outside_the_subset_is_refused_with_the_reason(pattern, reason):
    with pytest.raises(UnsupportedError, match=reason):
        parse(pattern)


def test_any_jumble_is_read_or_refused():
    random = Random(0)
    parts = [*"()[]{}|?*+^$\\.,-:=!a19é", "(?:", "(?i:", "(?!", r"\p{", r"\x{", "{1,", "&&"]
    read = 0
    for _ in range(10_000):
        pattern = "".join(random.choices(parts, k=random.randint(0, 8)))
        try:
            assert "|".join(alternatives(pattern)) == pattern
            read += 1
        except UnsupportedError:
            pass
    assert read > 500
