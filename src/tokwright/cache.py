"""The folder for things that can be made again: compiled kernels and Unicode tables."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("TOKWRIGHT_CACHE") or user_cache_path("tokwright"))
