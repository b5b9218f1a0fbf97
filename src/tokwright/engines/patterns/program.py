"""A pattern's tree as a graph of steps, whose order is the order that backtracking tries them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tokwright.engines.patterns.syntax import (
    Character,
    Choice,
    Lookahead,
    Node,
    Repeat,
    Series,
    can_be_empty,
)
from tokwright.errors import UnsupportedError

MAX_STEPS = 2_000
MAX_EFFORT = 2_000_000
"""The moves that may be looked at in all, which bounds the time that compiling takes."""
MATCH = 0
"""The step at which the pattern has matched."""
END = -1
"""The class of what follows the last character."""


@dataclass
class _Step:
    following: list[int]
    classes: frozenset[int] | None = None
    """The classes that the next character must be in. None for a plain fork."""
    consumes: bool = False


def characters(node: Node) -> Iterator[Character]:
    """Every character set that the tree mentions."""
    match node:
        case Character():
            yield node
        case Lookahead(inner) | Repeat(inner):
            yield from characters(inner)
        case Series(children) | Choice(children):
            for child in children:
                yield from characters(child)


class Program:
    def __init__(self, node: Node, sets: Mapping[Character, frozenset[int]], classes: int) -> None:
        if can_be_empty(node):
            raise UnsupportedError("its split pattern can match empty text")
        self._sets = sets
        self._effort = 0
        self._everything = frozenset([END, *range(classes)])
        self._steps = [_Step([])]
        self.start = self._compile(node, MATCH)
        self._moves: dict[tuple[int, int], tuple[int | None, ...]] = {}

    def moves(self, step: int, next_class: int) -> tuple[int | None, ...]:
        """The steps that a character leads to, best first. A last None is a match before it."""
        if (step, next_class) not in self._moves:
            self._moves[step, next_class] = tuple(self._explore(step, next_class))
        found = self._moves[step, next_class]
        self._effort += 1 + len(found)
        if self._effort > MAX_EFFORT:
            raise UnsupportedError("its split pattern can be read in too many ways")
        return found

    def is_sure(self, step: int) -> bool:
        """Whether the pattern matches from here, whatever follows."""
        return all(None in self.moves(step, next_class) for next_class in self._everything)

    def can_leave_gaps(self) -> bool:
        """Whether there may be text at which no match starts."""
        safe = set(range(len(self._steps)))

        def goes_on(step: int, classes: frozenset[int]) -> bool:
            found = (self.moves(step, next_class) for next_class in classes)
            return all(any(move is None or move in safe for move in moves) for moves in found)

        while failing := {step for step in safe if not goes_on(step, self._everything)}:
            safe -= failing
        return not goes_on(self.start, self._everything - {END})

    def _explore(self, start: int, next_class: int) -> Iterator[int | None]:
        stack, seen = [start], set()
        while stack:
            self._effort += 1
            index = stack.pop()
            step = self._steps[index]
            if index == MATCH:
                yield None
                return
            if index in seen or (step.classes is not None and next_class not in step.classes):
                continue
            seen.add(index)
            if step.consumes:
                yield step.following[0]
            else:
                stack += reversed(step.following)

    def _add(self, step: _Step) -> int:
        if len(self._steps) == MAX_STEPS:
            raise UnsupportedError("its split pattern is too large")
        self._steps.append(step)
        return len(self._steps) - 1

    def _compile(self, node: Node, then: int) -> int:
        match node:
            case Character():
                return self._add(_Step([then], self._sets[node], consumes=True))
            case Lookahead(character, negated):
                classes = self._sets[character]
                return self._add(_Step([then], self._everything - classes if negated else classes))
            case Series(parts):
                for part in reversed(parts):
                    then = self._compile(part, then)
                return then
            case Choice(options):
                return self._add(_Step([self._compile(option, then) for option in options]))
        return self._repeat(node, then)

    def _repeat(self, node: Repeat, then: int) -> int:
        leave = then
        if node.mode == "possessive" and isinstance(node.body, Character):
            leave = self._compile(Lookahead(node.body, negated=True), then)
        for _ in range(1 if node.most is None else node.most - node.least):
            fork = self._add(_Step([]))
            again = self._compile(node.body, fork if node.most is None else then)
            self._steps[fork].following = [leave, again] if node.mode == "lazy" else [again, leave]
            then = fork
        for _ in range(node.least):
            then = self._compile(node.body, then)
        return then
