"""Each metric's name, heading and notation, so that every report shows it the same way."""

from collections.abc import Iterable
from dataclasses import dataclass

from tokwright.errors import TokwrightError
from tokwright.evaluation.results import Stats


@dataclass(frozen=True)
class Metric:
    key: str
    """A field of `Stats`."""
    label: str
    notation: str = ",.3f"
    per_word: bool = False
    topic: str | None = None
    """What `--metrics` calls it. A metric that has a topic is in tables only on request."""

    def value(self, stats: Stats) -> float | str | None:
        """What a table should show: nothing per word for scripts without spaces."""
        return None if self.per_word and not stats.spaced else getattr(stats, self.key)

    def text(self, stats: Stats) -> str:
        value = self.value(stats)
        if value is None:
            return "-"
        text = format(value, self.notation)
        # A rare loss must not read as none.
        if text == "0.00%" and value != 0:
            return "<0.01%"
        return ">99.99%" if text == "100.00%" and value != 1 else text


_SHARE = ".2%"
METRICS = {
    metric.key: metric
    for metric in (
        Metric("tokens", "tokens", ","),
        Metric("relative_tokens", "vs first"),
        Metric("bytes_per_token", "bytes /token"),
        Metric("characters_per_token", "chars /token"),
        Metric("fertility", "tokens /word", per_word=True),
        Metric("premium", "premium"),
        Metric("gini", "Gini"),
        Metric("unknown_rate", "unknown tokens", _SHARE),
        Metric("unknown_characters", "chars lost", ","),
        Metric("byte_token_rate", "byte tokens", _SHARE),
        Metric("vocabulary_used", "vocab used", _SHARE),
        Metric("renyi_efficiency", "Rényi eff."),
        Metric("tokens_per_document", "tokens /doc", ",.1f"),
        Metric("tokens_p50", "median length", ",", topic="lengths"),
        Metric("tokens_p90", "p90 length", ",", topic="lengths"),
        Metric("tokens_p99", "p99 length", ",", topic="lengths"),
        Metric("tokens_max", "max length", ",", topic="lengths"),
        Metric("over_context_rate", "over context", _SHARE),
        Metric("continued_word_rate", "continued words", _SHARE, per_word=True, topic="words"),
        Metric("character_split_rate", "split chars", _SHARE, topic="characters"),
        Metric("roundtrip_rate", "round trip", _SHARE, topic="roundtrip"),
        Metric("digit_boundary_f1", "digit F1", topic="digits"),
        Metric("digit_scheme", "digit scheme", "", topic="digits"),
    )
}
TOPICS = tuple(dict.fromkeys(metric.topic for metric in METRICS.values() if metric.topic))


def chosen_metrics(names: Iterable[str]) -> list[str]:
    """The usual keys, and those that these topics or keys ask for. A name may be a comma list."""
    topics: set[str | None] = {None}
    for name in filter(None, map(str.strip, ",".join(names).split(","))):
        if name not in ("all", *TOPICS, *METRICS):
            raise TokwrightError(
                f"--metrics has no {name!r}. Give all, or some of: {', '.join(TOPICS)}."
            )
        topics.update(
            TOPICS if name == "all" else [METRICS[name].topic if name in METRICS else name]
        )
    return [key for key, metric in METRICS.items() if metric.topic in topics]
