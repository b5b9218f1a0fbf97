"""The texts on which a converted tokenizer is compared with its source."""

from random import Random

from tokwright.engines.engine import PLAIN, Specials
from tokwright.models import Bpe, Ranks
from tokwright.parity.changes import comparable, same_model
from tokwright.parity.witnesses import witnesses
from tokwright.samples.generated import generated_texts
from tokwright.samples.hard import HARD_TEXTS
from tokwright.spec import Spec
from tokwright.vocabulary import Vocabulary

_GENERATED = 1500
_TOKENS = 4000
_ADDED = 400


def trial_texts(source: Spec, copy: Spec) -> dict[Specials, list[str]]:
    """Hard text, text made of the vocabulary's own tokens, and added tokens in several settings."""
    random = Random(0)
    tokens = [token for token in Vocabulary(source).token_bytes if token]
    alone = random.sample(tokens, min(len(tokens), _TOKENS))
    runs = [b"".join(random.choices(tokens, k=3)) for _ in range(_TOKENS)]
    if _looks_up(source) != _looks_up(copy):
        # Only a token's own text shows that merging does not reach it.
        alone = tokens
    spelled = [text.decode(errors="replace") for text in (*alone, *runs)]
    names = [token.content for token in source.added_tokens]
    around = names + [
        setting.format(name)
        for name in random.sample(names, min(len(names), _ADDED))
        for setting in ("a{0}b", "one {0} two", "{0}{0}\n")
    ]
    plain = [*HARD_TEXTS, *generated_texts(_GENERATED, 0), *spelled, *around]
    plain += _merge_contests(source, copy)
    return {
        PLAIN: list(dict.fromkeys(plain)),
        Specials(parse=True): around,
        Specials(add=True): ["", "one two"],
    }


def _merge_contests(source: Spec, copy: Spec) -> list[str]:
    """Ranks and scores only imply an order of merges. No sample would find one pair out of it."""
    if not isinstance(source.model, Bpe):
        return []
    pair = comparable(source, copy)
    return [] if same_model(*pair) else [*witnesses(*pair), *witnesses(*reversed(pair))]


def _looks_up(spec: Spec) -> bool:
    """Whether a piece that spells a token is that token, without merging."""
    return isinstance(spec.model, Ranks) or getattr(spec.model, "ignore_merges", False)
