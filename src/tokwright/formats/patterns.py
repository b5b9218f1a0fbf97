"""Published split patterns, spelled so that tiktoken and tokenizers read them alike."""

import re

from tokwright.errors import UnsupportedError
from tokwright.spec import Spec, Step, byte_level_step, split_step

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER = r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}"
_LOWER = r"\p{Ll}\p{Lm}\p{Lo}\p{M}"
_SIGNS = r" ?[^\s\p{L}\p{N}]+"


def _cased_words(exclude: str = "", ending: str = "") -> str:
    """Words that end where lower case turns to upper case."""
    upper, lower = f"[{_UPPER}{exclude}]", f"[{_LOWER}{exclude}]"
    return f"{_LEAD}{upper}*{lower}+{ending}|{_LEAD}{upper}+{lower}*{ending}"


def _either(*alternatives: str) -> str:
    return "|".join(alternatives)


GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
LLAMA3 = _either(_CONTRACTION, _LEAD + r"\p{L}+", r"\p{N}{1,3}", _SIGNS + r"[\r\n]*", _SPACES)
QWEN2 = _either(_CONTRACTION, _LEAD + r"\p{L}+", r"\p{N}", _SIGNS + r"[\r\n]*", _SPACES)
QWEN35 = _either(
    _CONTRACTION, _LEAD + r"[\p{L}\p{M}]+", r"\p{N}", r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*", _SPACES
)
O200K = _either(
    _cased_words(ending=_CONTRACTION + "?"), r"\p{N}{1,3}", _SIGNS + r"[\r\n/]*", _SPACES
)
TEKKEN = _either(_cased_words(), r"\p{N}", _SIGNS + r"[\r\n/]*", _SPACES)
KIMI = _either(
    r"[\p{Han}]+",
    _cased_words(r"&&[^\p{Han}]", _CONTRACTION + "?"),
    r"\p{N}{1,3}",
    _SIGNS + r"[\r\n]*",
    _SPACES,
)
DEEPSEEK3 = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    _either(
        r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+""",
        r"[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+",
        r" ?[\p{P}\p{S}]+[\r\n]*",
        _SPACES,
    ),
)
"""Three stages: each cuts the pieces of the one before."""

NAMES = {
    (GPT2,): "gpt2",
    (CL100K,): "cl100k",
    (O200K,): "o200k",
    (LLAMA3,): "llama3",
    (QWEN2,): "qwen2",
    (QWEN35,): "qwen3.5",
    (TEKKEN,): "tekken",
    (KIMI,): "kimi",
    DEEPSEEK3: "deepseek-v3",
}

# tiktoken's faster spelling of GPT2.
_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_SYNTAX = re.compile(r"[\\.^$|?*+()\[\]{}]")
_LAST_POSSESSIVE_COUNT = re.compile(r"(\{\d+,?\d*\})\+(?=\||$)")


def portable(pattern: str) -> str:
    """A tiktoken pattern as tokenizers must be given it: there `{1,3}+` would mean repetition.

    Nothing follows at the end of an alternative, so the `+` has no effect there in tiktoken.
    """
    return GPT2 if pattern == _R50K else _LAST_POSSESSIVE_COUNT.sub(r"\1", pattern)


def literal(text: str) -> str:
    """A pattern for exactly this text. `re.escape` also escapes what other engines refuse to."""
    return _SYNTAX.sub(r"\\\g<0>", text)


def with_ascii_case(pattern: str) -> str:
    """llama.cpp's stand-in for a cased pattern: no marks, and case only within ASCII."""
    return pattern.replace(_UPPER, r"\p{L}&&[^a-z]").replace(_LOWER, r"\p{L}&&[^A-Z]")


def byte_level_splitters(*patterns: str) -> tuple[Step, ...]:
    return (*map(split_step, patterns), byte_level_step())


def patterns_of(spec: Spec) -> tuple[str, ...]:
    """The stages of a byte-level tokenizer whose splitters are patterns and nothing else."""
    *stages, last = spec.splitters or ({"type": None},)
    if last["type"] != "ByteLevel" or last["add_prefix_space"]:
        raise UnsupportedError("It is not byte-level, or it puts a space before the text.")
    patterns = [_pattern_of(step) for step in stages]
    return (*patterns, GPT2) if last.get("use_regex", True) else tuple(patterns)


def _pattern_of(step: Step) -> str:
    if step["type"] == "Digits":
        return r"\p{N}" if step["individual_digits"] else r"\p{N}+"
    # Keeping only the matches is the same as isolating them if they cover the text, as is usual.
    modes = (("Isolated", False), ("Isolated", True), ("Removed", True))
    if (step.get("behavior"), step.get("invert")) in modes and "Regex" in step["pattern"]:
        return str(step["pattern"]["Regex"])
    raise UnsupportedError(f"Its {step['type']} splitter is not a plain pattern.")
