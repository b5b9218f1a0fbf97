"""A GGUF file does not hold its split patterns. It holds a name, `pre`, that llama.cpp looks up.

llama.cpp approximates letter case outside ASCII in the o200k and tekken patterns. Here those names
stand for the true patterns, which the models were trained with.
"""

import re
from dataclasses import dataclass

from tokwright.errors import UnsupportedError
from tokwright.formats.patterns import (
    CL100K,
    DEEPSEEK3,
    GPT2,
    KIMI,
    LLAMA3,
    O200K,
    QWEN2,
    QWEN35,
    TEKKEN,
    patterns_of,
    portable,
)
from tokwright.spec import Spec


@dataclass(frozen=True)
class Pre:
    """Stages that apply in order, each keeping the text that it does not match."""

    patterns: tuple[str, ...]
    ignore_merges: bool = False
    adds_bos: bool = False


_CASED_LETTERS = re.sub(
    r"\s*(\w+)\s*",
    lambda code: chr(int(code[1], 16)),
    """41-5A 61-7A B5 C0-D6 D8-F6 F8-1BA 1BC-1BF 1C4-293 295-2AF 370-373 376 377 37B-37D 37F 386
    388-38A 38C 38E-3A1 3A3-3F5 3F7-481 48A-52F 531-556 10A0-10C5 13A0-13F5 13F8-13FD 1C90-1CBA
    1CBD-1CBF 1D00-1D2B 1D6B-1D77 1D79-1D9A 1E00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57
    1F59 1F5B 1F5D 1F5F-1F7D 1F80-1FB4 1FB6-1FBC 1FBE 1FC2-1FC4 1FC6-1FCC 1FD0-1FD3 1FD6-1FDB
    1FE0-1FEC 1FF2-1FF4 1FF6-1FFC 2102 2107 210A-2113 2115 2119-211D 2124 2126 2128 212A-212D
    212F-2134 2139 213C-213F 2145-2149 214E 2183 2184 2C00-2C7B 2C7E-2CE4 2CEB-2CEE 2CF2 2CF3
    A640-A66D A680-A69B A722-A76F A771-A787 A78B-A78E AB70-ABBF FB00-FB06 FB13-FB17 FF21-FF3A
    FF41-FF5A 10400-1044F 104B0-104D3 104D8-104FB 10C80-10CB2 10CC0-10CF2 118A0-118DF
    1E900-1E943""",
)
_DIGIT, _DIGITS, _THREE_DIGITS = r"\p{N}", r"\p{N}+", "[0-9][0-9][0-9]"
_LINE_END = r"[\r\n]"
_SIGNS = r"\p{P}\$\+<=>\^~\|"
_WIDE_LETTERS = "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"
_DEEPSEEK_LLM = (
    _LINE_END,
    rf"\s?[{_CASED_LETTERS}]+",
    "\\s?[!-/:-~！-／：-～‘-‟\u3000-。]+",
    r"\s+$",
    _WIDE_LETTERS,
    _DIGITS,
)

# A file that we write gets the first name of the first row that fits.
_ROWS = {
    "gpt-2 phi-2 mpt olmo jais roberta-bpe modern-bert exaone4 trillion gigachat mellum a.x-4.0 "
    "granite-docling jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": Pre((GPT2,)),
    "smollm starcoder refact command-r codeshell exaone minerva-7b mellum2": Pre((_DIGIT, GPT2)),
    "default": Pre((f"[{_SIGNS}]+", GPT2, _DIGITS, _THREE_DIGITS)),
    "falcon": Pre((f"[{_SIGNS}`]+", GPT2, _THREE_DIGITS)),
    "llama-bpe llama3 llama-v3 falcon3 falcon-h1 lfm2 midm-2.0 jina-v5-nano": Pre(
        (LLAMA3,), ignore_merges=True, adds_bos=True
    ),
    "glm4 glm5": Pre((LLAMA3,), ignore_merges=True),
    "dbrx smaug-bpe chatglm-bpe": Pre((LLAMA3,)),
    "qwen2 deepseek-r1-qwen stablelm2 hunyuan megrez grok-2 solar-open kormo f2llmv2": Pre(
        (QWEN2,)
    ),
    "qwen35": Pre((QWEN35,)),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": Pre(DEEPSEEK3),
    "deepseek-coder": Pre((_LINE_END, r"\s?\p{L}+", r"\s?\p{P}+", _WIDE_LETTERS, _DIGIT)),
    "deepseek-llm": Pre(_DEEPSEEK_LLM),
    "tekken pixtral": Pre((TEKKEN,), ignore_merges=True, adds_bos=True),
    "gpt-4o llama4 minimax-m2 kanana2 talkie": Pre((O200K,)),
    "kimi-k2": Pre((KIMI,)),
    "bloom poro-chat gpt3-finnish": Pre((_BLOOM,)),
    "viking": Pre((_BLOOM, _DIGIT)),
}
PRES = {name: pre for names, pre in _ROWS.items() for name in names.split()}

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\x\{([0-9a-fA-F]{1,5})\}|\\(.)")


def pre_named(name: str) -> Pre:
    if name not in PRES:
        raise UnsupportedError(
            f"This GGUF file names the split pattern {name!r}, which tokwright does not know. "
            "Put llama.cpp: before the path to run it through llama.cpp."
        )
    return PRES[name]


def pre_name(spec: Spec, ignore_merges: bool) -> str:
    """The name for a Spec's splitters: one that agrees on `ignore_merges`, if there is one."""
    patterns = [portable(pattern) for pattern in patterns_of(spec)]
    # The two differ only on white space at the very end of a text, which LLAMA3 cuts after a
    # line end. No token of cl100k_base spans that cut.
    wanted = [_unescaped(LLAMA3 if pattern == CL100K else pattern) for pattern in patterns]
    names = [name for name, pre in PRES.items() if list(map(_unescaped, pre.patterns)) == wanted]
    if not names:
        raise UnsupportedError(
            "A GGUF file holds only the name of its split pattern, and llama.cpp has no name for "
            f"{' and then '.join(patterns) or 'not splitting at all'}."
        )
    return min(names, key=lambda name: PRES[name].ignore_merges != ignore_merges)


def _unescaped(pattern: str) -> str:
    """Files write the same character now as itself, now as an escape."""

    def character(escape: re.Match[str]) -> str:
        if code := escape[1] or escape[2]:
            return chr(int(code, 16))
        return {"r": "\r", "n": "\n"}.get(escape[3], escape[0])

    return _ESCAPE.sub(character, pattern)
