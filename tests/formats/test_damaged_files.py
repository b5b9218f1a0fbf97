"""Seeded fuzzing of the readers: a damaged file gives a clear error, or a tokenizer that works."""

import hashlib
import json
import os
from compression import zstd
from random import Random

import pytest

import tokwright
from tests.formats import toys
from tests.formats.sentencepiece_toys import trained
from tokwright.errors import TokwrightError
from tokwright.formats import gguf_file, pack

ROUNDS = int(os.environ.get("TOKWRIGHT_FUZZ_ROUNDS", "120"))
ODD_VALUES = (
    *(None, True, False, 0, 1, -1, 7, 299, 70_000, 1 << 32, 1 << 70, 0.5, 1e300),
    *("", "a", "a b", "<s>", "(", "a*", "Split", "BPE", "▁", "\0"),
    *([], [0], ["a"], [[]], ["a", 1], {}, {"a": 1}, {"type": "NFC"}, {"Regex": "|"}),
)


def damaged_bytes(data, random):
    data = bytearray(data)
    for _ in range(random.choice((1, 1, 2, 5))):
        at, size = random.randrange(len(data) + 1), random.choice((1, 1, 4, 30))
        match random.randrange(6):
            case 0:
                del data[at : at + size]
            case 1:
                data[at:at] = data[max(at - size, 0) : at]
            case 2:
                data[at : at + size] = random.choice((b"\0", b"\xff", b"9")) * size
            case 3 if random.random() < 0.3:
                del data[at:]
            case _:
                data[at : at + 1] = bytes([random.randrange(random.choice((4, 128, 256)))])
    return bytes(data)


def damaged_value(value, random):
    """The same JSON value, with one part somewhere in it removed, repeated or replaced."""
    if not value or not isinstance(value, dict | list) or random.random() < 0.1:
        return random.choice(ODD_VALUES)
    value = value.copy()
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key, choice = random.choice(keys), random.random()
    if choice < 0.1:
        del value[key]
    elif choice < 0.2:
        value[key] = value[random.choice(keys)]
    else:
        value[key] = damaged_value(value[key], random)
    return value


def damaged_json(data, random):
    if random.random() < 0.2:
        return damaged_bytes(data, random)
    return json.dumps(damaged_value(json.loads(data), random)).encode()


def damaged_pack(data, random):
    """The damage goes under the checksum, which would otherwise catch all of it."""
    payload = zstd.decompress(data[44:])
    end = 4 + int.from_bytes(payload[:4], "little")
    header, sections = payload[4:end], payload[end:]
    if random.random() < 0.5:
        header = damaged_json(header, random)
    else:
        flipped = bytearray(sections)
        flipped[random.randrange(len(sections))] = random.randrange(random.choice((4, 256)))
        sections = random.choice((flipped, flipped, damaged_bytes(sections, random)))
    packed = zstd.compress(len(header).to_bytes(4, "little") + header + sections)
    return data[:12] + hashlib.sha256(packed).digest() + packed


def damaged_utok(data, random):
    if random.random() < 0.2:
        return damaged_bytes(data, random)
    return zstd.compress(damaged_bytes(zstd.decompress(data), random))


def toy_spec(folder, name):
    if hasattr(toys, name):
        return tokwright.load(getattr(toys, name)()).spec
    return tokwright.load(toys.save(folder / "source" / "toy.model", trained(name))).spec


def prepare(folder, kind, name):
    """What to load, the file to damage, and how."""
    path = folder / "toy"
    match kind:
        case "json":
            return path, toys.save(path, getattr(toys, name)()), damaged_json
        case "pack":
            return path, toys.save(path, pack.write(toy_spec(folder, name))), damaged_pack
        case "gguf":
            gguf_file.write(toy_spec(folder, name), path)
            return path, path, damaged_bytes
        case "spm":
            return path, toys.save(path, trained(name)), damaged_bytes
        case "ranks":
            return path, toys.save(path, toys.rank_file()), damaged_bytes
        case "utok":
            return path, toys.save(path, zstd.compress(toys.utok_payload())), damaged_utok
    source = toys.wordpiece() if kind == "words" else toys.bpe()
    tokwright.convert(source, path, "vocab" if kind == "words" else kind)
    file = folder / name
    return path, file, damaged_json if file.suffix == ".json" else damaged_bytes


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *(("json", name) for name in ("bpe", "wordpiece", "unigram", "tekken")),
        *(("pack", name) for name in ("bpe", "wordpiece", "unigram", "bpe-bytes")),
        *(("gguf", name) for name in ("bpe", "wordpiece", "unigram-bytes", "bpe-bytes")),
        ("spm", "unigram-bytes"),
        ("ranks", ""),
        ("utok", ""),
        ("tiktoken", "toy.json"),
        ("hf", "toy/tokenizer_config.json"),
        *(("vocab", f"toy/{name}") for name in ("vocab.json", "merges.txt")),
        *(("words", f"toy/{name}") for name in ("vocab.txt", "tokenizer_config.json")),
    ],
)
def test_a_damaged_file_gives_an_error_or_a_working_tokenizer(tmp_path, kind, name):
    path, file, damage = prepare(tmp_path, kind, name)
    whole, refused = file.read_bytes(), 0
    family = "gpt2" if kind in ("ranks", "utok") else None
    for seed in range(ROUNDS):
        file.write_bytes(damage(whole, Random(seed)))
        try:
            tokenizer = tokwright.load(path, family=family)
            ids = tokenizer.encode(toys.TEXT + "<s>", add_special_tokens=True, parse_special=True)
            tokenizer.decode(tokenizer.encode(toys.TEXT))
        except TokwrightError:
            refused += 1
            continue
        assert ids.max(initial=0) < tokenizer.vocab_size, seed
        assert len(tokenizer.vocabulary.token_bytes) == tokenizer.vocab_size, seed
    assert 0 < refused < ROUNDS
