"""A few tokenized openings that show how each tokenizer treats the corpus's scripts."""

import unicodedata
from collections import Counter
from collections.abc import Mapping

from tokwright.evaluation.results import Example
from tokwright.spans.records import token_records
from tokwright.spans.spans import text_spans
from tokwright.tokenizer import Tokenizer

_EXAMPLES = 5


def choose_openings(openings: Mapping[str, str]) -> dict[str, str]:
    """The first group of each script, and then further groups while there is room."""
    groups = [group for group, text in openings.items() if text.strip()]
    firsts = {_script(openings[group]): group for group in reversed(groups)}
    chosen = set(sorted(groups, key=lambda group: group not in firsts.values())[:_EXAMPLES])
    return {group: openings[group] for group in groups if group in chosen}


def _script(text: str) -> str:
    """The word that most of its letters' Unicode names start with."""
    names = Counter(unicodedata.name(one, "").partition(" ")[0] for one in text if one.isalpha())
    return max(names, key=names.__getitem__, default="")


def tokenized(tokenizer: Tokenizer, openings: Mapping[str, str], parse: bool) -> list[Example]:
    def example(group: str, text: str) -> Example:
        spans = text_spans(tokenizer, text, parse_special=parse)
        return Example(group, text, token_records(tokenizer, text, spans, (), ()))

    return [example(group, text) for group, text in openings.items()]
