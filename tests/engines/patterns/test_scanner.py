"""The cuts that compiled patterns make, against those of the reference's regex engine."""

from random import Random

import pytest

from tests.engines.agreement import assert_same_ids
from tests.engines.made_up import bpe, spelled
from tokwright.byte_alphabet import ALPHABET
from tokwright.engines.fast.encoder import FastEncoder
from tokwright.errors import UnsupportedError
from tokwright.formats import patterns
from tokwright.models import Ranks, WordPiece
from tokwright.samples.generated import generated_texts
from tokwright.samples.hard import HARD_TEXTS
from tokwright.spec import Spec, split_step

pytestmark = pytest.mark.usefixtures("scratch_tables")

R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
CL100K_AS_PUBLISHED = patterns.CL100K.replace("{1,3}", "{1,3}+")
PUBLISHED = {name: stages for stages, name in patterns.NAMES.items()}
PUBLISHED |= {"r50k": (R50K,), "cl100k as published": (CL100K_AS_PUBLISHED,)}

LETTERS = "aaabbsSß1  \né中"
_ATOMS = ("a", "a", "b", "s", " ", "é", ".", "[ab]", "[^a]", r"\s", r"\S", r"\p{L}", "(?i:s)")
_COUNTS = ("?", "*", "+", "+", "{2}", "{1,3}", "{0,2}", "{2,}")


def showing_cuts(stages, texts):
    """WordPiece over single characters marks the first of each piece. A long piece is one id."""
    letters = sorted(set("".join(texts)))
    pieces = ["<unk>", *letters, *(f"##{letter}" for letter in letters)]
    return Spec(WordPiece(pieces, "<unk>", "##", 40), (), tuple(map(split_step, stages)))


def showing_cuts_in_tiktoken(pattern, texts):
    """Every stretch of the texts is a token, so each piece is one."""
    stretches = {
        text[at:end] for text in texts for end in range(len(text) + 1) for at in range(end)
    }
    pieces = dict.fromkeys([*ALPHABET, *map(spelled, sorted(stretches))])
    return Spec(Ranks(list(pieces)), (), patterns.byte_level_splitters(pattern))


def random_pattern(random, depth=0):
    def consuming():
        return random.choice(_ATOMS) + random.choice(("", "", "+", "{1,3}", "+?"))

    def option():
        parts = [consuming(), *(part() for _ in range(random.randint(0, 2)))]
        return "".join(random.sample(parts, len(parts)))

    def part():
        if random.random() < 0.12:
            return random.choice(("$", f"(?{random.choice('=!')}{random.choice(_ATOMS)})"))
        grouped = depth < 2 and random.random() < 0.2
        atom = f"(?:{random_pattern(random, depth + 1)})" if grouped else random.choice(_ATOMS)
        if random.random() < 0.5:
            return atom
        return atom + random.choice(_COUNTS) + random.choice(("", "", "", "?", "+"))

    return "|".join(option() for _ in range(random.randint(1, 3)))


def cuts_alike(dialect, seed):
    """False if the fast engine refuses this pattern."""
    random, fixed = Random(seed), Random(0)
    texts = ["".join(fixed.choices(LETTERS, k=fixed.randint(1, 9))) for _ in range(400)]
    stages = [random_pattern(random) for _ in range(random.choice((1, 1, 2, 3)))]
    if dialect == "tiktoken":
        spec = showing_cuts_in_tiktoken(stages[0] + r"|[\s\S]", texts)
    else:
        texts += ["".join(texts), *("ab" + text for text in texts)] * 4
        spec = showing_cuts(stages, texts)
    try:
        assert_same_ids(spec, texts)
    except UnsupportedError:
        return False
    except AssertionError as error:
        raise AssertionError(f"{stages}: {error}") from error
    return True


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_patterns_as_tokenizers_reads_them(name):
    texts = [*HARD_TEXTS, *generated_texts(1_000)]
    texts.append("".join(texts))
    assert_same_ids(showing_cuts(PUBLISHED[name], texts), texts)


@pytest.mark.parametrize("name", [name for name, stages in PUBLISHED.items() if len(stages) == 1])
def test_published_patterns_as_tiktoken_reads_them(name):
    texts = ["1234567", "a\n  ", *(text[:10] for text in generated_texts(300))]
    assert_same_ids(showing_cuts_in_tiktoken(*PUBLISHED[name], texts), texts)


@pytest.mark.parametrize("dialect", ["tokenizers", "tiktoken"])
def test_random_patterns(dialect):
    assert sum(cuts_alike(dialect, seed) for seed in range(40)) >= 15


def test_a_cut_is_taken_back_many_blocks_later():
    texts = ["\n" + " " * 20_000 + ending for ending in ("\n", "x", "")]
    assert_same_ids(showing_cuts([patterns.LLAMA3], texts), texts)


def test_a_pattern_that_makes_tiktoken_drop_text_is_refused():
    with pytest.raises(UnsupportedError, match="drops the text"):
        FastEncoder(showing_cuts_in_tiktoken("a+|b", ["ab"]))


@pytest.mark.parametrize(
    "stages",
    [
        ["a*"],
        ["(?:a{9999}){9999}"],
        ["[ab]*a[ab]{20}c"],
        ["(?:[ab]?){1,9}c"],
        ["[ab]?" * 900 + "c"],
        ["[ab]{0,300}a[ab]{0,300}c"] * 3,
        ["|".join(map(chr, range(0x4E00, 0x5000)))],
        ["a"] * 2_000,
        [r"\x{zz}"],
        [r"\p{NoSuchClass}"],
    ],
    ids=range(10),
)
def test_a_pattern_past_the_limits_is_refused(stages):
    with pytest.raises(UnsupportedError, match="split pattern"):
        FastEncoder(Spec(bpe("ab"), (), tuple(map(split_step, stages))))
