import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("distributed")

import dask.config
import psutil
from distributed import Client, Security

import gatekeeper
from gatekeeper import cluster
from gatekeeper.cluster import on_cluster
from gatekeeper.data.load import read_study
from gatekeeper.errors import InputError
from gatekeeper.model.study import Study
from gatekeeper.plugin.measure import measure
from gatekeeper.stats.search import by_surprise, nearest
from gatekeeper.workers import executor, on_this_machine, run_blocks
from gatekeeper_plugins.privacy.attributes import METRICS
from tests.linked.clinics import clinic, long_table


@contextmanager
def running(folder, workers, scheme="tcp", options=()):
    """A scheduler and workers on loopback, each a process of its own."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{probe.getsockname()[1]}"
    common = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", *options]
    worker = ["worker", address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", "1"]
    commands = [["scheduler", "--host", address], *[worker] * workers]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *common], cwd=folder)
        for command in commands
    ]
    try:
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def study(rows):
    rng = np.random.default_rng(0)
    frames = (
        pd.DataFrame(rng.normal(size=(rows, 4)).round(2), columns=list("abcd")) for _ in range(3)
    )
    return Study.of(*read_study(*frames))


def search(rows=30_000):
    tables = study(rows)
    real, release = tables.real.root, tables.release.root
    found = nearest(by_surprise(real, release), by_surprise(real, real), 4)
    return found.rows.tolist(), found.scores.tolist()


def test_a_search_survives_the_loss_of_a_worker_and_gives_up_without_any(tmp_path, monkeypatch):
    with running(tmp_path, 2) as (address, (_, first, second)), on_cluster(address):
        with Client(address, set_as_default=False) as observer:
            observer.wait_for_workers(2)
        remote = executor.get()

        def killing_one(work, common, blocks):
            def slowly(common, block):
                time.sleep(0.3)
                return work(common, block)

            answers = remote(slowly, common, blocks)
            yield next(answers)
            first.kill()
            yield from answers

        executor.set(killing_one)
        there = search()
        executor.set(remote)
        assert first.poll() is not None
        assert run_blocks("", lambda *_: os.getpid(), None, [0, 1]) == [second.pid] * 2
        second.kill()
        monkeypatch.setattr(cluster, "PATIENCE", 1)
        with pytest.raises(InputError, match="no worker"):
            search(100)
    assert executor.get() is on_this_machine
    assert there == search()


def test_a_whole_check_measures_the_same_on_a_cluster(tmp_path):
    linked = [clinic(300, seed) for seed in (1, 2, 3)]
    flat = [long_table(tables).drop_duplicates("id").drop(columns="id") for tables in linked]
    sent = set()

    def checked():
        results = (gatekeeper.check(a, b, holdout=c) for a, b, c in (flat, linked))
        return [(result.verdict, result.findings.measurements) for result in results]

    with running(tmp_path, 2) as (address, _), on_cluster(address):
        remote = executor.get()

        def noted(work, common, blocks):
            sent.add(work.__module__.rpartition(".")[2])
            return remote(work, common, blocks)

        executor.set(noted)
        there = checked()
    assert sent >= {"blocks", "least_squares", "candidates", "search"}
    assert there == checked()


def certificates(path: Path):
    keys = Security.temporary()
    path.write_text(keys.tls_client_cert + keys.tls_client_key)
    tls = "distributed.comm.tls"
    return dask.config.set({f"{tls}.ca-file": str(path), f"{tls}.client.cert": str(path)})


def test_measurements_are_the_same_over_tls_and_a_stranger_is_refused(tmp_path, monkeypatch):
    def measured():
        return measure(study(500), [metric() for metric in METRICS]).measurements

    pem = tmp_path / "cluster.pem"
    options = ["--tls-ca-file", pem, "--tls-cert", pem, "--tls-key", pem]
    with certificates(pem), running(tmp_path, 1, "tls", options) as (address, _):
        with on_cluster(address):
            there = measured()
        stranger = certificates(tmp_path / "stranger.pem")
        with stranger, pytest.raises(InputError, match="Cannot connect"), on_cluster(address):
            pass
        with on_cluster(address), monkeypatch.context() as patch:
            claimed = {"address": address, "workers": ["tcp://192.0.2.1:9"]}
            patch.setattr(Client, "scheduler_info", lambda *_, **__: claimed)
            with pytest.raises(InputError, match=r"A worker .* unencrypted"):
                search(100)
    assert there == measured()


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("tcp://192.0.2.1:8786", "unencrypted"),
        ("192.0.2.1:8786", "unencrypted"),
        ("tcp://0.0.0.0:8786", "unencrypted"),
        ("tcp://:8786", "unencrypted"),
        ("tcp://127.0.0.1.example.invalid:8786", "unencrypted"),
        ("tcp://example.invalid@127.0.0.1:8786", "Expected"),
        ("tls://127.0.0.1:1/tcp://example.invalid:8786", "Expected"),
        ("ws://127.0.0.1:8786", "Expected"),
        ("tcp://127.0.0.1", "Expected"),
        ("tcp://127.0.0.1:port", "Expected"),
        ("tls://example.invalid:8786", "needs certificates"),
    ],
)
def test_an_unsafe_address_is_refused_before_connecting(address, message, monkeypatch):
    monkeypatch.setattr(cluster, "Client", lambda *_, **__: pytest.fail("it tried to connect"))
    with pytest.raises(InputError, match=message), on_cluster(address):
        pass


def test_the_documented_recipe_opens_no_port_beyond_loopback(tmp_path):
    page = (Path(__file__).parents[2] / "docs/cluster.md").read_text()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    scheduler, worker = (line.split() for line in re.findall(r"^dask (.*) &$", page, re.M))
    commands = [*scheduler, "--port", port], [word.replace("8786", port) for word in worker]
    started = [psutil.Popen([sys.executable, "-m", "dask", *c], cwd=tmp_path) for c in commands]
    try:
        with Client(f"tcp://127.0.0.1:{port}", set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        started += [child for process in started for child in process.children(recursive=True)]
        sockets = [each for process in started for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    finally:
        for process in started:
            process.kill()
