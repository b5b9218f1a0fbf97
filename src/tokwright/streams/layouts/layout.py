"""What a trainer's file format decides. The base is the raw layout: ids and nothing else."""

from pathlib import Path

from tokwright.batch import Counts
from tokwright.errors import TokwrightError
from tokwright.streams.token_files import TokenFile, stored_type


def read_index(path: Path) -> bytes:
    if not path.is_file():
        raise TokwrightError(f"Its index, {path.name}, is missing.")
    return path.read_bytes()


class Layout:
    name = "raw"
    suffix = ".bin"
    header_size = 0
    wide_type = "uint32"
    narrow_below = 0
    """Vocabularies smaller than this are stored in 16 bits unless --dtype says otherwise."""
    default_shard_size: int | None = None
    most_tokens = 1 << 56
    """In one file."""
    separator_leads = False
    index_suffix: str | None = None
    """Of the file that says where documents end."""

    def complete(self, path: Path, dtype: str, lengths: Counts, tokenizer: str) -> list[Path]:
        """Fill in the header of a file of documents this long. Return the files made beside it."""
        return []

    def open(self, path: Path, dtype: str | None) -> TokenFile:
        """The file as its own header or index describes it. `dtype` serves where there is none."""
        stored = stored_type(dtype or self.wide_type)
        return TokenFile(path, stored, path.stat().st_size // stored.itemsize)
