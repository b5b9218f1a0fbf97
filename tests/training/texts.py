"""A small made-up corpus in three scripts, and tokenizers' own trainers as the oracle."""

import json
import random
from functools import cache

import tokenizers

SYLLABLES = {
    "eng": [c + v for c in "bdfgklmnprst" for v in ("a", "e", "i", "o", "er", "in")],
    "jpn": list("あいうえおかきくけこがぎぐげごさしすせそ日本語学校山川田"),
    "tha": [c + v for c in "กขคงจดตน" for v in ("า", "ี", "่", "ู้")],
}


@cache
def documents(language, count=120, seed=0):
    """Zipf-distributed words; only English has spaces between them."""
    lexicon = random.Random(language)
    words = [
        "".join(lexicon.choices(SYLLABLES[language], k=lexicon.randint(1, 4))) for _ in range(900)
    ]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    chance, space = random.Random(f"{language}{seed}"), " " if language == "eng" else ""

    def sentence():
        ending = chance.choice([". ", ", ", ".\n", "!\n\n", f" {chance.randrange(2000)}  "])
        return space.join(chance.choices(words, weights, k=chance.randint(3, 12))) + ending

    return tuple("".join(sentence() for _ in range(chance.randint(2, 8))) for _ in range(count))


def mixed(seed=0):
    return [text for language in SYLLABLES for text in documents(language, seed=seed)]


def records():
    return [
        {"text": text, "lang": language, "book": f"{language}{number // 10}"}
        for language in SYLLABLES
        for number, text in enumerate(documents(language))
    ]


def library(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


def saved_model(folder):
    return json.loads((folder / "tokenizer.json").read_bytes())["model"]


def model_from_tokenizers(folder, texts, **settings):
    """What tokenizers' BPE trainer makes with the pipeline of a tokenizer that we wrote."""
    ours = library(folder)
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE())
    theirs.normalizer, theirs.pre_tokenizer = ours.normalizer, ours.pre_tokenizer
    trainer = tokenizers.trainers.BpeTrainer(
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet(),
        special_tokens=[token.content for token in ours.get_added_tokens_decoder().values()],
        show_progress=False,
        **{"min_frequency": 2} | settings,
    )
    theirs.train_from_iterator(texts, trainer)
    return json.loads(theirs.to_str())["model"]


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def token_count(folder, texts):
    return sum(map(len, library(folder).encode_batch_fast(list(texts), add_special_tokens=False)))


def template(tokenizer):
    return [[tokenizer.spec.pieces[id_] for id_ in side] for side in tokenizer.spec.template]
