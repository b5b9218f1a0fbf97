"""One thread's word table and scratch space, and the loop that gives the kernel what it lacks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Ids, Offsets, extended
from tokwright.engines.fast.intrinsics import WINDOW
from tokwright.engines.fast.kernels import layout
from tokwright.engines.fast.kernels.bpe import LONG_WORD
from tokwright.engines.fast.kernels.layout import BLOCK, PADDING, SLOT, Job, Model, Scanner, Work
from tokwright.engines.fast.kernels.pipeline import run
from tokwright.engines.fast.kernels.rewriting import SEPARATOR
from tokwright.engines.fast.lexicon import Lexicon
from tokwright.engines.fast.views import aligned, pack
from tokwright.errors import UnsupportedError

_USUAL_TEXT = 1 << 20
_USUAL_PIECES = 1 << 17
_IDS_PER_SLOT = 4
_LARGE = 1 << 24


class Workspace:
    def __init__(self, lexicon: Lexicon, scanners: Sequence[Scanner], model: Model) -> None:
        self._lexicon, self._scanners, self._model = lexicon, scanners, model
        self._early = np.array(list(map(pack, scanners[:-1])), np.int64)
        pieces = BLOCK + WINDOW + PADDING
        self.state = np.zeros(layout.STATE_SIZE, np.int64)
        self.slots = aligned(model.slot_count * SLOT)
        self.ids = np.empty(_USUAL_TEXT, np.uint32)
        self.ends = np.empty(BLOCK, np.int64)
        self.one_text = np.zeros(2, np.int64)
        self.on_full: Callable[[], None] | None = None
        """Called when a table that counts words has no more room. It must call `forget`."""
        self._arrays: dict[str, NDArray[Any]] = {
            "block": np.empty(pieces, np.uint8),
            "cuts": np.empty(2 * pieces, np.uint32),
            "pieces": np.empty(pieces, np.uint32),
            "keys": np.empty(2 * pieces, np.int64),
            "places": np.empty(pieces, np.int32),
            "picked": np.empty(pieces, np.int32),
            "lanes": np.empty(layout.OWN_ROWS + 6 * layout.LANES, np.int64),
            "walks": np.empty(3 * layout.WALKS, np.int64),
            "matches": np.empty(layout.MATCHES, np.int64),
        }
        self.stored = np.empty(0, np.uint32)
        self._hold_text(_USUAL_TEXT)
        self._hold_pieces(_USUAL_PIECES)
        self.forget()

    def run(self, data: Bytes, offsets: Offsets, wanted: int) -> None:
        """Fill `ends`, and `ids` if they are wanted."""
        status = run(self._packed, data, offsets, wanted, False)
        while status != layout.DONE:
            self._provide(status, offsets)
            status = run(self._packed, data, offsets, wanted, True)

    def take_ids(self, count: int) -> Ids:
        """An oversized workspace gives its array away, as `shrink` will make a new one."""
        if not self.oversized:
            return self.ids[:count].copy()
        self.ids.resize(count, refcheck=False)
        return self.ids

    def forget(self) -> None:
        """Empty the word table. The kernel does that itself when it finds one crowded."""
        if self._model.kind == layout.TALLY:
            self.slots[:] = self.state[layout.WORDS] = self.state[layout.STORED] = 0
        else:
            self.state[layout.WORDS] = len(self.slots)
        self._pack()

    def shrink(self) -> None:
        """Give back what one very large document needed."""
        self.ids = np.empty(_USUAL_TEXT, np.uint32)
        self._hold_text(_USUAL_TEXT)
        self._hold_pieces(_USUAL_PIECES)
        self._pack()

    def _provide(self, status: int, offsets: Offsets) -> None:
        document, written = self.state[layout.DOCUMENT], self.state[layout.WRITTEN]
        if status == layout.NEEDS_TEXT:
            size = int(offsets[document + 1] - offsets[document])
            self._hold_text(max(size + size // 4, len(self._arrays["text"]) * 3 // 2))
        elif status == layout.NEEDS_SYMBOLS:
            self._hold_pieces(int(self.state[layout.NEEDED]) * 5 // 4)
        elif status == layout.NEEDS_IDS:
            size = max(written + offsets[-1] - offsets[document] + PADDING, 2 * len(self.ids))
            self.ids = extended(self.ids, written, size)
        elif status == layout.NEEDS_ENDS:
            self.ends = np.empty(2 * len(offsets), np.int64)
        elif status == layout.TABLE_FULL and self.on_full:
            self.on_full()
        elif self._job.rewrites is self._lexicon.tables:
            asks = self._arrays["asks"][: self.state[layout.ASKED] - 1].tobytes()
            row = int(self.state[layout.ASKING_PASS])
            self._lexicon.learn(row, set(asks.split(bytes([SEPARATOR]))))
        self._pack()

    def _hold_text(self, size: int) -> None:
        if size > layout.POSITION:
            raise UnsupportedError("a text is over 2 GB")
        self._arrays |= {name: np.empty(size, np.uint8) for name in ("text", "spare", "asks")}

    def _hold_pieces(self, size: int) -> None:
        """Make room to solve words of this many bytes in all."""
        symbols, kind = LONG_WORD + size + PADDING, self._model.kind
        solved = 1 if kind == layout.TALLY else symbols
        self._arrays |= {
            "symbols": np.empty(symbols, np.int32),
            "ranks": aligned(solved).view(np.int32),
            "links": np.empty(solved, np.int64),
            "heap": np.empty(2 * solved, np.int64),
            "paths": np.empty(2 * solved if kind == layout.UNIGRAM else 1),
        }
        usual = len(self._model.seed_ids) + self._model.slot_count * _IDS_PER_SLOT
        if self.state[layout.STORED] > usual + 2 * symbols:
            self.state[layout.STORED] = 0
            self.forget()
        self.stored = extended(self.stored, self.state[layout.STORED], usual + 2 * symbols)

    def _pack(self) -> None:
        shown = {name: getattr(self, name) for name in ("state", "slots", "stored", "ids", "ends")}
        work = Work(**self._arrays, **shown)
        self._job = Job(self._lexicon.tables, self._early, self._scanners[-1], self._model, work)
        self._packed = pack(self._job)
        self.oversized = max(len(self.ids), len(self._arrays["text"])) > _LARGE
