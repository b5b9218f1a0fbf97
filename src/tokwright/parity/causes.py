"""Naming the likely cause of a difference.

The best evidence is a variant of one side that gives exactly the other side's ids. Failing that,
the tokens themselves tell at which stage the two parted.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tokwright.batch import TextBatch, code_points
from tokwright.engines.engine import Engine, Specials
from tokwright.engines.patterns.characters import Members, members
from tokwright.engines.patterns.syntax import Character
from tokwright.errors import TokwrightError
from tokwright.models import Bpe, Ranks, Unigram
from tokwright.parity.changes import changed_tables, changes, comparable, same_model
from tokwright.parity.compare import Mismatch
from tokwright.parity.features import features
from tokwright.parity.results import Difference
from tokwright.parity.variants import PREFIX_SPACE, SPLIT_PATTERN, Variant, spelled_out
from tokwright.spec import Spec
from tokwright.vocabulary import Vocabulary


@dataclass(frozen=True)
class _Suspect:
    variant: Variant
    of_expected: bool
    """Whether it is a variant of the expected side, and so should give the actual ids."""

    def explained(self, rows: Sequence[Mismatch]) -> set[int]:
        """The indices of the rows for which the variant gives the other side's ids."""
        try:
            found = ids_of(self.variant.engine, [(row.text, row.specials) for row in rows])
        except TokwrightError:
            return set()
        wanted = (row.actual if self.of_expected else row.expected for row in rows)
        return {index for index, ids in enumerate(wanted) if ids == found[index]}


def ids_of(engine: Engine, inputs: Sequence[tuple[str, Specials]]) -> list[list[int]]:
    """The ids of texts that each have their own options, with one call for each set of options."""
    groups = defaultdict(list)
    for text, specials in inputs:
        groups[specials].append(text)
    rows = {
        specials: iter(engine.encode(TextBatch.from_texts(texts), specials).tolist())
        for specials, texts in groups.items()
    }
    return [next(rows[specials]) for _, specials in inputs]


