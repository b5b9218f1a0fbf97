"""Going on after an outside engine fails on an input, so that one crash hides nothing else."""

from tokwright.batch import Ids, Ragged, TextBatch
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.engines.external.failures import InputFailedError

_MOST_FAILURES = 5


class Guard(Engine):
    """Notes each input on which an engine fails, and answers for it with a stand-in's ids.

    After a hang or several failures, the stand-in answers everything. With none, ids are empty.
    """

    def __init__(self, engine: Engine, stand_in: Engine | None = None) -> None:
        self._engine = engine
        self._stand_in = Guard(stand_in) if stand_in else None
        self.failures: dict[tuple[str, Specials], str] = {}
        """What the engine did, by input."""
        self._strikes = 0

    @property
    def gave_up(self) -> bool:
        return self._strikes >= _MOST_FAILURES

    @property
    def name(self) -> str:
        return self._engine.name

    def encode(self, batch: TextBatch, specials: Specials = PLAIN) -> Ragged:
        while not self.gave_up:
            try:
                return self._around_failures(batch, specials)
            except InputFailedError as error:
                self.failures[error.text, specials] = error.what
                self._strikes += _MOST_FAILURES if error.what.startswith("hung") else 1
        return self._substitute(batch, specials)

    def _around_failures(self, batch: TextBatch, specials: Specials) -> Ragged:
        texts = batch.to_texts() if self.failures else []
        failing = [text for text in texts if (text, specials) in self.failures]
        if not failing:
            return self._engine.encode(batch, specials)
        sound = TextBatch.from_texts(text for text in texts if text not in failing)
        own = iter(self._engine.encode(sound, specials).tolist())
        other = iter(self._substitute(TextBatch.from_texts(failing), specials).tolist())
        return Ragged.from_lists([next(other if text in failing else own) for text in texts])

    def _substitute(self, batch: TextBatch, specials: Specials) -> Ragged:
        if self._stand_in is None:
            return Ragged.from_lists([[]] * len(batch))
        return self._stand_in.encode(batch, specials)

    def decode(self, ids: Ids) -> str:
        return self._engine.decode(ids)
