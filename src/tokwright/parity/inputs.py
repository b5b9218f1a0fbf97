"""Choosing the inputs on which two tokenizers are compared."""

from collections import defaultdict
from collections.abc import Iterable

from tokwright.engines.engine import PLAIN, Specials
from tokwright.parity.candidates import beside_token, shape_texts, vocabulary_texts
from tokwright.parity.cases import HARD, PROBES, is_ours, own_cases
from tokwright.parity.changes import comparable, same_model
from tokwright.parity.variants import PARSED, TEMPLATE, spelled_out
from tokwright.parity.witnesses import witnesses
from tokwright.samples.generated import character_texts, generated_texts
from tokwright.samples.hard import HARD_TEXTS
from tokwright.spec import Spec
from tokwright.tokenizer import Tokenizer

_VOCABULARY = "vocabulary"
_CHANGED_TOKENS = 50


class _Inputs:
    def __init__(self) -> None:
        self.texts: defaultdict[tuple[str, Specials], dict[str, None]] = defaultdict(dict)

    def add(self, source: str, texts: Iterable[str], specials: Specials = PLAIN) -> None:
        self.texts[source, specials].update(dict.fromkeys(texts))


def diff_inputs(
    first: Tokenizer, second: Tokenizer, generated: int, seed: int
) -> list[tuple[str, Specials, list[str]]]:
    """Distinct texts by source and by the options that they need."""
    inputs = _Inputs()
    inputs.add(HARD, HARD_TEXTS)
    inputs.add(HARD, ["a"], TEMPLATE)
    specs = [side.spec for side in (first, second) if side.source]
    for spec in specs:
        for case in own_cases(spec, None):
            inputs.add(case.source, [case.text], case.specials)
    inputs.add("generated", generated_texts(generated, seed))
    one_model = False
    if len(specs) == 2:
        pair = comparable(*specs)
        one_model = same_model(*pair)
        _add_changed_tokens(inputs, *pair)
        if not one_model:
            inputs.add(PROBES, [*witnesses(*pair), *witnesses(*reversed(pair))])
    # One engine cannot treat the entries of one model in two ways.
    sweep = not (one_model and is_ours(first) and first.engine.name == second.engine.name)
    sweep |= len({type(spec.model) for spec in specs}) > 1
    if sweep:
        inputs.add("characters", character_texts())
    for spec in specs[:1] if len(specs) == 2 and specs[0].pieces == specs[1].pieces else specs:
        inputs.add(_VOCABULARY, shape_texts(spec))
        if sweep:
            looked_up = getattr(spelled_out(spec).model, "ignore_merges", False)
            inputs.add(_VOCABULARY, vocabulary_texts(spec, looked_up))
    return [(source, specials, list(texts)) for (source, specials), texts in inputs.texts.items()]


def _add_changed_tokens(inputs: _Inputs, first: Spec, second: Spec) -> None:
    changed = sorted({token.content for token in {*first.added_tokens} ^ {*second.added_tokens}})
    texts = [text for content in changed[:_CHANGED_TOKENS] for text in beside_token(content)]
    for specials in (PLAIN, PARSED):
        inputs.add(PROBES, texts, specials)
