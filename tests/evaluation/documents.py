"""Small corpora for the tests of `eval`."""

import json

from tokwright.samples import parallel

SAMPLE = [json.loads(line) for line in parallel.PATH.read_bytes().splitlines()]
AWKWARD = [
    "",
    " ",
    "one",
    "  two  words\t\n",
    "no\u00a0break and\u3000wide\u2003spaces",
    "a𓀀b 𓀀𓀁 🦩",
    "x" * 150 + " is one long word",
    "7 12 123 1234 12345 1234567890 3.14159 v2.0.1",
    "𠮷野家で食べた。𩸽、鱚，𩸽を焼く。" * 20,
]


def texts_of(documents, lang=None):
    return [one["text"] for one in documents if lang in (None, one["lang"])]


def write_jsonl(path, documents):
    path.write_text("".join(json.dumps(one) + "\n" for one in documents), encoding="utf-8")
    return path
