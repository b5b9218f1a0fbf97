"""The summaries that `train`, `extend` and `prune` print."""

from collections.abc import Iterable

from tokwright.reports.terminal.console import show, table
from tokwright.training.report import Adaptation, CorpusSummary, Statistics, Training

_NAMES = {"bpe": "BPE", "wordpiece": "WordPiece", "unigram": "Unigram"}
_HEADERS = ("text", "entries", "documents", "tokens", "chars/token", "bytes/token", "unknown")
_SEEN, _HELD_OUT = "sample", "held out"


def show_training(result: Training) -> None:
    show(
        f"Trained {_NAMES[result.algorithm]} with {result.vocab_size:,} entries "
        f"({result.num_special_tokens:,} special) on {_corpus(result.corpus)}."
    )
    _show_figures(
        [(_SEEN, size.vocab_size, size.statistics) for size in result.sizes]
        + [(_HELD_OUT, size.vocab_size, size.holdout) for size in result.sizes]
    )
    if notes := result.sentencepiece:
        show(
            f"tokenizer.model and tokenizer.json give different ids on "
            f"{notes.documents_that_differ:,} of {notes.documents_compared:,} documents."
        )
    if len(result.sizes) > 1:
        show("Wrote a folder for each size: " + ", ".join(size.folder for size in result.sizes))
    else:
        show("Wrote " + ", ".join(result.artifacts.values()))


def show_adaptation(result: Adaptation) -> None:
    before, after = result.base_vocab_size, result.vocab_size
    verb = "Extended" if result.operation == "extend" else "Pruned"
    source = f" on {_corpus(result.corpus)}" if result.corpus else ""
    show(f"{verb} from {before:,} to {after:,} entries{source}.")
    _show_figures(
        [
            (_SEEN, before, result.base_statistics),
            (_SEEN, after, result.statistics),
            (_HELD_OUT, before, result.base_holdout),
            (_HELD_OUT, after, result.holdout),
        ]
    )
    show("Wrote " + ", ".join(result.artifacts.values()))


def _corpus(corpus: CorpusSummary) -> str:
    held_out = f", {corpus.held_out_documents:,} held out" if corpus.held_out_documents else ""
    return f"{corpus.documents:,} documents ({corpus.bytes:,} bytes{held_out})"


def _show_figures(entries: Iterable[tuple[str, int, Statistics | None]]) -> None:
    rows = [
        (
            text,
            size,
            figures.total_lines_sampled,
            figures.total_tokens_sampled,
            figures.avg_chars_per_token,
            figures.bytes_per_token,
            figures.unk_tokens_sampled,
        )
        for text, size, figures in entries
        if figures and figures.total_lines_sampled
    ]
    if rows:
        show("", table(_HEADERS, rows), "")
