"""The answer in a sentence or two, and what a reader must know to trust the figures."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from tokwright.evaluation.bootstrap import FEWEST_DOCUMENTS
from tokwright.evaluation.grouping import MISSING
from tokwright.evaluation.results import Comparison, Stats, TokenizerEvaluation

_NAMED = 12
_LOSS_THAT_COUNTS = 0.01


def summary(
    tokenizers: Sequence[TokenizerEvaluation],
    comparisons: Sequence[Comparison],
    baseline: str | None,
) -> str:
    best = _fewest(tokenizers)
    sentences = [_ranking(comparisons[0]) if comparisons else _compression(best)]
    subject = best.name if comparisons and not comparisons[0].distinguishable else "it"
    if best.lossy:
        sentences.append(f"But {subject} {_loss(best)}, which flatters it.")
    if baseline is not None:
        sentences.append(_dearest(best, subject, baseline))
    if best.lossy and (keeping := [one for one in tokenizers if not one.lossy]):
        name = _fewest(keeping).name
        sentences.append(f"Of those not seen to change text, {name} needs the fewest.")
    return " ".join(filter(None, sentences))


def _fewest(tokenizers: Sequence[TokenizerEvaluation]) -> TokenizerEvaluation:
    return min(tokenizers, key=lambda one: one.total.tokens)


def _compression(one: TokenizerEvaluation) -> str:
    total = one.total
    ratio = f", at {total.bytes_per_token:.2f} bytes a token" if total.bytes_per_token else ""
    return f"{one.name} needs {total.tokens:,} tokens for this text{ratio}."


def _ranking(top: Comparison) -> str:
    if top.ratio is None or top.ratio == 1:
        return f"{top.fewer} and {top.more} need the same number of tokens."
    saving = f"{_percent(1 - top.ratio)} fewer"
    if top.interval is None:
        return (
            f"{top.fewer} needs the fewest tokens, {saving} than {top.more}, but it takes "
            f"{FEWEST_DOCUMENTS} documents to tell whether that is chance."
        )
    low, high = (_percent(1 - end) for end in reversed(top.interval))
    interval = f"(95% interval {low} to {high})"
    if not top.distinguishable:
        return (
            f"{top.fewer} and {top.more} cannot be told apart on this text: "
            f"the first needs {saving} tokens {interval}."
        )
    return f"{top.fewer} needs the fewest tokens: {saving} than {top.more} {interval}."


def _percent(share: float) -> str:
    return f"{share:.1%}" if abs(share) >= 0.001 else f"{100 * share:.2g}%"


def _loss(one: TokenizerEvaluation) -> str:
    lost = one.total.unknown_characters
    if not lost:
        return "does not give all of the text back as it was"
    share = _percent(lost / one.total.characters)
    return f"turns {share} of the characters ({lost:,}) into unknown tokens"


def _dearest(one: TokenizerEvaluation, subject: str, baseline: str) -> str:
    premiums = {name: stats.premium for name, stats in one.groups.items() if stats.premium}
    name = max(premiums, key=premiums.__getitem__, default=baseline)
    if premiums.get(name, 1) <= 1:
        return ""
    return f"Under {subject}, {name} pays most: {premiums[name]:.2f} times as much as {baseline}."


def notes(
    tokenizers: Sequence[TokenizerEvaluation], baseline: str | None, averaged: Sequence[str]
) -> list[str]:
    """`averaged` are the groups that have several documents for one parallel key."""
    best = _fewest(tokenizers)
    found = [note for one in tokenizers for note in _tokenizer_notes(one, in_summary=one is best)]
    groups = tokenizers[0].groups
    if not all(stats.spaced for stats in (tokenizers[0].total, *groups.values())):
        found.append("Figures per word show a dash for text in scripts without spaces.")
    if MISSING in groups:
        found.append(f"Documents that lack the field are in the group {MISSING}.")
    if alike := _look_alikes(groups):
        found.append(
            f"These are spelled almost alike, but counted as groups apart: {_some(alike)}."
        )
    if averaged:
        found.append(
            f"Some groups have a text more than once, perhaps in two scripts: {_some(averaged)}. "
            "Their premium is the mean over those versions. To see each alone, add a second --by "
            "with the field that tells them apart."
        )
    return found + ([] if baseline is None else list(_alignment_notes(groups, baseline)))


def _look_alikes(names: Iterable[str]) -> list[str]:
    """Names that differ from an earlier one only in case, width or a final full stop."""
    firsts: dict[str, str] = {}
    pairs = (
        (firsts.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name), name)
        for name in names
    )
    return [f"{first!r} and {name!r}" for first, name in pairs if first != name]


def _tokenizer_notes(one: TokenizerEvaluation, in_summary: bool) -> Iterator[str]:
    if one.vocab_size is None:
        yield f"{one.name} gives only ids, so unknowns and other losses cannot be seen."
    if one.lossy and not in_summary:
        yield f"{one.name} is lossy: it {_loss(one)}."
    hit = [name for name, stats in one.groups.items() if is_flattered(stats)]
    if hit and len(one.groups) > 1:
        yield f"{one.name} loses over 1% of {_some(hit)}."


def is_flattered(stats: Stats) -> bool:
    """Whether so much of the text is lost that its figures should not be compared."""
    return (stats.unknown_characters or 0) > _LOSS_THAT_COUNTS * stats.characters


def _alignment_notes(groups: dict[str, Stats], baseline: str) -> Iterator[str]:
    aligned = {name: stats.aligned_documents or 0 for name, stats in groups.items()}
    if apart := [name for name, count in aligned.items() if not count and name != MISSING]:
        yield f"No premium, as no document is aligned with {baseline}: {_some(apart)}."
    if partial := [name for name, count in aligned.items() if 0 < count < aligned[baseline]]:
        yield (
            f"Aligned with only some of the documents of {baseline}: {_some(partial)}. Premiums "
            "allow for that; the Gini index also reflects which documents they lack."
        )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
