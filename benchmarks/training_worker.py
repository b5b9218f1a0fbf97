"""One timed training: `python -m benchmarks.training_worker LIBRARY ALGORITHM SIZE TEXT OUT`.

It runs in a peer's environment too, so each library is imported where it is used. Start-up is not
timed: a peer's import, and our loading of kernels in a first run on `warm-up.txt` beside the text.
"""

import os
import sys
import time
from importlib import import_module
from pathlib import Path

END = "<|endoftext|>"
MIN_FREQUENCY = 2
_LEAST_SECONDS = 1.2
"""A quicker training is repeated, and the best run counts."""


def with_tokwright(algorithm: str, size: int, text: Path, out: Path) -> None:
    import tokwright

    family = "gpt2" if algorithm == "bpe" else None  # gigabpe has no other byte-level split.
    # With a new name, the report's figures cannot use tables that an earlier run stored.
    role = {"pad" if algorithm == "wordpiece" else "eos": f"<|{time.time_ns()}|>"}
    tokwright.train(algorithm, text, out, vocab_size=size, family=family, force=True, **role)


def with_gigabpe(algorithm: str, size: int, text: Path, out: Path) -> None:
    import gigabpe

    gigabpe.train_tokenizer(
        [str(text)],
        size,
        str(out / "tokenizer.json"),
        special_tokens=[END],
        min_frequency=MIN_FREQUENCY,
        pretokenizer="bytelevel",
    )


def with_tokenizers(algorithm: str, size: int, text: Path, out: Path) -> None:
    """The pipeline and the alphabet are those of our tokenizer, in the folder beside `out`."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    ours = Tokenizer.from_file(str(out.with_name("tokwright") / "tokenizer.json"))
    specials = [token.content for token in ours.get_added_tokens_decoder().values()]
    settings = {"vocab_size": size, "min_frequency": MIN_FREQUENCY, "show_progress": False}
    if algorithm == "bpe":
        theirs, alphabet = Tokenizer(models.BPE()), pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            special_tokens=specials, initial_alphabet=alphabet, **settings
        )
    else:
        limit = ours.model.max_input_chars_per_word
        theirs = Tokenizer(models.WordPiece(max_input_chars_per_word=limit))
        # Only as special tokens can the trainer be given both x and ##x.
        alphabet = sorted(piece for piece in ours.get_vocab() if len(piece.removeprefix("##")) == 1)
        trainer = trainers.WordPieceTrainer(special_tokens=specials + alphabet, **settings)
    theirs.normalizer, theirs.pre_tokenizer = ours.normalizer, ours.pre_tokenizer
    theirs.train([str(text)], trainer)
    ours.model = theirs.model
    ours.save(str(out / "tokenizer.json"))


def with_sentencepiece(algorithm: str, size: int, text: Path, out: Path) -> None:
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        input=str(text),
        model_prefix=str(out / "tokenizer"),
        model_type=algorithm,
        vocab_size=size,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        max_sentence_length=1 << 20,
        num_threads=os.cpu_count(),
        minloglevel=2,
    )


def main(library: str, algorithm: str, size: str, text: str, out: str) -> None:
    train = globals()[f"with_{library}"]
    Path(out).mkdir(parents=True, exist_ok=True)
    if library == "tokwright":
        train(algorithm, int(size), Path(text).with_name("warm-up.txt"), Path(out))
    else:
        import_module(library)
    runs: list[tuple[float, float]] = []
    while sum(seconds for seconds, _ in runs) < _LEAST_SECONDS:
        start, cpu_start = time.perf_counter(), time.process_time()
        train(algorithm, int(size), Path(text), Path(out))
        runs.append((time.perf_counter() - start, time.process_time() - cpu_start))
    print(*min(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
