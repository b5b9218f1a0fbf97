"""Hub ids and publishers' files, fetched from a stand-in server of our own."""

import hashlib
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_api

import tokwright
from tests.formats import toys
from tokwright.errors import TokwrightError
from tokwright.formats.families import FAMILIES

COMMIT = "c0" * 20
FILES = {
    "tokenizer.json": toys.bpe().to_str().encode(),
    "tokenizer_config.json": b'{"eos_token": "<s>"}',
    "model.safetensors": b"weights",
    "best.model": b"weights",
    "modeling.py": b"code",
}
REPOSITORIES = {"org/toy": FILES, "org/weights": {"model.safetensors": b"weights"}}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        self.server.paths.append(self.path)
        if self.server.down:
            return b""
        status, code, body = self.answer(self.path.partition("?")[0])
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def answer(self, path):
        if path == "/ranks.tiktoken":
            return 200, "", toys.rank_file()
        parts = path.removeprefix("/api/models").split("/")[1:]
        repo, rest = "/".join(parts[:2]), parts[2:]
        if repo == "org/gated" and "resolve" in rest:
            return 403, "GatedRepo", b""
        files = FILES if repo == "org/gated" else REPOSITORIES.get(repo)
        if files is None:
            return 401, "RepoNotFound", b""
        if rest and rest[1] not in ("main", "v1", COMMIT):
            return 404, "RevisionNotFound", b""
        if "resolve" in rest:
            return 200, "", files[rest[2]]
        siblings = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
        return 200, "", json.dumps({"id": repo, "sha": COMMIT, "siblings": siblings}).encode()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.paths, server.down = [], False
        server.url = f"http://127.0.0.1:{server.server_port}"
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)  # As for a mirror.
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setenv("TOKWRIGHT_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["org/toy", "org/toy@v1", f"org/toy@{COMMIT}"])
def test_only_tokenizer_files_are_fetched_and_only_once(hub, name):
    assert tokwright.load(name).spec.roles["eos"] == "<s>"
    fetched = {path.rpartition("/")[2] for path in hub.paths if "/resolve/" in path}
    assert fetched == {"tokenizer.json", "tokenizer_config.json"}
    hub.paths.clear()
    assert tokwright.load(name).spec.roles["eos"] == "<s>"
    assert hub.paths == []


def test_files_that_another_program_cached_are_used_offline(hub, tmp_path, monkeypatch):
    tokwright.load("org/toy")
    monkeypatch.setenv("TOKWRIGHT_CACHE", str(tmp_path / "empty"))
    hub.down = True
    assert tokwright.load("org/toy").vocab_size == 301


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("org/missing", "no such model"),
        ("org/gated", "is gated.*hf auth login"),
        ("org/toy@v9", "no revision 'v9'"),
        ("org/weights", "no tokenizer file"),
    ],
)
def test_a_repository_that_cannot_be_used_gets_one_message(hub, cli, name, message):
    with pytest.raises(TokwrightError, match=message):
        tokwright.load(name)
    run = cli("count", name, "hello")
    assert (run.status, run.out, run.err.count("error: ")) == (2, "", 1)


def test_no_network_is_told_from_an_unknown_name(hub):
    hub.down = True
    with pytest.raises(TokwrightError, match=r"not cached.*Check the network"):
        tokwright.load("org/toy")


def test_a_cache_that_cannot_be_written_is_named(hub, tmp_path):
    toys.save(tmp_path / "hub", "a file in the folder's place")
    with pytest.raises(TokwrightError, match="Set HF_HOME"):
        tokwright.load("org/toy")


def test_an_alias_on_the_hub_loads_its_repository(hub, monkeypatch):
    monkeypatch.setitem(FAMILIES, "qwen3", replace(FAMILIES["qwen3"], download="org/toy"))
    assert tokwright.load("Qwen3").vocab_size == 301


def publish(hub, monkeypatch, data):
    address, sha256 = f"{hub.url}/ranks.tiktoken", hashlib.sha256(data).hexdigest()
    family = replace(FAMILIES["cl100k"], download=address, sha256=sha256)
    monkeypatch.setitem(FAMILIES, "cl100k", family)


def test_an_alias_with_a_publishers_file_fetches_it_once(hub, monkeypatch):
    publish(hub, monkeypatch, toys.rank_file())
    for _ in range(2):
        assert toys.ids(tokwright.load("cl100k_base", family="cl100k"), " the") == [259]
    assert len(hub.paths) == 1


def test_a_publishers_file_that_cannot_be_stored_names_the_cache(hub, monkeypatch, tmp_path):
    publish(hub, monkeypatch, toys.rank_file())
    monkeypatch.setenv("TOKWRIGHT_CACHE", str(toys.save(tmp_path / "file", "") / "cache"))
    with pytest.raises(TokwrightError, match="Set TOKWRIGHT_CACHE"):
        tokwright.load("cl100k")


def test_a_publishers_file_that_is_another_or_out_of_reach_is_refused(hub, monkeypatch):
    publish(hub, monkeypatch, b"other ranks")
    with pytest.raises(TokwrightError, match="did not give the file"):
        tokwright.load("cl100k")
    hub.down = True
    with pytest.raises(TokwrightError, match="cannot be fetched"):
        tokwright.load("cl100k")


def test_a_corpus_is_looked_for_on_the_hub_whatever_the_timeout(hub):
    with pytest.raises(TokwrightError, match="No file was found"):
        list(tokwright.Corpus("hf://org/absent/corpus.jsonl"))
    assert hub.paths[0].startswith("/api/models/org/absent")
