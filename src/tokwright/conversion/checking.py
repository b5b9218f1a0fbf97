"""Comparing a converted tokenizer's ids with its source's, and sorting what differs by cause."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress

from tokwright.batch import TextBatch
from tokwright.conversion.causes import EXPLANATIONS, REFUSED, Explainer
from tokwright.conversion.imitations import imitation
from tokwright.conversion.results import CauseReport, Example
from tokwright.conversion.texts import trial_texts
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.engines.reference import reference_engine
from tokwright.parity.compare import differs
from tokwright.parity.shrinking import shrink
from tokwright.spec import Spec

_EXAMPLES = 3

_Trial = tuple[str, Specials]


def compare_with_source(source: Spec, copy: Spec, target: str) -> tuple[int, list[CauseReport]]:
    """The number of texts tried, and the causes of differences, an avoidable one first."""
    first, second = reference_engine(source), reference_engine(copy)
    explainer = Explainer(first, second, target)
    trials = trial_texts(source, copy)
    by_cause: dict[str, list[_Trial]] = defaultdict(list)
    for specials, texts in trials.items():
        for text in _differing(first, second, texts, specials):
            by_cause[explainer.cause(text, specials)].append((text, specials))
    reports = [
        _report(cause, by_cause[cause], first, second, explainer.cause)
        for cause in EXPLANATIONS
        if cause in by_cause
    ]
    if imitated := imitation(copy, target):
        reports += _in_library(second, *imitated, trials[PLAIN])
    return sum(map(len, trials.values())), sorted(reports, key=lambda one: one.unavoidable)


def _differing(first: Engine, second: Engine, texts: list[str], specials: Specials) -> list[str]:
    return list(compress(texts, differs(first, second, TextBatch.from_texts(texts), specials)))


def _report(
    cause: str,
    trials: Sequence[_Trial],
    first: Engine,
    second: Engine,
    cause_of: Callable[[str, Specials], str],
) -> CauseReport:
    specials = trials[0][1]

    def shows_cause(texts: list[str]) -> list[bool]:
        differing = set(_differing(first, second, texts, specials))
        return [text in differing and cause_of(text, specials) == cause for text in texts]

    # The earliest texts are the hard ones, which read better than generated ones.
    chosen = [text for text, options in trials if options == specials][:_EXAMPLES]
    examples = [
        Example(
            text,
            first.encode_text(text, specials).tolist(),
            second.encode_text(text, specials).tolist(),
            specials.add,
            specials.parse,
        )
        for text in dict.fromkeys(shrink(chosen, shows_cause))
    ]
    return CauseReport(cause, EXPLANATIONS[cause], cause not in REFUSED, len(trials), examples)


def _in_library(exact: Engine, cause: str, rough: Engine, texts: list[str]) -> list[CauseReport]:
    trials = [(text, PLAIN) for text in _differing(exact, rough, texts, PLAIN)]
    return [_report(cause, trials, exact, rough, lambda *_: cause)] if trials else []
