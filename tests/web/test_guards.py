import json
import signal
import socket
import subprocess
import sys
from functools import partial

import pytest

from tests import real
from tests.web.asking import request
from tokwright.web.guards import MAX_FILE_BYTES, MAX_TEXT_BYTES

HELLO = {"tokenizers": [0], "text": "Hello world"}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:8"])
def test_loopback_names_are_served_on_any_port(address, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert request(address, "/api/encode", HELLO, headers)[:2] == (200, '{"ids":"15496 995"}')


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "127.0.0.1@a.test", ""])
@pytest.mark.parametrize("path", ["/", "/static/main.js"])
def test_another_host_name_is_refused(address, host, path):
    assert request(address, path, headers={"Host": host})[0] == 403


@pytest.mark.parametrize("origin", ["http://other.test", "null", "http://127.0.0.1:1"])
def test_another_origin_is_refused(address, origin):
    status, _, headers = request(address, "/api/encode", HELLO, {"Origin": origin})
    assert status == 403
    assert "access-control-allow-origin" not in headers


@pytest.mark.parametrize(
    ("path", "limit"), [("/api/tokenize", MAX_TEXT_BYTES), ("/api/evaluate", MAX_FILE_BYTES)]
)
def test_a_large_request_is_refused_before_its_body_is_sent(address, path, limit):
    status, message, _ = request(address, path, b"", {"Content-Length": str(limit + 1)})
    assert status == 413
    assert f"limit of {limit >> 20:,} MiB" in message


def test_a_request_of_unstated_length_is_refused(address):
    assert request(address, "/api/tokenize", b"", {"Transfer-Encoding": "chunked"})[0] == 411


@pytest.mark.parametrize("choice", [[], [3], [-1], ["gpt2"], [None], "0"])
def test_only_the_tokenizers_named_at_start_are_served(address, choice):
    assert request(address, "/api/tokenize", {**HELLO, "tokenizers": choice})[0] == 400


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff", b'{"tokenizers":[0],"text":"\\ud83d"}', b"[" * 100_000]
)
def test_a_malformed_question_gets_a_message(address, body):
    status, message, _ = request(address, "/api/tokenize", body)
    assert status == 400
    assert message


@pytest.mark.parametrize("path", ["/static/../server.py", "/static/%2e%2e/server.py", "/server.py"])
def test_only_the_pages_own_files_are_served(address, path):
    assert request(address, path)[0] == 404


def test_a_dropped_files_name_is_never_a_path(address, tmp_path):
    mine = tmp_path / "mine.txt"
    mine.write_text("left alone")
    status, answer, _ = request(address, f"/api/evaluate?tokenizers=0&name={mine}", b"uploaded")
    assert status == 200
    assert "8 bytes" in json.loads(answer)["html"]
    assert mine.read_text() == "left alone"


def test_the_page_may_load_nothing_from_elsewhere_nor_be_framed(address):
    policy = request(address, "/")[2]["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy


def test_a_busy_port_is_an_error_with_a_remedy(cli):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        run = cli("serve", real.tokenizer_path("gpt2"), "--port", busy.getsockname()[1])
    assert run.status == 2
    assert "Choose another --port" in run.err


def test_the_command_serves_on_loopback_until_interrupted():
    command = [
        sys.executable,
        "-m",
        "tokwright",
        "serve",
        real.tokenizer_path("gpt2"),
        "--port",
        "0",
    ]
    # A test run in the background of a shell would pass on that it ignores Ctrl+C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=listen) as server:
        try:
            address = next(word for word in server.stdout.readline().split() if "://" in word)
            assert address.startswith("http://127.0.0.1:")
            assert request(address, "/api/encode", HELLO)[0] == 200
            server.send_signal(signal.SIGINT)
            assert server.wait(30) == 0
        finally:
            server.kill()
