"""Hunting for texts whose ids depend on one feature of a tokenizer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tokwright.batch import Ragged, TextBatch
from tokwright.engines.engine import Specials
from tokwright.parity.candidates import RARE_LETTER, shape_texts
from tokwright.parity.compare import example_rows, shrunk_mismatches, unequal_rows
from tokwright.parity.features import IGNORE_MERGES, features
from tokwright.parity.unmerged import lookup_entries
from tokwright.parity.variants import Variant, spelled_out, variant_engine
from tokwright.remembering import once_per_object
from tokwright.samples.generated import generated_texts
from tokwright.samples.hard import HARD_TEXTS
from tokwright.spec import Spec

_GENERATED = 500
_EXAMPLES = 6


@dataclass(frozen=True)
class Proof:
    """A feature, and texts whose ids change without it. There are none if none was found."""

    feature: str
    specials: Specials
    probes: Sequence[str]

    def texts(self, limit: int | None = None) -> list[str]:
        """Up to `limit` probes from all over the list, each with the cases that go with it."""
        count = len(self.probes) if limit is None else min(limit, len(self.probes))
        chosen = [self.probes[index * len(self.probes) // count] for index in range(count)]
        if self.feature != IGNORE_MERGES:
            return chosen
        return [one for text in chosen for one in (text, RARE_LETTER + text, text + RARE_LETTER)]


class _Hunter:
    """Tries pools of text on a variant, the cheapest first, until one shows a change."""

    def __init__(self, spec: Spec) -> None:
        self._engine = variant_engine(spelled_out(spec))
        self._pools: tuple[Callable[[], Sequence[str]], ...] = (
            lambda: HARD_TEXTS,
            lambda: generated_texts(_GENERATED),
            lambda: shape_texts(spec),
        )
        self._encoded: dict[int, tuple[TextBatch, Ragged]] = {}

    def _trials(self, variant: Variant) -> Iterator[tuple[TextBatch, Ragged]]:
        if variant.seeds:
            batch = TextBatch.from_texts(variant.seeds)
            yield batch, self._engine.encode(batch, variant.specials)
        if variant.specials != Specials() or variant.name.startswith("added tokens"):
            return  # Only the seeds hold the tokens that such a change acts on.
        for number, pool in enumerate(self._pools):
            if number not in self._encoded:
                batch = TextBatch.from_texts(pool())
                self._encoded[number] = batch, self._engine.encode(batch)
            yield self._encoded[number]

    def probes(self, variant: Variant) -> list[str]:
        for batch, ids in self._trials(variant):
            changed = unequal_rows(ids, variant.engine.encode(batch, variant.specials))
            if changed.any():
                texts = [batch[row] for row in example_rows(batch, changed, _EXAMPLES)]
                found = shrunk_mismatches(self._engine, variant.engine, texts, variant.specials)
                return sorted({one.text for one in found}, key=lambda text: (len(text), text))
        return []


@once_per_object
def hunt(spec: Spec) -> list[Proof]:
    """A proof for each feature. For `ignore_merges`, it has every entry on which the flag acts."""
    hunter = _Hunter(spec)
    return [
        Proof(
            variant.name,
            variant.specials,
            list(lookup_entries(spec).values())
            if variant.name == IGNORE_MERGES
            else hunter.probes(variant),
        )
        for variant in features(spec)
    ]
