"""The tables that kernels read, the scratch space that they write, and the numbers in them."""

from typing import NamedTuple

from tokwright.engines.fast.views import F64, I32, I64, U8, U32

PADDING = 192
"""Spare items after a buffer's end, since loads and copies work in whole blocks."""

# Kinds of rewriting pass, and the columns of a pass's row.
REPLACE, MAP, TRIM = range(3)
KIND, ROOT, FIRST_BOX, LAST_BOX = range(4)
BASE, BUSY_CONTROLS, BUSY_LOW, BUSY_HIGH = range(2, 6)
PREFIX, PREFIX_RULE, LEFT, RIGHT, SQUEEZE = range(1, 6)
PASS_COLUMNS = 6
# What TRIM strips, and where it puts its prefix.
NOTHING, SPACES, WHITE_SPACE = range(3)
NEVER, ALWAYS, IF_ABSENT, IF_ABSENT_AND_FIRST = range(4)

# An output is `offset << 32 | length << 3 | flags`.
STRIPS_LEFT, STRIPS_RIGHT, PRESENT = 1, 2, 4

# A character map's entry is `node << 8 | flags`. `character_maps.py` says what the flags mean.
WEIGHT, CHANGES, STICKS, GLUES = 3, 2, 4, 8

BPE, WORDPIECE, UNIGRAM, TALLY = range(4)
"""Kinds of model. TALLY only counts words."""

# What `run` is asked for: ids, their numbers, or the table slot of each of the given words.
ENCODE, COUNT, LOCATE = range(3)

# How `run` ends. After the others, the caller sees to the need and calls again.
DONE, NEEDS_TEXT, NEEDS_SYMBOLS, NEEDS_IDS, NEEDS_ENDS, NEEDS_CLUSTERS, TABLE_FULL = range(7)

# Places in `Work.state`.
DOCUMENT, WRITTEN, WORDS, STORED, ASKED, ASKING_PASS, UNKNOWN_END, TALLIED, NEEDED = range(9)
STATE_SIZE = 9

SOFT = 1 << 31
"""Marks a cut that the reference does not make, and that no token can span."""
POSITION = SOFT - 1

SLOT = 4
"""A slot of the word table: two words of key, the result, and a note."""
RESULT, NOTE = 2, 3
UNUSUAL = 1 << 31
"""A result is `offset << 32 | count`, plus this bit if copying its ids may not be enough."""

BLOCK = 1 << 14
"""The bytes scanned, and the most pieces looked up, at a time."""
DOUBTFUL = 10
"""The scanner can take back no more than this many of its last cuts."""
LANES = 48
"""The words that are solved side by side."""
PLACE, FIRST, LAST, OWN_ROWS = (LANES * row for row in range(4))
"""Rows of `Work.lanes`: a word's slot and where its symbols lie. The models add up to six."""
WALKS = 256
"""The characters from which Unigram walks the trie at once."""
MATCHES = 1 << 16


class Rewrites(NamedTuple):
    passes: I64
    boxes: U8
    """Triples: a first byte, and the lowest and highest second byte, that a REPLACE key has."""
    maps: U32
    edges: I64
    """A trie: a pair table from a node and a code point to the next node."""
    outputs: I64
    """What each node stands for, in `pool`."""
    pool: U8


class Scanner(NamedTuple):
    """A step is `pushes << 48 | skip << 40 | pops << 32 | state`, at a row plus the old state.

    `skip` says that the first push is at the second byte. After a row's steps comes whether a
    text can as well start at its second byte.
    """

    classes: U8
    states: int
    rows: U32
    """The row of `steps` for each two bytes."""
    steps: I64
    soft: int
    """`SOFT` if the scanner's cuts come from the vocabulary, else 0."""


SCANNER_WORDS = 8


class Model(NamedTuple):
    kind: int
    pairs: I64
    """BPE: from two ids to their merge's rank. Otherwise the vocabulary as a trie."""
    results: I32
    """The id that each rank makes."""
    scores: F64
    byte_ids: I32
    byte_ranks: I32
    """The rank of each pair of bytes. Empty unless every byte is a symbol."""
    joins: U8
    """A hashed set of the pairs of characters that some token holds. Empty if nothing is cut."""
    byte_joins: U8
    """The pairs of bytes at which a token holds only part of a character on either side."""
    marker_ids: I32
    secrets: I64
    slot_count: int
    seed_places: I32
    """The word table starts with the vocabulary's own words, at these places."""
    seed_slots: I64
    seed_ids: U32
    unknown: int
    byte_level: int
    byte_fallback: int
    fuses_unknowns: int
    drops_white_space: int
    root: int
    continuation: int
    longest_word: int
    """In characters: the longest word that WordPiece takes, or Unigram's longest entry."""
    single_precision: int


class Work(NamedTuple):
    state: I64
    text: U8
    spare: U8
    asks: U8
    block: U8
    cuts: U32
    pieces: U32
    keys: I64
    places: I32
    picked: I32
    slots: I64
    stored: U32
    """The ids of each word in the table."""
    lanes: I64
    walks: I64
    matches: I64
    symbols: I32
    ranks: I32
    links: I64
    heap: I64
    paths: F64
    ids: U32
    ends: I64
    """For each document, the number of ids up to its end."""


class Job(NamedTuple):
    rewrites: Rewrites
    early_scanners: I64
    """Those before the last, which few tokenizers need, each packed in `SCANNER_WORDS`."""
    scanner: Scanner
    model: Model
    work: Work