class Judge:
    """Explains differences between an expected and an actual side, either of which may be opaque.

    `exact` says that both sides do just what their Specs say, as our own engines do.
    """

    def __init__(self, expected: Spec | None, actual: Spec | None, exact: bool) -> None:
        self._expected, self._actual, self._exact = expected, actual, exact

    def causes(self, rows: Sequence[Mismatch], agreed: Sequence[Mismatch]) -> list[str | None]:
        """The setting behind each row, if any. `agreed` has inputs on which both sides agree."""
        found: list[str | None] = [None] * len(rows)
        sides = [
            (spec, own) for spec, own in ((self._expected, True), (self._actual, False)) if spec
        ]
        # Where an outside engine departs from its Spec, any harmless variant gives the other's ids.
        anyway = {
            of_expected: _Suspect(Variant("", spelled_out(spec)), of_expected).explained(rows)
            for spec, of_expected in sides
            if rows and not self._exact
        }
        if rows and self._expected and self._actual:
            first, second = comparable(self._expected, self._actual)
            hybrids = [*_hybrids(first, second, True), *_hybrids(second, first, False)]
            _assign(hybrids, rows, found, anyway)
        if None in found and not self._exact:
            guesses = [
                _Suspect(variant, of_expected)
                for spec, of_expected in sides
                for variant in features(spec)
            ]
            _assign(guesses, rows, found, anyway, agreed)
        return found

    def difference(
        self, row: Mismatch, cause: str | None, source: str, document: str | None = None
    ) -> Difference:
        return Difference(
            row.text,
            row.expected,
            row.actual,
            cause or self._stage(row),
            source,
            row.specials.add,
            row.specials.parse,
            _pieces(self._expected or self._actual, row.expected),
            _pieces(self._actual or self._expected, row.actual),
            document,
        )

    @cached_property
    def _vocabularies(self) -> list[Vocabulary]:
        specs = (self._expected or self._actual, self._actual or self._expected)
        return [Vocabulary(spec) for spec in specs if spec]

    @cached_property
    def _one_model(self) -> bool:
        return same_model(*comparable(*(vocabulary.spec for vocabulary in self._vocabularies)))

    @cached_property
    def _is_recent(self) -> Members:
        """What came after Unicode 14, which some libraries in use do not know."""
        return members(Character(r"\P{Age=14.0}"), "tiktoken")

    def _stage(self, row: Mismatch) -> str:
        if not self._vocabularies:
            return "unknown: no vocabulary to judge by"
        first, second = self._vocabularies
        old, new = _pieces(first.spec, row.expected), _pieces(second.spec, row.actual)
        if None in old or None in new:
            return "vocabulary: an id outside it"
        if old == new:
            return "vocabulary: moved ids"
        if row.specials.add:
            return "template"
        if self._one_model and self._is_recent[code_points(row.text)].any():
            return "Unicode version"
        is_token = any(row.text == token.content for token in first.spec.added_tokens)
        if is_token or _added(first.spec, row.expected) != _added(second.spec, row.actual):
            return "added tokens" if row.specials.parse else "added tokens: matched in plain text"
        if _unknowns(first.spec, row.expected) != _unknowns(second.spec, row.actual):
            return "unknown token"
        if {*old} - second.spec.piece_ids.keys() or {*new} - first.spec.piece_ids.keys():
            return "vocabulary: added or removed tokens"
        before = b"".join(first.token_bytes[id_] for id_ in row.expected)
        after = b"".join(second.token_bytes[id_] for id_ in row.actual)
        if before == after:
            return self._segmentation(row.text)
        return PREFIX_SPACE if before.lstrip(b" ") == after.lstrip(b" ") else "normalizer"

    def _segmentation(self, text: str) -> str:
        """Why the same normalized text was cut into other tokens."""
        first, second = comparable(*(vocabulary.spec for vocabulary in self._vocabularies))
        model = first.model
        if isinstance(model, Bpe | Ranks) or getattr(model, "algorithm", "") == "bpe":
            rule = "merges"
        else:
            rule = "scores" if isinstance(model, Unigram) or hasattr(model, "scores") else "model"
        word = text.removeprefix(" ")
        if changed_tables(model, second.model) or not first.splitters:
            return rule
        if self._exact:
            return rule if first.splitters == second.splitters else SPLIT_PATTERN
        return rule if word.isascii() and word.isalpha() else f"{SPLIT_PATTERN} or {rule}"


def _pieces(spec: Spec | None, ids: Iterable[int]) -> list[str | None]:
    return [spec.pieces[id_] if spec and id_ < spec.size else None for id_ in ids]


def _unknowns(spec: Spec, ids: Iterable[int]) -> int:
    return sum(id_ == spec.unk_id for id_ in ids)


def _added(spec: Spec, ids: Iterable[int]) -> list[str]:
    contents = {token.id: token.content for token in spec.added_tokens}
    return [contents[id_] for id_ in ids if id_ in contents and id_ != spec.unk_id]


def _hybrids(first: Spec, second: Spec, of_expected: bool) -> list[_Suspect]:
    return [
        _Suspect(Variant(change.shown.setting, change.hybrid), of_expected)
        for change in changes(first, second)
        if change.hybrid
    ]


def _assign(
    suspects: Sequence[_Suspect],
    rows: Sequence[Mismatch],
    causes: list[str | None],
    anyway: Mapping[bool, set[int]],
    agreed: Sequence[Mismatch] = (),
) -> None:
    """Give each row that has no cause the suspect that explains it and the most others.

    It gets no credit for the rows that its side explains `anyway`, and must leave `agreed` alone.
    """
    open_rows = [index for index, cause in enumerate(causes) if cause is None]
    explained = []
    for suspect in suspects:
        found = {open_rows[at] for at in suspect.explained([rows[index] for index in open_rows])}
        found -= anyway.get(suspect.of_expected, set())
        if found and len(suspect.explained(agreed)) == len(agreed):
            explained.append((suspect.variant.name, found))
            if len(found) == len(open_rows):
                break
    for name, found in sorted(explained, key=lambda pair: -len(pair[1])):
        for index in found:
            causes[index] = causes[index] or name
