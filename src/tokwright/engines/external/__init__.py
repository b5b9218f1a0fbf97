"""Tokenizers that are not ours to run: transformers, llama.cpp, and any program."""

from tokwright.engines.engine import Engine
from tokwright.formats.source import Source


def open_external(
    prefix: str, rest: str, *, trust_remote_code: bool = False
) -> tuple[Engine, Source | None]:
    """The engine that `prefix:rest` names, and the tokenizer behind it where that can be read."""
    if prefix == "transformers":
        from tokwright.engines.external.with_transformers import open_transformers

        return open_transformers(rest, trust_remote_code)
    if prefix == "llama.cpp":
        from tokwright.engines.external.llama_cpp import open_llama_cpp

        return open_llama_cpp(rest)
    from tokwright.engines.external.program import ProgramEngine

    return ProgramEngine(rest), None
