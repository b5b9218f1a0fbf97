"""Seconds from a file to the fast engine's first ids: `python -m benchmarks.readiness FILE`.

Another tokenizer goes first, so that neither imports nor loading the kernels is counted.
"""

import sys
import time

import tokwright
from tests import real

for path in (real.tokenizer_path("gpt2"), sys.argv[1]):
    start = time.perf_counter()
    tokwright.load(f"fast:{path}").count(["Ready for text."])
print(time.perf_counter() - start)
