"""Checks against the corpus: every text is there, unchanged, with the ids that it gives."""

from collections.abc import Callable, Iterator

import numpy as np

from tokwright.batch import Offsets, TextBatch
from tokwright.corpus.reader import Corpus
from tokwright.engines.automatic import AutomaticEngine
from tokwright.engines.engine import Engine
from tokwright.engines.reference import reference_engine
from tokwright.streams.checks.pairing import Pairing
from tokwright.streams.checks.scanning import Notes
from tokwright.streams.checks.summaries import Summaries, Summarizer
from tokwright.streams.checks.verdicts import SHOWN, in_document, judged, skipped
from tokwright.streams.differences import expected_ids, first_difference, readings, shared_start
from tokwright.streams.framing import Frame
from tokwright.streams.keys import mixed
from tokwright.streams.results import Failure, StreamCheck
from tokwright.streams.stream import Stream

CHECKS = ("texts", "documents", "ids", "reference")
Mapper = Callable[..., Iterator[Summaries]]

_SAMPLE_TOKENS = 300_000
_SAMPLE_DOCUMENTS = 20
_CANDIDATES = 1000


def check_corpus(stream: Stream, notes: Notes, corpus: Corpus, mapper: Mapper) -> list[StreamCheck]:
    tokenizer, rows = stream.need_tokenizer(), stream.table.rows
    engine = tokenizer.engine
    engine.expect(corpus.size)
    summarizer = Summarizer(
        engine,
        engine.reference
        if isinstance(engine, AutomaticEngine)
        else reference_engine(tokenizer.spec),
        readings(stream),
        tokenizer.vocabulary.is_special,
        stream.frame or Frame(),
        max(
            _SAMPLE_TOKENS / (rows["tokens"].sum(dtype=float) + 1),
            _SAMPLE_DOCUMENTS / (len(rows) + 1),
        ),
        {file.name: number for number, file in enumerate(corpus.files)},
    )
    summaries = np.concatenate(list(mapper(summarizer, corpus, fields=("id",))))
    return _Comparison(stream, notes, corpus, summarizer, summaries).checks()


