"""Real runs of Lightning and Accelerate on two processes, over gloo on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import rectangles

FRAMES = 36


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize(
    ("launcher", "ways"), [("lightning", ["Loader"]), ("accelerate", ["Loader", "DataLoader", "wrapped"])]
)
def test_each_record_comes_once_an_epoch_in_a_new_order(tmp_path, launcher, ways):
    folder = rectangles.make(tmp_path / "frames", FRAMES)
    command = [sys.executable, Path(__file__).with_name("launched_rank.py"), launcher, folder, tmp_path]
    shared = {
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": "1",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(free_port()),
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
    }
    environments = (os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank} for rank in "01")
    ranks = [subprocess.Popen(command, env=environment, cwd=tmp_path) for environment in environments]
    try:
        assert [rank.wait(timeout=240) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in range(2))
    assert list(first) == ways
    for way in ways:
        orders = [(*ours, *theirs) for ours, theirs in zip(first[way], second[way], strict=True)]
        assert all(sorted(order) == list(range(FRAMES)) for order in orders), way
        assert len(set(orders)) == len(orders) == 3, way
