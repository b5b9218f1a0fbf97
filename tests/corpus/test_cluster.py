"""Jobs on a real Ray cluster of two nodes, all on loopback, against the same jobs on threads."""

import os
import random
import secrets
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

import tokwright
from tests import real
from tests.corpus.samples import COMPRESSORS, TEXTS, jsonl, parquet
from tokwright import Corpus, TokwrightError
from tokwright.corpus import cluster as tasks
from tokwright.corpus.mapping import map_batches
from tokwright.corpus.ray_connection import on_this_machine_only

ray = pytest.importorskip("ray")


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    with pytest.MonkeyPatch.context() as patch, on_this_machine_only():
        patch.setattr(tasks, "_LARGEST_SHARD", 40_000)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # Or Ray writes one to the home folder.
        quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}
        head = {"include_dashboard": False, "no_monitor": True, "_system_config": quick_to_notice}
        nodes = Cluster(initialize_head=True, head_node_args=head)
        try:
            nodes.add_node()
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rng, words = random.Random(0), " ".join(TEXTS).split(" ")

    def records():
        texts = (" ".join(rng.choices(words, k=rng.randrange(60))) for _ in range(600))
        return [{"text": text, "lang": rng.choice("abc")} for text in texts]

    path = tmp_path_factory.mktemp("corpus")
    (path / "a.jsonl").write_bytes(jsonl(records()) + b'{"text": "\\ud83d"}\n')
    (path / "b.parquet").write_bytes(parquet(records(), row_group_size=50))
    (path / "c.jsonl.gz").write_bytes(COMPRESSORS[".gz"](jsonl(records())))
    (path / "d.txt").write_bytes("\r\n".join(one["text"] for one in records()).encode())
    return path


def all_ids(batches):
    return [id_ for ids in batches for id_ in ids]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_both_nodes_work_and_only_on_loopback(cluster, folder):
    def node(batch):
        time.sleep(0.2)
        return ray.get_runtime_context().get_node_id()

    used = set()
    for _ in range(10):  # Ray starts a node's worker only when there is a task for it.
        used |= set(map_batches(node, Corpus(folder), ray=cluster.address))
        if len(used) == 2:
            break
    assert len(used) == 2
    assert {one["NodeManagerAddress"] for one in ray.nodes()} == {"127.0.0.1"}
    assert "dashboard" not in cluster.head_node.all_processes


def test_count_encode_and_eval(cluster, folder, published):
    tok, there = tokwright.load(f"fast:{published('gpt2').name}"), {"ray": cluster.address}
    counted = tokwright.count(tok, corpus=folder, **there)
    assert counted == tokwright.count(tok, corpus=folder)
    assert counted.reading.replaced_surrogates == 1
    ids = tokwright.encode(tok, iter(TEXTS), **there).ids
    assert ids.tolist() == tok.encode_batch(TEXTS).tolist()
    evaluated = tokwright.evaluate(tok, folder, by="lang", **there)
    assert evaluated.to_dict() == tokwright.evaluate(tok, folder, by="lang").to_dict()


def test_freeze_and_verify(cluster, folder, cli, tmp_path):
    tok, reading, there = (
        real.tokenizer_path("gpt2"),
        ["--corpus", folder],
        ["--ray", cluster.address],
    )
    assert cli("freeze", tok, *reading, "--out", tmp_path / "here").status == 0
    assert cli("freeze", tok, *reading, "--out", tmp_path / "there", *there).status == 0
    assert files_in(tmp_path / "there") == files_in(tmp_path / "here")
    assert cli("verify", tmp_path / "there", *reading, *there).status == 0
    edited = tmp_path / "edited"
    edited.mkdir()
    for name, content in files_in(folder).items():
        (edited / name).write_bytes(content.replace(b"Hello", b"Jello", name == "d.txt"))
    checking = ["verify", tmp_path / "there", "--corpus", edited, "--json"]
    failure = cli(*checking, *there)
    assert (failure.status, failure.json) == (1, cli(*checking).json)


def test_train(cluster, folder, tmp_path):
    tokwright.train("bpe", folder, tmp_path / "here", vocab_size=300)
    tokwright.train("bpe", folder, tmp_path / "there", vocab_size=300, ray=cluster.address)
    here, there = (tmp_path / name / "tokenizer.json" for name in ("here", "there"))
    assert there.read_bytes() == here.read_bytes()


def test_a_bad_record_is_located_in_a_later_shard(cluster, saved):
    corpus = Corpus(saved("a.jsonl", jsonl([{"text": "a" * 99}] * 2000) + b"{\n"))
    with pytest.raises(TokwrightError, match=r"^\S*a\.jsonl, line 2001"):
        list(map_batches(len, corpus, ray=cluster.address))


def test_a_worker_is_killed_mid_job(cluster, folder, tmp_path):
    def die_once(batch):
        if batch.file == "b.parquet" and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return batch.ids

    found = all_ids(map_batches(die_once, Corpus(folder), ray=cluster.address))
    assert (tmp_path / "died").exists()
    assert found == all_ids(batch.ids for batch in Corpus(folder).batches())


def test_a_node_is_killed_mid_job(cluster, folder, tmp_path):
    (doomed,) = cluster.worker_nodes
    doomed_id = doomed.node_id

    def hang_there(batch):
        if ray.get_runtime_context().get_node_id() == doomed_id:
            (tmp_path / "working").touch()
            time.sleep(600)
        while not (tmp_path / "working").exists():
            time.sleep(0.05)
        return batch.ids

    def kill():
        while not (tmp_path / "working").exists():
            time.sleep(0.05)
        cluster.remove_node(doomed, allow_graceful=False)

    (killer := threading.Thread(target=kill, daemon=True)).start()
    found = all_ids(map_batches(hang_there, Corpus(folder), ray=cluster.address))
    killer.join()
    assert found == all_ids(batch.ids for batch in Corpus(folder).batches())


def test_a_local_cluster_from_the_command_line(folder, published):
    command = ["count", real.tokenizer_path("gpt2"), "--corpus", folder, "--threads", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "tokwright", *command, "--ray", "local"],
        capture_output=True,
        check=True,
        env=os.environ | {"RAY_AUTH_TOKEN": secrets.token_hex()},
    )
    assert int(done.stdout) == tokwright.count(published("gpt2"), corpus=folder).tokens


def test_addresses_that_lead_nowhere(monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{not_listening.getsockname()[1]}"
        for address, message in ((closed, "No Ray cluster answers"), ("lokal", "HOST:PORT")):
            with pytest.raises(TokwrightError, match=message):
                list(map_batches(len, Corpus.from_texts(["a"]), ray=address))
