"""Results that are worked out once for an object, and that go when it does."""

from collections.abc import Callable
from functools import wraps
from weakref import WeakKeyDictionary


def once_per_object[Owner, Kept](build: Callable[[Owner], Kept]) -> Callable[[Owner], Kept]:
    """Remember what `build` returns, which must not refer to its argument."""
    known: WeakKeyDictionary[Owner, Kept] = WeakKeyDictionary()

    @wraps(build)
    def remembered(owner: Owner) -> Kept:
        if owner not in known:
            known[owner] = build(owner)
        return known[owner]

    return remembered
