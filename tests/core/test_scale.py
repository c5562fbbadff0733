"""Streaming, and the same work on a real Dask cluster."""

import os
import shutil
import signal
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster

import eigenfaces
from eigenfaces.core import executor, progress
from eigenfaces.core.blocks import Blocks
from support import WINE, made_up, record, records, refusal, run


def test_blocks_on_disk_behave_like_one_array(monkeypatch):
    monkeypatch.setattr("eigenfaces.core.blocks._MEMORY_BUDGET", 100)
    array = np.arange(300).reshape(50, 6)
    blocks = Blocks.collect(np.split(array, [1, 8, 30]))
    np.testing.assert_array_equal(blocks.whole(), array)
    assert [len(batch) for batch in blocks.batches(16)] == [16, 16, 16, 2]
    np.testing.assert_array_equal(blocks.take([40, 3, 40]), array[[40, 3, 40]])


def test_streamed_training_equals_training_in_memory(monkeypatch):
    images, names = made_up(300, 5, (12, 12))
    expected = eigenfaces.train(images, names).encode(images[:9])
    monkeypatch.setattr("eigenfaces.core.blocks._MEMORY_BUDGET", 0)
    monkeypatch.setattr("eigenfaces.faces.collecting._PIXELS_PER_BLOCK", 10_000)
    monkeypatch.setattr("eigenfaces.storage.encoding._BLOCK_BYTES", 10_000)
    eigenfaces.train(images, names).save("model")
    np.testing.assert_allclose(eigenfaces.load("model").encode(images[:9]), expected, atol=1e-3)


@pytest.fixture(scope="module")
def scheduler():
    if WINE:
        pytest.skip("Dask waits for the coarse ticks of Windows' clock, and Wine's has none")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    loopback = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        scheduler_kwargs=loopback,
        worker_dashboard_address=None,
        **options,
    ) as cluster:
        yield cluster


def tasks_done(cluster):
    return sum(prefix.state_counts["memory"] for prefix in cluster.scheduler.task_prefixes.values())


def test_a_cluster_gives_the_same_results(scheduler, orl):
    shutil.copytree(orl, "orl")  # Workers have another current folder, so this path is a test.
    remote = ["--scheduler", scheduler.scheduler_address]
    train = ["train", "orl", "--preset", "accurate", "--exclude", "10.pgm"]
    evaluate = ["evaluate", "orl", "--split", "kfold:4", "--method", "pca,lda"]
    probes = sorted(orl.glob("*/10.pgm"))
    run(*train, "-m", "here")
    for command in ([*train, "-m", "there"], ["recognize", "orl", "-m", "there"]):
        before = tasks_done(scheduler)
        run(*command, *remote)
        assert tasks_done(scheduler) > before
    here, there = (
        records("recognize", *probes, "-m", "here"),
        records("recognize", *probes, "-m", "there", *remote),
    )
    assert [each["person"] for each in there] == [each["person"] for each in here]
    np.testing.assert_allclose(
        [e["distance"] for e in there], [e["distance"] for e in here], rtol=1e-3
    )
    here, there = record(*evaluate)["results"], record(*evaluate, *remote)["results"]
    assert [each["cmc"] for each in there] == [each["cmc"] for each in here]


def test_a_killed_worker_changes_nothing(scheduler, orl):
    expected = eigenfaces.train(orl, features="gabor").model.gallery.codes.whole()
    with Client(scheduler, set_as_default=False) as client:
        victims = list(client.run(os.getpid).values())[:1]

    def kill_midway(steps, total, label):
        for step in steps:
            if label == "Describing" and victims:
                os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))
            yield step

    token = progress.display.set(kill_midway)
    with eigenfaces.cluster(scheduler.scheduler_address):
        codes = eigenfaces.train(orl, features="gabor").model.gallery.codes.whole()
    progress.display.reset(token)
    assert not victims
    np.testing.assert_allclose(codes, expected, atol=1e-4)


def test_the_cluster_extra_is_named_when_missing(faces, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "cluster extra" in refusal("train", "faces", "--scheduler", "tcp://127.0.0.1:1")


def test_threads_keep_the_order():
    assert list(executor.run(abs, range(-50, 0), threads=True)) == list(range(50, 0, -1))
