import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
import tokenizers

import tokwright
from tests import real
from tokwright.errors import TokwrightError
from tokwright.samples.generated import generated_texts

TEXTS = ["", "Ünï 中文 😀", "[CLS] a [MASK]", *generated_texts(100)]


@pytest.fixture(scope="module")
def fast():
    return tokwright.load(f"fast:{real.tokenizer_path('bert-cased')}")


@pytest.fixture(scope="module", params=["fast", "reference"])
def tok(request):
    return tokwright.load(f"{request.param}:{real.tokenizer_path('bert-cased')}")


@pytest.fixture(scope="module")
def expected():
    """The ids of `TEXTS`, for each way to treat special tokens."""
    library = tokenizers.Tokenizer.from_file(str(real.tokenizer_path("bert-cased")))
    ids = {}
    for add, parse in product((False, True), repeat=2):
        library.encode_special_tokens = not parse
        ids[add, parse] = [library.encode(text, add_special_tokens=add).ids for text in TEXTS]
    return ids


@pytest.mark.parametrize(("add", "parse"), list(product((False, True), repeat=2)))
def test_every_call_gives_the_library_ids(tok, expected, add, parse):
    options, ids = {"add_special_tokens": add, "parse_special": parse}, expected[add, parse]
    assert [tok.encode(text, **options).tolist() for text in TEXTS] == ids
    assert tok.encode_batch(iter(TEXTS), **options).tolist() == ids
    assert tok.count(TEXTS, **options) == sum(map(len, ids))
    assert tok.count(TEXTS[1], **options) == len(ids[1])
    assert tok.encode("", **options).dtype == np.uint32


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_any_number_of_threads(fast, expected, threads):
    ids = expected[False, False] * 800
    assert fast.encode_batch(TEXTS * 800, threads=threads).tolist() == ids
    assert fast.count(TEXTS * 800, threads=threads) == sum(map(len, ids))


def test_many_threads_on_one_tokenizer_that_changes_engine_meanwhile(expected):
    tok = tokwright.load(real.tokenizer_path("bert-cased"))

    def job(number):
        parse, padding = bool(number % 2), " " * 2_000
        rows = [tok.encode(text + padding, parse_special=parse).tolist() for text in TEXTS]
        return rows == expected[False, parse]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(job, range(40)))
    assert tok.engine.name == "fast"


def ids_and_engine(tok):
    return tok.encode_batch(TEXTS).tolist(), tok.engine.name


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_a_tokenizer_in_use_can_be_sent_to_a_worker(fast, expected, method):
    fast.count(TEXTS)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(ids_and_engine, fast).result() == (expected[False, False], "fast")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32", "utf-32-le"])
def test_bytes_in_a_named_encoding(tok, expected, encoding):
    data, ids = [text.encode(encoding) for text in TEXTS], expected[False, False]
    assert tok.encode(data[1], encoding=encoding).tolist() == ids[1]
    assert tok.encode_batch([TEXTS[0], *data[1:]], encoding=encoding).tolist() == ids
    assert tok.count(data[1], encoding=encoding) == len(ids[1])
    assert tok.count(bytearray(data[1]), encoding=encoding) == len(ids[1])


@pytest.mark.parametrize("letter", ["a", "\x7f", "é", "\xff", "\u07ff", "\u0800", "\uffff", "😀"])
def test_strings_of_every_width_and_length_become_utf8(fast, letter):
    texts = ["a" * before + letter * count + "b" * 17 for before in range(34) for count in (1, 40)]
    texts += [text[:-17] for text in texts] + ["", np.str_(letter), letter * 100_000]
    assert fast.engine.batch_of(texts).to_texts() == texts


def test_decoding_a_ragged_batch_of_many_parts(tok):
    texts = ["", "a cat", "the dog " * 70_000, "", "a bird"] * 3
    assert tok.decode_batch(tok.encode_batch(texts)) == [text.strip() for text in texts]
    assert tok.decode_batch(tok.encode_batch([])) == []


def test_no_texts(tok):
    assert tok.count([]) == len(tok.encode_batch([])) == 0
    assert tok.decode([]) == ""
    assert tok.decode_batch([]) == []


def test_bulk_decoding_gives_what_single_decoding_gives(fast, expected):
    rows = expected[True, True] + expected[False, False]
    assert fast.decode_batch(rows * 200, threads=2) == list(map(fast.decode, rows)) * 200


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tok: tok.encode("a\ud83db"), "half a surrogate pair at character 1"),
        (lambda tok: tok.count(["a", "\udc00"]), "half a surrogate pair"),
        (lambda tok: tok.encode(b"\xf5\x80\x80\x80"), "not utf-8"),
        (lambda tok: tok.count([b"a\xff"]), "not utf-8"),
        (lambda tok: tok.encode(b"abc", encoding="utf-16"), "not utf-16"),
        (lambda tok: tok.encode(b"a", encoding="nonsense"), "not nonsense"),
        (lambda tok: tok.encode(["a"]), "not list"),
        (lambda tok: tok.count(["a", None]), "not NoneType"),
        (lambda tok: tok.count(None), "not NoneType"),
        (lambda tok: tok.encode_batch("abc"), "many texts"),
        (lambda tok: tok.count("a", threads=0), "1 or more"),
        (lambda tok: tok.decode([-1]), "-1 is not an id"),
        (lambda tok: tok.decode([1 << 70]), "is not an id"),
        (lambda tok: tok.decode_batch([[1], [28_996]]), "28996 is not an id"),
        (lambda tok: tok.decode([1.5]), "whole numbers"),
        (lambda tok: tok.decode([1, None]), "whole numbers"),
        (lambda tok: tok.decode([[1], [2]]), "decode_batch"),
        (lambda tok: tok.decode([[1], [2, 3]]), "decode_batch"),
    ],
)
def test_bad_input_gets_a_clear_error(tok, call, message):
    with pytest.raises(TokwrightError, match=message):
        call(tok)
