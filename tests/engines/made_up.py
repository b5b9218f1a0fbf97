"""Small tokenizers made up for a test, by hand or from a seed, and texts that suit them."""

from dataclasses import replace
from random import Random

import numpy as np

from tokwright.byte_alphabet import ALPHABET, FALLBACK_PIECES
from tokwright.formats import patterns
from tokwright.models import Bpe, PieceKind, Ranks, SentencePiece, Unigram, WordPiece
from tokwright.spec import AddedToken, Spec, byte_level_step, split_step

KINDS = ("byte-bpe", "ranks", "bpe", "wordpiece", "unigram", "sp-bpe", "sp-unigram")

_OTHER_LETTERS = "cA1.'#<\n\t\r\0é\u0301\u0323¨\xa0\u3000\u200b▁ﬁİ中文ｶﾞ가\u11a8😀"


def spelled(text):
    return "".join(ALPHABET[byte] for byte in (text.encode() if isinstance(text, str) else text))


def bpe(letters, merges=(), **options):
    """`bpe("ab", ["a b"])` has the pieces a, b and ab."""
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in merges]
    pieces = list(dict.fromkeys([*letters, *map("".join, pairs)]))
    ids = {piece: id_ for id_, piece in enumerate(pieces)}
    table = [(ids[left], ids[right], ids[left + right]) for left, right in pairs]
    return Bpe(pieces, np.array(table, np.int32).reshape(-1, 3), **options)


def unigram(scores, **options):
    return Unigram(list(scores), np.array(list(scores.values()), np.float64), 0, **options)


def sentencepiece(algorithm, scores, kinds=(), **options):
    """The unknown piece is put first. `kinds` has the pieces that are not normal."""
    kinds = {"<unk>": PieceKind.UNKNOWN, **dict(kinds)}
    if options.get("byte_fallback"):
        kinds |= dict.fromkeys(FALLBACK_PIECES, PieceKind.BYTE)
    scores = dict.fromkeys(kinds, 0) | scores
    every_kind = np.array([kinds.get(piece, PieceKind.NORMAL) for piece in scores], np.uint8)
    values = np.array(list(scores.values()), np.float32)
    return SentencePiece(algorithm, list(scores), values, every_kind, **options)


def with_added(spec, *tokens):
    """Each token is its content and its flags. It gets the id that tokenizers would give it."""
    for content, flags in tokens:
        token = AddedToken(spec.piece_ids.get(content, spec.size), content, **flags)
        spec = replace(spec, added_tokens=(*spec.added_tokens, token))
    return spec


def replace_step(old, new, kind="String"):
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def metaspace(scheme="always", split=True):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split}


def bert_normalizer(*, lowercase=True, han=True):
    flags = {"clean_text": True, "handle_chinese_chars": han, "strip_accents": None}
    return {"type": "BertNormalizer", "lowercase": lowercase, **flags}


