"""Adding tokens to an existing BPE, as when adapting an English model to Japanese."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokwright.corpus.reader import CorpusLike, Progress
from tokwright.errors import TokwrightError
from tokwright.formats.tokenizer_json import MAX_IDS
from tokwright.loading import TokenizerLike, load
from tokwright.models import SentencePiece
from tokwright.outputs import StrPath
from tokwright.spec import AddedToken, Spec
from tokwright.tokenizer import Tokenizer, redo_on_mismatch
from tokwright.training.adaptation import save_adaptation
from tokwright.training.blanks import check_specials, listing
from tokwright.training.continuation import (
    NewToken,
    appended,
    continuable,
    learn_tokens,
    word_encoder,
    word_splitter,
)
from tokwright.training.design import Design, check_range
from tokwright.training.intake import Intake, Machines
from tokwright.training.report import Adaptation
from tokwright.training.saving import output_folder, save_json
from tokwright.training.selection import open_corpus
from tokwright.training.statistics import running
from tokwright.training.vocabularies import merge_limits

NEW_TOKENS_FILE = "new_tokens.json"


def extend(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None,
    out: StrPath,
    *,
    add: int = 0,
    special_tokens: Sequence[str] = (),
    min_frequency: int | None = None,
    max_token_length: int | None = None,
    force: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Adaptation:
    """Learn `add` more tokens from a corpus, and put `special_tokens` after them. Old ids stay.

    `options` are those of `train` that choose and read documents.
    """
    base = load(tokenizer)
    names = (
        [special_tokens] if isinstance(special_tokens, str) else [*dict.fromkeys(special_tokens)]
    )
    _check_request(base.spec, add, names, corpus)
    design = Design(
        "bpe", min_frequency=min_frequency, max_token_length=max_token_length
    ).completed()
    spec, intake, tokens = continuable(base.spec) if add else base.spec, None, []
    with output_folder(out, force) as folder:
        if add and corpus is not None:
            read = (*open_corpus(corpus, options), word_splitter(spec))
            intake = redo_on_mismatch(lambda: Intake(*read, Machines(threads, ray, progress)))
            tokens = learn_tokens(spec, intake, add, merge_limits(design, intake))
        origins = _origins(base, spec, tokens, names)
        save_json(folder / NEW_TOKENS_FILE, {"version": 1, "tokens": origins})
        settings = {
            "add": add,
            "special_tokens": names,
            "min_frequency": design.min_frequency,
            "max_token_length": max_token_length,
        }
        too_few = (
            f"The corpus is too small for {add:,} new tokens: it gives {len(tokens):,}. "
            "Add text, or lower --min-frequency."
        )
        extended = _with_specials(appended(spec, tokens) if tokens else spec, names)
        warnings = [too_few] if len(tokens) < add else []
        return save_adaptation("extend", base, extended, intake, folder, settings, warnings)


def _check_request(spec: Spec, add: int, names: list[str], corpus: CorpusLike | None) -> None:
    check_range("add", add, 0, MAX_IDS - spec.size - len(names))
    check_specials(names)
    if not add and (corpus is not None or not names):
        raise TokwrightError("Say how many tokens to learn with --add N, or give --special-token.")
    if add and corpus is None:
        raise TokwrightError("New tokens are learned from text. Pass --corpus PATH.")
    for name in names:
        if name in spec.piece_ids:
            raise TokwrightError(
                f"{name!r} is already the token {spec.piece_ids[name]}. Choose another spelling."
            )


def _with_specials(spec: Spec, names: list[str]) -> Spec:
    for name in spec.piece_ids.keys() & names:
        raise TokwrightError(f"{name!r} is an ordinary word of the corpus. Spell it <|{name}|>.")
    added = [AddedToken(id_, name) for id_, name in enumerate(names, spec.size)]
    spec = listing(replace(spec, added_tokens=(*spec.added_tokens, *added)), names)
    return appended(spec, []) if isinstance(spec.model, SentencePiece) else spec


def _origins(
    base: Tokenizer, spec: Spec, tokens: Sequence[NewToken], names: Sequence[str]
) -> list[dict[str, object]]:
    """Each new id with the old ids of its text, whose embeddings can be averaged to start it."""
    characters = [token.piece for token in tokens if not token.parts]
    engine = running(word_encoder(spec)).engine
    old = {character: engine.encode_text(character).tolist() for character in characters}
    for token in tokens[len(characters) :]:
        parts = (old[part] if part in old else [spec.piece_ids[part]] for part in token.parts)
        old[token.piece] = [id_ for part in parts for id_ in part]
    old |= {name: base.encode(name).tolist() for name in names}
    return [
        {"id": id_, "piece": piece, "old_ids": ids, "old_pieces": [spec.pieces[one] for one in ids]}
        for id_, (piece, ids) in enumerate(old.items(), spec.size)
    ]
