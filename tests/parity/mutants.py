"""Single-feature mutants of published tokenizers, made without the code that hunts for probes."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from tests import real
from tokwright.engines.reference import reference_engine
from tokwright.formats import patterns
from tokwright.models import Bpe, PieceKind, SentencePiece, WordPiece
from tokwright.spec import Spec
from tokwright.vocabulary import Vocabulary

RIVALS = {
    name: getattr(patterns, name.upper())
    for name in ("gpt2", "cl100k", "llama3", "qwen2", "qwen35", "o200k", "tekken", "kimi")
}
DIGITS = (r"\p{N}", r"\p{N}{1,2}", r"\p{N}{1,3}", r"\p{N}{1,4}", r"\p{N}+")


@dataclass
class Mutant:
    name: str
    spec: Spec
    cause: str
    """A word that the cause named by `diff` must hold."""
    shortest: int = 0
    """A length that an input may need to show it."""


def _with_step(spec, stage, index, *steps):
    old = getattr(spec, stage)
    return replace(spec, **{stage: (*old[:index], *steps, *old[index + 1 :])})


def _model_mutants(spec):
    model = spec.model

    def changed(cause, **fields):
        return Mutant(next(iter(fields)), replace(spec, model=replace(model, **fields)), cause)

    if isinstance(model, Bpe):
        yield changed("ignore_merges", ignore_merges=not model.ignore_merges)
    if isinstance(model, WordPiece):
        yield replace(changed("max_word_length", max_word_length=200), shortest=101)
    if isinstance(model, SentencePiece):
        kinds = np.where(model.kinds == PieceKind.BYTE, PieceKind.UNUSED, model.kinds)
        yield changed("byte fallback", byte_fallback=False, kinds=kinds.astype(np.uint8))
        yield changed("prefix space", add_dummy_prefix=False)
        yield changed("remove_extra_whitespaces", remove_extra_whitespaces=True)


def _normalizer_mutants(spec):
    for index, step in enumerate(spec.normalizers):
        yield Mutant(f"no {step['type']}", _with_step(spec, "normalizers", index), step["type"])
        if step["type"] == "BertNormalizer":
            for flag in ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"):
                flipped = {**step, flag: not step[flag]}
                yield Mutant(flag, _with_step(spec, "normalizers", index, flipped), flag)


def _splitter_mutants(spec):
    for index, step in enumerate(spec.splitters):

        def changed(name, cause, *steps, index=index):
            return Mutant(name, _with_step(spec, "splitters", index, *steps), cause)

        if step["type"] == "ByteLevel":
            yield changed("prefix space", "prefix space", {**step, "add_prefix_space": True})
        elif step["type"] == "Metaspace":
            for scheme in ("never", "first"):
                other = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme}
                yield changed(f"prefix space {scheme}", "prefix space", other)
        elif step["type"] != "Split":
            yield changed(f"no {step['type']}", step["type"])


def _pattern_mutants(spec):
    if not spec.byte_level:
        return
    own = patterns.patterns_of(spec)

    def changed(name, cause, *stages):
        return Mutant(name, replace(spec, splitters=patterns.byte_level_splitters(*stages)), cause)

    for name, rival in RIVALS.items():
        if (rival,) != own:
            yield changed(f"pattern of {name}", "split pattern", rival)
    current = next(run for run in reversed(DIGITS) if f"{run}|" in own[0] + "|")
    for run in DIGITS:
        if run != current:
            edited = (own[0] + "|").replace(f"{current}|", f"{run}|")[:-1]
            yield changed(f"digits {run}", "digit grouping", edited, *own[1:])


def _token_mutants(spec):
    """One token's flags, from the middle of the list."""
    index = len(spec.added_tokens) // 2
    token = spec.added_tokens[index]
    for flag in ("special", "normalized", "lstrip", "rstrip", "single_word"):
        flipped = replace(token, **{flag: not getattr(token, flag)})
        changed = _with_step(spec, "added_tokens", index, flipped)
        yield Mutant(flag, changed, flag, shortest=len(token.content) + 2)


def mutants(spec):
    makers = (
        _model_mutants,
        _normalizer_mutants,
        _splitter_mutants,
        _pattern_mutants,
        _token_mutants,
    )
    return [mutant for make in makers for mutant in make(spec)]


def _many_texts(spec):
    """Brute force: each entry, each short run of awkward characters, and real documents."""
    entries = [token.decode(errors="ignore") for token in Vocabulary(spec).token_bytes]
    letters = " \n\r\t\xa0aAsé\u0301'1./字"
    texts = entries + ["".join(run) for run in product(letters, repeat=4)]
    if real.data_folder():
        texts += [text[:500] for name in real.CORPORA for text in real.corpus_texts(name)[:200]]
    sides = ("", " ", "\n", "a", "\u0338", "\x01", "\xa0")
    token = spec.added_tokens[len(spec.added_tokens) // 2].content
    spellings = (token, token.lower(), token[0] + "\x01" + token[1:], "＜" + token[1:])
    return texts, ["".join(parts) for parts in product(sides, spellings, sides)]


def changes_ids(original, mutant, texts=None):
    """Whether the reference library gives the two other ids for some text."""
    plain, parsed = (texts, []) if texts else _many_texts(original)
    first, second = reference_engine(original), reference_engine(mutant)
    return any(
        first.encode_texts(some, parse) != second.encode_texts(some, parse)
        for some, parse in ((plain + parsed, False), (parsed, True))
        if some
    )