class RandomTokenizer(Random):
    """A `spec` of one of `KINDS` over a few letters, so that its rules meet often."""

    def __init__(self, kind, seed, charsmap=b""):
        super().__init__(f"{kind} {seed}")
        self._charsmap = charsmap
        self.letters = ["a", "b", " ", *self.sample(_OTHER_LETTERS, self.randint(0, 7))]
        self._words = []
        spec = getattr(self, "_" + kind.replace("-", "_"))()
        contents = dict.fromkeys(self._added_content() for _ in range(self.choice((0, 0, 1, 2, 4))))
        self._words += contents
        self.spec = with_added(spec, *((content, self._flags()) for content in contents))

    def texts(self, count=60):
        def text():
            parts = self.choices([*self.letters * 4, *self._words], k=self.choice((1, 2, 4, 8, 60)))
            return "".join(part * self.choice((1,) * 30 + (2, 3, 17, 70)) for part in parts)

        texts = [text() for _ in range(count)]
        return ["", " ", *texts, "".join(texts), ""]

    def _chance(self, share):
        return self.random() < share

    def _word(self, longest=3, letters=None):
        return "".join(self.choices(letters or self.letters, k=self.randint(1, longest)))

    def _added_content(self):
        return self.choice(("<s>", "<s>a", "<unk>", self._word(), self._word(), self._word(5)))

    def _flags(self):
        shares = {"special": 0.5, "normalized": 0.3, "lstrip": 0.2, "rstrip": 0.15}
        return {flag: self._chance(share) for flag, share in shares.items()}

    def _known(self, marks):
        """Most of the letters, as a vocabulary spells them."""
        letters = [letter for letter in self.letters if letter in "a " or self._chance(0.8)]
        return list(dict.fromkeys(self._marked(letter, marks) for letter in letters))

    @staticmethod
    def _marked(text, marks):
        return text.replace(" ", "▁") if marks else text

    def _merges(self, start, joiner=""):
        """Some pairs come twice, some tokens come from two pairs, and the order may be any."""
        tokens, merges = list(start), []
        for _ in range(self.choice((3, 10, 40))):
            pair = self.choice(tokens), self.choice(tokens)
            if len(token := joiner.join(pair)) <= 40:
                merges.append(pair)
                tokens.append(token)
        if self._chance(0.4):
            self.shuffle(merges)
        return merges

    def _remember(self, pieces):
        self._words += [piece.replace("▁", " ").removeprefix("##") for piece in pieces]

    def _scores(self, pieces):
        """Exact ties, ties that rounding settles, or none; large ones make sentencepiece reset."""
        values = self.choice(
            ((-1, -2, -3), (-0.1, -0.2, -0.3, -0.7), (-3e3, -6e3, -9000.001), None)
        )
        return {piece: self.choice(values) if values else -12 * self.random() for piece in pieces}

    def _normalizers(self):
        simple = ("NFC", "NFD", "NFKC", "Lowercase", "StripAccents", "Nmt")
        steps = (
            *({"type": kind} for kind in simple),
            bert_normalizer(),
            {"type": "Strip", "strip_left": self._chance(0.7), "strip_right": self._chance(0.7)},
            {"type": "Prepend", "prepend": self.choice(("▁", " ", self._word()))},
            replace_step(self._word(2), self.choice(("", self._word(4)))),
            replace_step(" {2,}", self.choice(" ▁"), "Regex"),
        )
        return tuple(self.choices(steps, k=self.choice((0, 0, 1, 1, 2, 3))))

    def _splitters(self):
        steps = (
            *({"type": kind} for kind in ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")),
            {"type": "Digits", "individual_digits": self._chance(0.5)},
            {"type": "Punctuation", "behavior": "Isolated"},
            split_step(self.choice((patterns.LLAMA3, r"\s+", "a+|b", r"[^ ]{1,20}"))),
            {**split_step(""), "pattern": {"String": self.choice((" ", "ab", "▁"))}},
        )
        return tuple(self.choices(steps, k=self.choice((0, 0, 1, 1, 2))))

    def _pipeline(self, marks):
        normalizers, splitters = self._normalizers(), self._splitters()
        if marks and self._chance(0.3):
            prepend = [{"type": "Prepend", "prepend": "▁"}] * self._chance(0.6)
            normalizers += (*prepend, replace_step(" ", "▁"))
        elif marks:
            step = metaspace(self.choice(("always", "first", "never")), self._chance(0.6))
            first = [{"type": "WhitespaceSplit"}] * self._chance(0.2)
            splitters = (*first, step, *splitters[: self._chance(0.3)])
        return normalizers, splitters

    def _byte_merges(self):
        merges = self._merges(sorted(set(spelled("".join(self.letters)))))
        tokens = (bytes(map(ALPHABET.index, left + right)) for left, right in merges)
        self._words += [token.decode(errors="ignore") for token in tokens]
        return merges

    def _byte_bpe(self):
        merges = self._byte_merges()
        used = set("".join(map("".join, merges)))
        share = self.choice((1, 1, 0.8))
        letters = [letter for letter in ALPHABET if letter in used or self._chance(share)]
        last = byte_level_step(use_regex=self._chance(0.5), add_prefix_space=self._chance(0.2))
        model = self._bpe_model(letters, merges)
        return Spec(model, self._normalizers(), (*self._splitters(), last))

    def _ranks(self):
        pieces = list(dict.fromkeys([*ALPHABET, *map("".join, self._byte_merges())]))
        if self._chance(0.3):
            self.shuffle(pieces)
        pattern = self.choice((patterns.CL100K, patterns.GPT2, r"[\s\S]+"))
        normalizers = ({"type": "NFC"},) * self._chance(0.3)
        return Spec(Ranks(pieces), normalizers, patterns.byte_level_splitters(pattern))

    def _bpe_model(self, letters, merges, **options):
        if self._chance(0.5):
            letters = ["<unk>", *letters]
            options |= {"unk_token": "<unk>", "fuse_unk": self._chance(0.5)}
        return bpe(letters, merges, ignore_merges=self._chance(0.3), **options)

    def _bpe(self):
        marks, falls_back = self._chance(0.6), self._chance(0.4)
        letters = self._known(marks)
        merges = self._merges(letters)
        self._remember(map("".join, merges))
        letters += FALLBACK_PIECES if falls_back else ()
        model = self._bpe_model(letters, merges, byte_fallback=falls_back)
        return Spec(model, *self._pipeline(marks))

    def _wordpiece(self):
        marks, prefix = self._chance(0.2), self.choice(("##", "##", "", "a", "▁"))
        words = [*self._known(marks), *(self._marked(self._word(5), marks) for _ in range(20))]
        pieces = [start + word for word in words for start in ("", prefix) if self._chance(0.9)]
        self._remember(pieces)
        pieces = list(dict.fromkeys(["<unk>", *pieces]))
        model = WordPiece(pieces, "<unk>", prefix, self.choice((3, 100, 100, 400)))
        return Spec(model, *self._pipeline(marks))

    def _unigram_scores(self, marks):
        words = [self._marked(self._word(self.choice((2, 4, 9))), marks) for _ in range(25)]
        self._remember(words)
        return self._scores([*self._known(marks), *words])

    def _unigram(self):
        marks, falls_back = self._chance(0.7), self._chance(0.3)
        scores = {"[?]" if falls_back else "<unk>": 0, **self._unigram_scores(marks)}
        scores |= dict.fromkeys(FALLBACK_PIECES if falls_back else (), 0)
        spec = Spec(unigram(scores, byte_fallback=falls_back), *self._pipeline(marks))
        return with_added(spec, ("[?]", {})) if falls_back else spec

    def _sentencepiece(self, algorithm, scores):
        scores = {piece: score for piece, score in scores.items() if "\0" not in piece}
        unusual = (PieceKind.USER_DEFINED,) * 4 + (PieceKind.UNUSED, PieceKind.CONTROL)
        words = {self._marked(self._word(), True) for _ in range(self.choice((0, 0, 1, 3)))}
        kinds = {word: self.choice(unusual) for word in sorted(words) if "\0" not in word}
        self._remember(kinds)
        model = sentencepiece(
            algorithm,
            scores,
            kinds,
            byte_fallback=self._chance(0.4),
            charsmap=self._charsmap * self._chance(0.4),
            add_dummy_prefix=self._chance(0.7),
            remove_extra_whitespaces=self._chance(0.5),
        )
        return Spec(model)

    def _sp_bpe(self):
        letters = self._known(marks=True)
        pieces = list(map("".join, self._merges(letters)))
        self._remember(pieces)
        return self._sentencepiece("bpe", self._scores([*pieces, *letters]))

    def _sp_unigram(self):
        return self._sentencepiece("unigram", self._unigram_scores(marks=True))
