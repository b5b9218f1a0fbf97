"""Tables that are built once for a tokenizer, and that go when it does."""

from collections.abc import Callable
from functools import wraps
from weakref import WeakKeyDictionary

from tokwright.tokenizer import Tokenizer


def per_tokenizer[Table](build: Callable[[Tokenizer], Table]) -> Callable[[Tokenizer], Table]:
    """Remember what `build` returns, which must not refer to the tokenizer."""
    tables: WeakKeyDictionary[Tokenizer, Table] = WeakKeyDictionary()

    @wraps(build)
    def remembered(tokenizer: Tokenizer) -> Table:
        if tokenizer not in tables:
            tables[tokenizer] = build(tokenizer)
        return tables[tokenizer]

    return remembered
