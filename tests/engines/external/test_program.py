import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import tokwright
from tests.parity.toys import program
from tokwright.errors import TokwrightError


def test_any_text_arrives_whole_and_in_order(tmp_path):
    texts = ["", "a\0b", "two\nlines\r\n", "\u2028🙂", "x" * 300_000, *map(str, range(5000))]
    ids = tokwright.load(program(tmp_path)).encode_batch(texts)
    assert ids.tolist() == [list(text.encode()) for text in texts]


def test_the_options_arrive(tmp_path):
    tok = tokwright.load(program(tmp_path, "text = json.dumps(request)"))
    sent = bytes(tok.encode("a", parse_special=True).tolist())
    assert sent == b'{"text": "a", "add_special_tokens": false, "parse_special": true}'


def test_one_process_serves_all_threads_and_ends_with_its_tokenizer(tmp_path):
    tok = tokwright.load(program(tmp_path, "text = f'{os.getpid()} {text}'"))
    with ThreadPoolExecutor(4) as pool:
        rows = [bytes(ids.tolist()).split() for ids in pool.map(tok.encode, map(str, range(50)))]
    assert [int(number) for _, number in rows] == list(range(50))
    (pid,) = {int(pid) for pid, _ in rows}
    assert bytes(pickle.loads(pickle.dumps(tok.engine)).encode_text("a").tolist()).endswith(b" a")
    del tok
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("sys.exit('out of range')", r"crashed \(exit status 1\), saying 'out of range'"),
        ("os.kill(os.getpid(), 9)", r"crashed \(Killed"),
        ("print('loading...')", "printed 'loading...'"),
        ("print('[1, 2]')", r"printed '\[1, 2\]'"),
        ("print('{\"ids\": [-1]}')", "printed"),
        ("print('{\"ids\": [1.5]}')", "printed"),
        ("os.write(1, b'\\xff\\n')", "printed"),
        ('print(\'{"error": "too long"}\')', "refused: 'too long'"),
        ("[print('1' * 9999, end='') for _ in iter(int, 1)]", "printed '111"),
    ],
)
def test_a_failure_names_its_input_and_the_next_call_starts_afresh(tmp_path, fault, message):
    tok = tokwright.load(program(tmp_path, f"if text == 'bad': {fault}"))
    with pytest.raises(TokwrightError, match=f"the input 'bad': it {message}"):
        tok.encode_batch(["fine", "bad", "fine"])
    assert tok.encode("a").tolist() == [97]


def test_a_hang_is_cut_off(tmp_path, monkeypatch):
    tok = tokwright.load(program(tmp_path, "if text == 'bad': time.sleep(600)"))
    tok.encode("started")
    monkeypatch.setenv("TOKWRIGHT_TIMEOUT", "0.5")
    with pytest.raises(TokwrightError, match=r"'bad': it hung: no answer in 0\.5 s"):
        tok.encode("bad")


@pytest.mark.parametrize("command", ["./no-such-port", "'unclosed", " "])
def test_a_command_that_cannot_start_is_explained(command):
    with pytest.raises(TokwrightError, match="cannot be started"):
        tokwright.load(f"exec:{command}").encode("a")
