"""The kernels once more, compiled so that every index is checked. That takes a new process."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.engines.fast import test_corners, test_decoder, test_random_pipelines, test_sizes
from tests.engines.made_up import KINDS
from tests.engines.patterns import test_scanner


def test_no_kernel_reaches_outside_its_arrays(scratch_tables):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    run = subprocess.run(
        [sys.executable, "-m", "tests.engines.fast.test_bounds"],
        env=environment,
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr


def views_are_checked():
    import numba

    from tokwright.engines.fast.intrinsics import load_64
    from tokwright.engines.fast.jit import routine
    from tokwright.engines.fast.views import view_of

    @routine
    def touch(view, read, write, load):
        view[write] = view[read] + load_64(view, load)

    kernel = numba.njit(lambda array, read, write, load: touch(view_of(array), read, write, load))
    array = np.zeros(64, np.uint8)[16:32]
    kernel(array, 15, 15, 8)
    for places in ((16, 0, 0), (-1, 0, 0), (0, 16, 0), (0, 0, 9)):
        with pytest.raises(IndexError):
            kernel(array, *places)


def main():
    views_are_checked()
    for kind in KINDS:
        for seed in range(5):
            test_random_pipelines.runs_alike(kind, seed)
    for name in test_corners.CORNERS:
        test_corners.test_a_corner_is_refused_or_right(name)
    for name in test_sizes.SPECS:
        test_sizes.test_words_of_every_length(name)
        test_sizes.test_one_word_larger_than_the_usual_scratch_space(name)
        test_sizes.test_many_documents_that_are_empty_or_tiny(name)
    test_sizes.test_a_normalizer_that_multiplies_the_text()
    test_sizes.test_a_text_of_nothing_but_added_tokens()
    test_sizes.test_more_distinct_words_than_the_table_holds("bpe")
    test_scanner.test_a_cut_is_taken_back_many_blocks_later()
    test_scanner.test_published_patterns_as_tokenizers_reads_them("deepseek-v3")
    test_decoder.test_tokens_of_many_blocks()


if __name__ == "__main__":
    main()