class _Comparison:
    """Numbers of documents are the corpus's, and positions the stream's."""

    def __init__(
        self, stream: Stream, notes: Notes, corpus: Corpus, made_by: Summarizer, found: Summaries
    ) -> None:
        self.stream, self.notes, self.corpus = stream, notes, corpus
        self.summarizer, self.summaries = made_by, found
        self.pairing = Pairing(len(found), len(notes))
        self._documents: dict[int, tuple[str, str]] = {}

    def checks(self) -> list[StreamCheck]:
        labelled = self.stream.stored.has_records
        edited = self._pair_by_records() if labelled else self._pair_by_ids()
        missing, extra = self._unpaired()
        unchanged = self.pairing.partner >= 0
        unchanged[edited] = False
        kept = np.flatnonzero(unchanged)
        sampled = kept[self.summaries["sampled"][kept]]
        wrong, disputed = self._differing(kept, "keys"), self._differing(sampled, "reference_keys")
        self._fetch([edited, missing, wrong, disputed])
        if labelled:
            failures = (self._located(one, "The text has changed") for one in edited.tolist())
            good = "Every text has its recorded SHA-256."
            texts = judged("texts", failures, len(edited), good, "Texts that have changed")
        else:
            (texts,) = skipped("No splits.jsonl records the texts' hashes.", "texts")
        return [
            texts,
            self._check_complete(missing, extra),
            self._check_ids(kept, wrong)
            if labelled
            else self._check_strangers(kept, missing, extra),
            self._check_reference(sampled, disputed),
        ]

    def _pair_by_records(self) -> Offsets:
        """Pair by id and text. Return the documents that keep their id with another text."""
        ours, theirs = self.summaries, self.stream.table.rows
        self.pairing.match(*(mixed(one["id_key"]) ^ one["text_key"] for one in (ours, theirs)))
        # An id that is only a place changes when a file is renamed or gains a line.
        self.pairing.match(ours["text_key"], theirs["text_key"], ~ours["named"])
        return self.pairing.match(ours["id_key"], theirs["id_key"])

    def _pair_by_ids(self) -> Offsets:
        for keys in self.summaries["keys"].T:
            self.pairing.match(keys, self.notes["key"])
        return np.empty(0, np.int64)

    def _unpaired(self) -> tuple[Offsets, Offsets]:
        missing, extra = self.pairing.partner < 0, ~self.pairing.taken
        if self.stream.stored.manifest is None:
            # Other programs may drop an empty document, or leave it without its frame.
            missing &= ~self.summaries["empty"]
            extra &= self.stream.table.rows["tokens"] > 0
        return np.flatnonzero(missing), np.flatnonzero(extra)

    def _differing(self, numbers: Offsets, name: str) -> Offsets:
        stored = self.notes["key"][self.pairing.partner[numbers]]
        return np.compress((self.summaries[name][numbers] != stored[:, None]).all(axis=1), numbers)

    def _fetch(self, groups: list[Offsets]) -> None:
        """Read again the ids and texts of the few documents that will be shown."""
        numbers = set(np.concatenate([group[:SHOWN] for group in groups]).tolist())
        if not numbers or not self.corpus.rereadable:
            return
        report, first = self.corpus.report, 0
        for batch in self.corpus.batches():
            for number in numbers:
                if 0 <= (index := number - first) < len(batch):
                    self._documents[number] = batch.ids[index], batch.texts[index]
            if (first := first + len(batch)) > max(numbers):
                break
        self.corpus.report = report

    def _place(self, number: int) -> str:
        file, position = self.summaries[["file", "position"]][number].tolist()
        return f"{self.corpus.files[file].shown if self.corpus.files else 'texts'}:{position}"

    def _located(
        self, number: int, fault: str, position: int | None = None, engine: Engine | None = None
    ) -> Failure:
        """A failure at the first token where a stored document is not the corpus's."""
        position = int(self.pairing.partner[number]) if position is None else position
        fault, found = f"{fault} ({self._place(number)})", None
        if number in self._documents:
            stored, text = self.stream.read(position), self._documents[number][1]
            found = first_difference(self.stream, engine or self.summarizer.engine, stored, text)
        if found is None:
            return in_document(self.stream, position, f"{fault}.")
        return in_document(self.stream, position, f"{fault}: {found[1]}.", found[0])

    def _check_complete(self, missing: Offsets, extra: Offsets) -> StreamCheck:
        if not len(missing) and not len(extra):
            return StreamCheck("documents", "pass", "No document is missing or extra.")
        failures = [
            Failure(
                f"The stream lacks this document of the corpus ({self._place(number)}).",
                document=self._documents[number][0] if number in self._documents else None,
            )
            for number in missing[:SHOWN].tolist()
        ]
        fault = "The corpus lacks this document."
        failures += [in_document(self.stream, at, fault) for at in extra[:SHOWN].tolist()]
        message = f"Missing from the stream: {len(missing):,}. Extra in it: {len(extra):,}."
        return StreamCheck("documents", "fail", message, failures)

    def _check_ids(self, kept: Offsets, wrong: Offsets) -> StreamCheck:
        if not len(kept):
            return skipped("The stream and the corpus have no document in common.", "ids")[0]
        failures = (
            self._located(number, "The ids are not the text's") for number in wrong.tolist()
        )
        good = f"Encoding the {len(kept):,} texts again gives the stored ids."
        return judged("ids", failures, len(wrong), good, "Documents with other ids")

    def _check_strangers(self, kept: Offsets, missing: Offsets, extra: Offsets) -> StreamCheck:
        """Without ids, a damaged document is one missing and one extra. Put them side by side."""
        if not len(missing) or not len(extra):
            return self._check_ids(kept, missing[:0])
        fault = "The ids are not those of the closest text"
        failures = (
            self._located(number, fault, self._closest(number, extra))
            for number in missing[: len(extra)].tolist()
            if number in self._documents
        )
        count = min(len(missing), len(extra))
        return judged("ids", failures, count, "", "Documents with other ids")

    def _closest(self, number: int, extra: Offsets) -> int:
        """The unpaired stored document that shares the most with a text at its two ends."""
        made_by, texts = self.summarizer, TextBatch.from_texts([self._documents[number][1]])
        ids = expected_ids(made_by.engine, texts, made_by.readings[0], made_by.frame).ids

        def likeness(position: int) -> tuple[int, int]:
            stored = self.stream.read(position)
            shared = shared_start(stored, ids) + shared_start(stored[::-1], ids[::-1])
            return shared, -abs(position - number)

        return max(map(int, extra[:_CANDIDATES]), key=likeness)

    def _check_reference(self, sampled: Offsets, disputed: Offsets) -> StreamCheck:
        if not len(sampled):
            return skipped("No document of the sample is in both, and under 1 MiB.", "reference")[0]
        fault, engine = "The ids are not the reference engine's", self.summarizer.reference
        failures = (self._located(number, fault, engine=engine) for number in disputed.tolist())
        good = f"The reference engine gives the stored ids for a sample of {len(sampled):,}."
        bad = f"Documents with other ids, in a sample of {len(sampled):,}"
        return judged("reference", failures, len(disputed), good, bad)
