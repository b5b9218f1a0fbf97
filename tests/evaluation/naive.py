"""Each metric written out plainly, on the ids and offsets of the tokenizers library itself."""

import math
import re
from collections import Counter
from functools import cache
from itertools import accumulate, pairwise

from tokenizers import Tokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode

from tests import real

_BYTES = {character: byte for byte, character in bytes_to_unicode().items()}


@cache
def library(name):
    tokenizer = Tokenizer.from_file(str(real.tokenizer_path(name)))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if hasattr(tokenizer.decoder, "cleanup"):
        tokenizer.decoder.cleanup = False
    return tokenizer


@cache
def _vocab_size(name):
    return library(name).get_vocab_size()


def encode(name, text):
    return library(name).encode(text, add_special_tokens=False)


def count(name, text):
    return len(encode(name, text).ids)


def _is_byte_level(name):
    return type(library(name).decoder).__name__ == "ByteLevel"


def _byte_spans(name, text):
    encoding = encode(name, text)
    if _is_byte_level(name):
        return list(pairwise(accumulate(map(len, encoding.tokens), initial=0)))
    places = _byte_places(text)
    # The library gives a word-start mark that stands alone the span of the next character.
    pairs = zip(encoding.tokens, encoding.offsets, strict=True)
    return [(places[begin], places[end]) for token, (begin, end) in pairs if token != "▁"]


def _byte_places(text):
    return list(accumulate((len(character.encode()) for character in text), initial=0))


def _is_partial(name, token):
    if not _is_byte_level(name):
        return False
    try:
        bytes(_BYTES[character] for character in token).decode()
    except UnicodeDecodeError:
        return True
    return False


def _ratio(above, below):
    return above / below if below else None


def _shared(name, texts, pattern):
    """The share of a pattern's matches that two or more tokens overlap."""
    overlaps = []
    for text in texts:
        places, spans = _byte_places(text), _byte_spans(name, text)
        for match in re.finditer(pattern, text):
            first, last = places[match.start()], places[match.end()]
            overlaps.append(sum(begin < last and end > first for begin, end in spans))
    return _ratio(sum(tokens > 1 for tokens in overlaps), len(overlaps))


def _digit_f1(name, texts):
    made, wanted = set(), set()
    for row, text in enumerate(texts):
        edges = {edge for span in _byte_spans(name, text) for edge in span}
        for run in re.finditer(b"[0-9]+", text.encode()):
            made |= {(row, at) for at in range(run.start() + 1, run.end()) if at in edges}
            wanted |= {(row, at) for at in range(run.end() - 3, run.start(), -3)}
    return _ratio(2 * len(made & wanted), len(made) + len(wanted))


def unknown_characters(name, text):
    encoding = encode(name, text)
    unknown = {library(name).token_to_id(token) for token in ("[UNK]", "<unk>")}
    spans = (
        span for id_, span in zip(encoding.ids, encoding.offsets, strict=True) if id_ in unknown
    )
    return len({at for span in spans for at in range(*span)})


def stats(name, texts, context):
    tokenizer = library(name)
    encodings = [encode(name, text) for text in texts]
    lengths = sorted(len(one.ids) for one in encodings)
    seen = Counter(id_ for one in encodings for id_ in one.ids)
    tokens, size = sum(lengths), _vocab_size(name)
    unknown = seen[tokenizer.token_to_id("[UNK]")] + seen[tokenizer.token_to_id("<unk>")]
    partial = sum(_is_partial(name, token) for one in encodings for token in one.tokens)
    decoded = [tokenizer.decode(one.ids, skip_special_tokens=False) for one in encodings]
    power_sum = sum((times / tokens) ** 2.5 for times in seen.values())
    figures = {
        "documents": len(texts),
        "bytes": sum(len(text.encode()) for text in texts),
        "characters": sum(map(len, texts)),
        "words": sum(len(text.split()) for text in texts),
        "tokens": tokens,
    }
    return figures | {
        "unknown_tokens": unknown,
        "unknown_characters": sum(unknown_characters(name, text) for text in texts),
        "bytes_per_token": figures["bytes"] / tokens,
        "characters_per_token": figures["characters"] / tokens,
        "tokens_per_document": tokens / len(texts),
        **{f"tokens_p{p}": lengths[math.ceil(len(texts) * p / 100) - 1] for p in (50, 90, 99)},
        "tokens_max": lengths[-1],
        "over_context_rate": sum(length > context for length in lengths) / len(texts),
        "fertility": _ratio(tokens, figures["words"]),
        "continued_word_rate": _shared(name, texts, r"\S+"),
        "unknown_rate": unknown / tokens,
        "byte_token_rate": partial / tokens,
        "character_split_rate": _shared(name, texts, r"[^\x00-\x7f]"),
        "roundtrip_rate": sum(map(str.__eq__, decoded, texts, strict=True)) / len(texts),
        "vocabulary_used": len(seen) / size,
        "renyi_efficiency": math.log2(power_sum) / (1 - 2.5) / math.log2(size),
        "digit_boundary_f1": _digit_f1(name, texts),
    }


def gini(costs):
    differences = sum(abs(one - other) for one in costs for other in costs)
    return differences / (2 * len(costs) ** 2 * (sum(costs) / len(costs)))
