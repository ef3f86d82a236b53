"""A Ray cluster of two nodes, which starts only where nothing but loopback can be reached."""

import os
import shutil
import tempfile

import psutil
import pytest

os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_DISABLE_PROGRESS_BARS": "1"}


@pytest.fixture(scope="session", autouse=True)
def cluster():
    if [name for name, interface in psutil.net_if_stats().items() if interface.isup] != ["lo"]:
        pytest.exit("run these tests with `make ray`, which gives them a network namespace of their own", 1)
    import ray
    from ray.cluster_utils import Cluster

    logs = os.environ["RAY_TMPDIR"] = tempfile.mkdtemp(prefix="ray-")  # Short, since it holds sockets.
    node = {"num_cpus": 1, "object_store_memory": 200 << 20, "node_ip_address": "127.0.0.1"}
    nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        nodes.add_node(**node, resources={"second": 1})
        ray.init(address=nodes.address, _node_ip_address="127.0.0.1")
        yield nodes
    finally:
        ray.shutdown()
        nodes.shutdown()
        shutil.rmtree(logs, ignore_errors=True)
