import os
import socket
import subprocess
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest

from auv_perception.batch.running import local_cluster
from auv_perception.recordings.camera_stream import write_bag
from helpers import COMMANDS, command, results_in


def test_dask_leaves_the_allocator_of_later_processes_alone(monkeypatch):
    monkeypatch.setattr(os, "environ", {name: value for name, value in os.environ.items() if "MALLOC" not in name})
    with local_cluster(1):
        assert "MALLOC_TRIM_THRESHOLD_" not in os.environ


@pytest.fixture(scope="module")
def long_bag(dive, tmp_path_factory):
    """Out and back, so that tracks run across the chunks; with the results of a serial run."""
    folder = tmp_path_factory.mktemp("long")
    write_bag(
        folder / "dive", (replace(frame, stamp_ns=index * 10**8) for index, frame in enumerate((dive + dive[::-1]) * 3))
    )
    assert command("detect", folder / "dive", "--out", folder / "serial").returncode == 0
    serial = results_in(folder / "serial")
    assert serial[7]["detections"][0]["id"] == serial[8]["detections"][0]["id"]
    return folder / "dive", serial


def started(cleanup, *arguments):
    process = cleanup.enter_context(
        subprocess.Popen([COMMANDS / arguments[0], *map(str, arguments[1:])], stderr=subprocess.DEVNULL)
    )
    cleanup.callback(process.kill)
    return process


def wait_for_chunks(out, count):
    end = time.monotonic() + 120
    while len(list(out.glob("unfinished/[0-9]*.json"))) < count:
        assert time.monotonic() < end
        time.sleep(0.02)


def test_a_cluster_gives_the_serial_results_also_when_a_worker_is_killed(long_bag, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as cleanup:
        started(cleanup, "dask", "scheduler", "--port", port, *local)
        workers = [started(cleanup, "dask", "worker", address, "--no-nanny", "--nthreads", 1, *local) for _ in range(2)]
        detect = started(cleanup, "auv-perception", "detect", long_bag[0], "--out", tmp_path, "--scheduler", address)
        wait_for_chunks(tmp_path, 2)
        workers[0].kill()
        assert detect.wait(200) == 0
    assert results_in(tmp_path) == long_bag[1]


def test_a_killed_run_resumes_without_repeating_its_chunks(long_bag, tmp_path):
    with ExitStack() as cleanup:
        started(cleanup, "auv-perception", "detect", long_bag[0], "--out", tmp_path)
        wait_for_chunks(tmp_path, 3)
    assert not (tmp_path / "detections.jsonl").exists()
    first = tmp_path / "unfinished/0.jsonl"
    first.write_text(first.read_text().replace('"frame":"0"', '"frame":"kept"'))
    assert command("detect", long_bag[0], "--out", tmp_path).returncode == 0
    assert results_in(tmp_path)[0]["frame"] == "kept" and results_in(tmp_path)[1:] == long_bag[1][1:]


def test_one_bad_recording_does_not_stop_the_others(dive, dive_bag, tmp_path):
    write_bag(tmp_path / "dive", dive[:3])
    for name in ("bad.mcap", "bad.png"):
        (tmp_path / name).write_text("lost")
    sources = [tmp_path / "bad.mcap", dive_bag, tmp_path / "bad.png", tmp_path / "dive"]
    arguments = ["detect", *sources, "--out", tmp_path / "out", "--network", "off"]
    done = command(*arguments, "--jobs", 2)
    assert done.returncode == 1 and all(
        text in done.stderr for text in ("bad.mcap", "bad.png", "2 of 4 recordings failed")
    )
    assert sorted(len(results_in(path.parent)) for path in tmp_path.glob("out/*/report.html")) == [3, 8]
    assert command(*arguments).stdout.count("done before") == 2
