"""Each splitter of tokenizers as a pattern.

White space that a splitter drops stays in the text, and is skipped when a new word is solved.
One such character goes with the word after it, which halves the pieces to look up.
"""

from tokwright.engines.patterns.characters import built_in
from tokwright.engines.patterns.scanner import Stage
from tokwright.engines.patterns.syntax import (
    Choice,
    Dialect,
    Lookahead,
    Node,
    Repeat,
    Series,
    literal,
    parse,
)
from tokwright.errors import UnsupportedError
from tokwright.formats.patterns import GPT2
from tokwright.spec import SPACE_MARK, Step


def drops_white_space(step: Step) -> bool:
    return step["type"] in ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")


def stage_of(step: Step, dialect: Dialect, marks_spaces: bool, isolates_han: bool) -> Stage | None:
    """None for a splitter that makes no cut."""
    match step:
        case {"type": "ByteLevel"}:
            return Stage(parse(GPT2)) if step.get("use_regex", True) else None
        case {"type": "Metaspace"}:
            words = parse(f"{SPACE_MARK}[^{SPACE_MARK}]*")
            return Stage(words) if step.get("split", True) else None
        case {"type": "Split", "pattern": {"String": str(text)}} if marks_spaces and " " in text:
            if not step["invert"]:
                return None
        case {"type": "Split", "behavior": "Isolated"} | {
            "type": "Split",
            "behavior": "Removed",
            "invert": True,
        }:
            [(kind, text)] = step["pattern"].items()
            pattern = parse(text, dialect) if kind == "Regex" else literal(text)
            return Stage(pattern, dialect == "tiktoken" or step["behavior"] == "Removed")
        case {"type": "Digits"}:
            digit = built_in("numeric")
            return Stage(digit if step["individual_digits"] else _run(digit))
        case {"type": "Punctuation"} if step.get("behavior", "Isolated") == "Isolated":
            return Stage(built_in("punctuation"))
        case {"type": "BertPreTokenizer"}:
            alone = ("punctuation", "han") if isolates_han else ("punctuation",)
            return _between_white_space(built_in(*alone), _run_without("white", *alone))
        case {"type": "Whitespace"}:
            return _between_white_space(_run(built_in("word")), _run_without("white", "word"))
        case {"type": "WhitespaceSplit"}:
            return _between_white_space(_run_without("white"))
    raise UnsupportedError(f"its {step['type']} splitter is not one that is implemented")


def _run(node: Node) -> Node:
    return Repeat(node, 1, None)


def _run_without(*names: str) -> Node:
    return _run(built_in(*names, negated=True))


def _between_white_space(*words: Node) -> Stage:
    white = built_in("white")
    all_but_last = Series((_run(white), Lookahead(built_in("white", negated=True), negated=True)))
    return Stage(Choice((Series((Repeat(white, 0, 1), Choice(words))), all_but_last)))
