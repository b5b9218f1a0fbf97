"""The inputs that fixtures and diffs have in common."""

from collections.abc import Iterator
from dataclasses import dataclass

from tokwright.engines.engine import PLAIN, Specials
from tokwright.errors import TokwrightError
from tokwright.parity.candidates import added_token_texts
from tokwright.parity.probes import hunt
from tokwright.parity.variants import PARSED
from tokwright.spec import Spec
from tokwright.tokenizer import Tokenizer

HARD, PROBES, ADDED, CORPUS = "hard text", "probes", "added tokens", "corpus"

_ADDED_TOKENS_AT_EACH_END = 512


@dataclass(frozen=True)
class Case:
    text: str
    source: str
    specials: Specials = PLAIN
    proves: str | None = None
    """The feature for which this is a probe."""


def limit_of(option: str, value: int | str) -> int | None:
    """The number given for an option that takes a count or `all`, and None for `all`."""
    if str(value).lower() == "all":
        return None
    if not str(value).isdecimal():
        raise TokwrightError(f"{option} is {value!r}. Give a count, or 'all'.")
    return int(value)


def own_cases(spec: Spec, limit: int | None) -> Iterator[Case]:
    """Up to `limit` probes for each feature, and the added tokens."""
    for proof in hunt(spec):
        for text in proof.texts(limit):
            yield Case(text, PROBES, proof.specials, proof.feature)
    contents = [token.content for token in spec.added_tokens]
    if limit is not None:
        del contents[_ADDED_TOKENS_AT_EACH_END:-_ADDED_TOKENS_AT_EACH_END]
    for specials in (PLAIN, PARSED):
        for text in added_token_texts(spec, contents, specials.parse):
            yield Case(text, ADDED, specials)


def is_ours(tokenizer: Tokenizer) -> bool:
    """Whether it runs on one of our engines, and so does just what its Spec says."""
    return tokenizer.engine.name in ("reference", "fast")
