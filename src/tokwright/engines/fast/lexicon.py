"""The tables of the rewriting passes, which grow as the reference is asked about new clusters."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.character_maps import CharacterMap
from tokwright.engines.fast.front import Pass, Replace, Trim
from tokwright.engines.fast.kernels import layout
from tokwright.engines.fast.kernels.layout import PADDING, PRESENT, Rewrites
from tokwright.engines.fast.kernels.pairs import PairTable
from tokwright.engines.fast.kernels.utf8 import CODE_POINTS, FIRST_MARKER, MARKER_LEAD
from tokwright.errors import UnsupportedError

MAX_NODES = 1_000_000


class Lexicon:
    """`tables` is replaced and never changed, so kernels on other threads can go on reading it."""

    def __init__(self, passes: Sequence[Pass]) -> None:
        self._passes = [step for step in passes if step != Replace({})]
        self._lock = Lock()
        self._start()

    def learn(self, row: int, clusters: Iterable[bytes]) -> None:
        """Add what the character map in this row of the passes makes of some clusters."""
        step = self._passes[row // layout.PASS_COLUMNS]
        assert isinstance(step, CharacterMap)
        normalize = step.reference.normalize
        outputs = {cluster: normalize(cluster.decode()).encode() for cluster in clusters}
        with self._lock:
            if len(self._outputs) + sum(map(len, outputs)) > MAX_NODES:
                self._start()
                raise UnsupportedError("the text has too many different runs of combining marks")
            self._pairs.table = self._pairs.table.copy()
            self._add_keys(self._rows[row + layout.ROOT], outputs, {})
            self._publish()

    def _start(self) -> None:
        self._edges: dict[tuple[int, int], int] = {}
        self._pairs = PairTable()
        self._outputs = array("q", [0])
        self._pool = bytearray()
        self._boxes = bytearray()
        maps = sum(isinstance(step, CharacterMap) for step in self._passes)
        self._maps = np.zeros(maps * CODE_POINTS, np.uint32)
        self._maps_used = 0
        self._rows = [number for step in self._passes for number in self._row(step)]
        self._publish()

    def _publish(self) -> None:
        self.tables = Rewrites(
            np.array(self._rows, np.int64),
            np.array(self._boxes, np.uint8),
            self._maps,
            self._pairs.table,
            np.array(self._outputs, np.int64),
            np.frombuffer(self._pool + bytes(PADDING), np.uint8),
        )

    def _row(self, step: Pass) -> tuple[int, ...]:
        root = self._new_node()
        if isinstance(step, Trim):
            self._set_output(root, step.prefix, 0)
            return layout.TRIM, root, step.rule, step.left, step.right, step.squeeze
        if isinstance(step, CharacterMap):
            return layout.MAP, root, *self._add_map(step)
        self._add_keys(root, step.outputs, step.strips or {})
        first_box, seconds = len(self._boxes), dict[int, set[int]]()
        for key in step.outputs:
            seconds.setdefault(key[0], set()).update(key[1:2] or (0, 255))
        for first, following in seconds.items():
            self._boxes.extend((first, min(following), max(following)))
        return layout.REPLACE, root, first_box, len(self._boxes), 0, 0

    def _add_map(self, step: CharacterMap) -> tuple[int, ...]:
        tables, base = step.tables, self._maps_used
        points: NDArray[np.int32] = tables["points"]
        nodes = np.where(tables["choices"] < 0, 0, tables["choices"] + len(self._outputs))
        self._maps[base + points] = nodes << 8 | tables["flags"]
        self._maps_used += CODE_POINTS
        starts, lengths = tables["offsets"][:-1] + len(self._pool), np.diff(tables["offsets"])
        self._outputs.frombytes((starts << 32 | lengths << 3 | PRESENT).tobytes())
        self._pool += tables["pool"].tobytes()
        printable = points[(points >= 0x20) & (points < 0x7F)].tolist() or [0xC0]
        controls = bool(((points < 0x20) | (points == 0x7F)).any())
        return base, controls, printable[0], printable[-1]

    def _new_node(self) -> int:
        self._outputs.append(0)
        return len(self._outputs) - 1

    def _set_output(self, node: int, output: bytes, flags: int) -> None:
        self._outputs[node] = len(self._pool) << 32 | len(output) << 3 | flags | PRESENT
        self._pool += output

    def _add_keys(
        self, root: int, outputs: Mapping[bytes, bytes], strips: Mapping[bytes, int]
    ) -> None:
        new = []
        for key, output in outputs.items():
            node = root
            for point in _code_points(key):
                if (node, point) not in self._edges:
                    self._edges[node, point] = self._new_node()
                    new.append((node, point, self._edges[node, point]))
                node = self._edges[node, point]
            self._set_output(node, output, strips.get(key, 0))
        if len(self._outputs) > MAX_NODES:
            raise UnsupportedError("its added tokens are too many")
        self._pairs.add(np.array(new, np.int64))


def _code_points(key: bytes) -> Iterable[int]:
    """A key is text, or one marker."""
    if key[0] < MARKER_LEAD:
        return map(ord, key.decode())
    return [
        FIRST_MARKER
        + sum((byte & 63) << shift for byte, shift in zip(key[1:], (12, 6, 0), strict=True))
    ]
