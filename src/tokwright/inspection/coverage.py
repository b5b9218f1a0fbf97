"""How well tokenizers cover Unicode, or the characters of a corpus."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts
from tokwright.errors import TokwrightError
from tokwright.inspection import characters
from tokwright.inspection.characters import Points
from tokwright.inspection.grading import CHANGED, Graded, grade
from tokwright.inspection.results import (
    GRADES,
    CodePoint,
    Coverage,
    Grade,
    GradeCounts,
    TokenizerCoverage,
)
from tokwright.loading import TokenizerLike, load_each
from tokwright.results import signature
from tokwright.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokwright.corpus.reader import Corpus, CorpusLike, Progress

_SMALL = 1024
_SURROGATES = (0xD800, 0xDFFF)


@dataclass(frozen=True, eq=False)
class _Selection:
    points: Points
    counted: NDArray[np.bool_]
    """False for the unassigned code points of a block or range, which are only listed."""
    occurrences: Counts | None
    grouping: characters.Property


def coverage(
    tokenizers: TokenizerLike | Iterable[TokenizerLike],
    *,
    block: str | None = None,
    script: str | None = None,
    range: str | None = None,
    corpus: CorpusLike | None = None,
    by: str | None = None,
    listing: bool | None = None,
    top: int = 20,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Coverage:
    """Grade the code points of a block, a script or a range; by default, all of Unicode.

    With a corpus, only its characters count, each as often as it occurs, and the `top` costliest
    are named. `listing` keeps every code point's ids, which by default only a small selection does.
    """
    name, points = _select(block, script, range)
    if by not in (None, "script", "block"):
        raise TokwrightError(f"--by is {by!r}. Give script or block.")
    by = by or ("script" if points is None else "block")
    grouping = characters.scripts() if by == "script" else characters.blocks()
    loaded = load_each(tokenizers)
    if not loaded:
        raise TokwrightError("Name at least one tokenizer.")
    report = None
    if corpus is None:
        points = characters.all_characters() if points is None else points
        selection = _Selection(points, characters.is_assigned(points), None, grouping)
    else:
        from tokwright.corpus.reader import as_corpus

        corpus = as_corpus(corpus, **reading)
        counts = _count(corpus, threads, ray, progress)
        name, report = "the corpus" if points is None else f"{name} in the corpus", corpus.report
        points = np.flatnonzero(counts) if points is None else points[counts[points] > 0]
        selection = _Selection(points, np.ones(len(points), np.bool_), counts[points], grouping)
    listing = len(selection.points) <= _SMALL and corpus is None if listing is None else listing
    version = characters.UNICODE_VERSION
    return Coverage(
        signature=signature([one.sha256 for one in loaded], unicode=version, selection=name),
        selection=name,
        unicode_version=version,
        grouped_by=grouping.kind,
        weighted=corpus is not None,
        tokenizers=[_cover(one, selection, listing, top) for one in loaded],
        reading=report,
    )


def _select(block: str | None, script: str | None, span: str | None) -> tuple[str, Points | None]:
    if sum(one is not None for one in (block, script, span)) > 1:
        raise TokwrightError("Give only one of --block, --script and --range.")
    if span is not None:
        points = characters.parse_range(span)
        return f"U+{points[0]:04X}-U+{points[-1]:04X}", points
    if (wanted := script if block is None else block) is None:
        return "all of Unicode", None
    table = characters.scripts() if block is None else characters.blocks()
    name = table.find(wanted)
    return f"the {table.kind} {name}", table.points(name)


def _count(
    corpus: Corpus, threads: int | None, ray: str | None, progress: Progress | None
) -> Counts:
    from tokwright.corpus.mapping import map_batches

    parts = map_batches(
        lambda batch: characters.count_characters(batch.texts),
        corpus,
        threads=threads,
        ray=ray,
        progress=progress,
    )
    return characters.add_counts(parts)


def _cover(
    tokenizer: Tokenizer, selection: _Selection, listing: bool, top: int
) -> TokenizerCoverage:
    points, occurrences = selection.points, selection.occurrences
    encodable = (points < _SURROGATES[0]) | (points > _SURROGATES[1])
    graded_at = np.flatnonzero(encodable if listing else selection.counted)
    graded = grade(tokenizer, points[graded_at])
    points, counted = points[graded_at], selection.counted[graded_at]
    weights = counted.astype(np.int64) if occurrences is None else occurrences

    def describe(row: int) -> CodePoint:
        ids, named = graded.ids[row], GRADES[graded.grades[row]] if counted[row] else None
        count = None if occurrences is None else int(occurrences[row])
        return CodePoint(int(points[row]), tokenizer.decode(ids), ids.tolist(), named, count)

    listed = []
    if listing:
        listed = [CodePoint(point, "", [], None) for point in selection.points[~encodable].tolist()]
        listed = sorted([*listed, *map(describe, range(len(points)))], key=lambda p: p.code_point)
    costliest = [] if occurrences is None else _costliest(graded, weights)[:top]
    return TokenizerCoverage(
        name=tokenizer.name,
        sha256=tokenizer.sha256,
        total=_tally(graded, weights, np.flatnonzero(counted)),
        groups=_groups(graded, weights, points, selection.grouping),
        ranges=_ranges(points[counted], graded.grades[counted]),
        costliest=list(map(describe, costliest)),
        code_points=listed,
    )


def _tally(graded: Graded, weights: Counts, rows: NDArray[np.intp]) -> GradeCounts:
    weights = weights[rows]
    counts = np.bincount(graded.grades[rows], weights, len(GRADES)).astype(np.int64).tolist()
    size, tokens = int(weights.sum()), int(graded.tokens[rows] @ weights)
    grades = dict(zip(GRADES, counts, strict=True))
    return GradeCounts(size, tokens, tokens / size if size else None, grades)


def _groups(
    graded: Graded, weights: Counts, points: Points, grouping: characters.Property
) -> dict[str, GradeCounts]:
    codes = grouping.of(points)
    sizes = np.bincount(codes, weights)
    return {
        grouping.names[code]: _tally(graded, weights, np.flatnonzero(codes == code))
        for code in np.argsort(-sizes, kind="stable").tolist()
        if sizes[code]
    }


def _ranges(points: Points, grades: NDArray[np.intp]) -> dict[Grade, str]:
    def runs(chosen: Points) -> str:
        firsts = chosen[np.diff(chosen, prepend=-2) > 1].tolist()
        lasts = chosen[np.diff(chosen, append=characters.CODE_SPACE + 1) > 1].tolist()
        pairs = zip(firsts, lasts, strict=True)
        return " ".join(f"{a:04x}" if a == b else f"{a:04x}-{b:04x}" for a, b in pairs)

    return {name: runs(points[grades == number]) for number, name in enumerate(GRADES)}


def _costliest(graded: Graded, occurrences: Counts) -> list[int]:
    """A character costs its tokens beyond the first, or one token if it is lost."""
    cost = np.maximum(graded.tokens - 1, graded.grades > CHANGED) * occurrences
    order = np.argsort(-cost, kind="stable")
    return list(order[cost[order] > 0].tolist())
