"""A model-written sample: eight short texts in thirteen languages, and eight pieces of code.

No native speaker has checked the translations. The sample gives a first look, not a measurement.
"""

from pathlib import Path

PATH = Path(__file__).with_name("parallel.jsonl")
LABEL = "the built-in model-written sample"
CAUTION = (
    "This is a small model-written sample that no native speaker has checked. "
    "It gives a first look; pass --corpus PATH to measure your own text."
)
GROUP_FIELD = "lang"
PARALLEL_FIELD = "article"
BASELINE = "eng"
