"""From the finished tally to the result."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from tokwright.batch import TextBatch
from tokwright.errors import TokwrightError
from tokwright.evaluation import figures
from tokwright.evaluation.bootstrap import Bootstrap
from tokwright.evaluation.distributions import frequency_by_rank, id_figures
from tokwright.evaluation.examples import choose_openings, tokenized
from tokwright.evaluation.fairness import Premiums, find_baseline, premiums
from tokwright.evaluation.grouping import BY_FILE, JOINER, MISSING
from tokwright.evaluation.losses import changes_text
from tokwright.evaluation.measuring import Settings
from tokwright.evaluation.results import Interval, TokenizerEvaluation
from tokwright.evaluation.tally import Tally
from tokwright.tokenizer import Tokenizer


@dataclass(frozen=True)
class Conclusions:
    tally: Tally
    settings: Settings
    wanted_baseline: str | None
    bootstrap: Bootstrap

    def check_fields(self) -> None:
        """A field that no document has is a slip, and one group of everything would hide it."""
        by, names = self.settings.by, self.tally.names
        for place, field in enumerate(by):
            # A value may hold the joiner, so only the first and the last field are told exactly.
            mark = JOINER * (place > 0) + MISSING + JOINER * (place < len(by) - 1)
            if field != BY_FILE and all(mark in name for name in names):
                raise TokwrightError(
                    f"No document has the field {field!r}. Give --by a field of the corpus, "
                    "'file' or 'none'; repeat --by for several fields."
                )
        if self.settings.parallel and not self.tally.keys:
            raise TokwrightError(
                f"No document has the field {self.settings.parallel!r}. Give --parallel the field "
                "whose value is the same in all translations of a text."
            )

    @cached_property
    def baseline(self) -> str | None:
        wanted = self.wanted_baseline
        return None if wanted is None else find_baseline(wanted, list(self.tally.names))

    @cached_property
    def premiums(self) -> Mapping[int, Premiums]:
        if self.baseline is None:
            return {}
        found = premiums(self.tally, self.tally.names[self.baseline], self.bootstrap)
        if len(found) < 2:
            raise TokwrightError(
                f"No other group shares a value of {self.settings.parallel!r} with "
                f"{self.baseline}. Give --parallel the field whose value is the same in all "
                "translations of a text, and --by the one that names the language."
            )
        return found

    @cached_property
    def order(self) -> list[str]:
        """The baseline, then files as they were read, or a field's values in natural order."""
        names = list(self.tally.names)
        if self.settings.by != (BY_FILE,):
            names.sort(key=_natural)
        return sorted(names, key=lambda name: (name != self.baseline, name == MISSING))

    @property
    def averaged(self) -> list[str]:
        found = ((name, self.premiums.get(self.tally.names[name])) for name in self.order)
        return [name for name, one in found if one and one.averaged]

    @cached_property
    def _intervals(self) -> Mapping[int, list[Interval | None]]:
        return figures.group_intervals(self.tally, self.bootstrap)

    @cached_property
    def _openings(self) -> dict[str, str]:
        openings = self.tally.openings
        return choose_openings({name: openings[name] for name in self.order if name in openings})

    def tokenizer(self, index: int, name: str, tokenizer: Tokenizer) -> TokenizerEvaluation:
        tally, own, source = self.tally, self.tally.tokenizers[index], tokenizer.source
        ids = id_figures(own.ids, tokenizer, len(tally.names)) if own.ids else None
        *groups, total = figures.tokenizer_stats(tally, index, ids, self._intervals, self.premiums)
        parse = self.settings.specials.parse
        lossy = bool(total.unknown_tokens) or total.roundtrip_rate not in (None, 1)
        if source and not lossy and total.roundtrip_rate is None:
            sample = TextBatch.from_texts([*tally.sample, *tally.openings.values()])
            lossy = changes_text(tokenizer, sample, parse)
        return TokenizerEvaluation(
            name=name,
            file=str(source.path) if source and source.path else None,
            sha256=tokenizer.sha256,
            engine=own.engine,
            vocab_size=tokenizer.vocab_size if source else None,
            lossy=lossy,
            total=total,
            groups={group: groups[tally.names[group]] for group in self.order},
            frequency_by_rank=frequency_by_rank(ids.frequencies) if ids else [],
            examples=tokenized(tokenizer, self._openings, parse) if source else [],
            worst_documents=[document for _, document in own.worst],
        )


def _natural(name: str) -> tuple[str, str]:
    """A sort key under which 9 comes before 10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name
