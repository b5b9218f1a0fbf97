"""Tokenizers drawn from a seed: each is refused, or gives the reference's ids."""

import pytest

from tests.engines.agreement import assert_same_ids
from tests.engines.made_up import KINDS, RandomTokenizer
from tokwright.errors import UnsupportedError

pytestmark = pytest.mark.usefixtures("scratch_tables")


def runs_alike(kind, seed, charsmap=b""):
    """False if the fast engine refuses this tokenizer."""
    drawn = RandomTokenizer(kind, seed, charsmap)
    try:
        assert_same_ids(drawn.spec, drawn.texts(), parse=seed % 2)
    except UnsupportedError:
        return False
    except AssertionError as error:
        raise AssertionError(f"RandomTokenizer({kind!r}, {seed}): {error}") from error
    return True


@pytest.mark.parametrize("kind", KINDS)
def test_random_tokenizers_give_the_reference_ids(kind, charsmap):
    assert sum(runs_alike(kind, seed, charsmap) for seed in range(20)) >= 8
