"""The servers of these tests start only where nothing but loopback can be reached."""

import os
import shutil

import pytest
from file_server import FileServer
from same_batches import make_sets

import detrec


@pytest.fixture(scope="session", autouse=True)
def confined():
    if routes():
        pytest.exit("run these tests with `make remote`, which gives them a network namespace of their own", 1)


def routes():
    with open("/proc/net/route") as table:
        return table.readlines()[1:]


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """None of the user's own keys, endpoints or proxies."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "STORAGE_", "SSL_CERT", "CURL_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    yield
    detrec.set_credentials(None)


@pytest.fixture
def shell(monkeypatch):
    """For a credential_process, whose shell does not start with TSan's runtime preloaded."""
    monkeypatch.delenv("LD_PRELOAD", raising=False)


@pytest.fixture(scope="session")
def sets(tmp_path_factory):
    return make_sets(tmp_path_factory.mktemp("sets"))


@pytest.fixture
def data(sets, tmp_path):
    """The bucket `data`, which a test may change."""
    return shutil.copytree(sets, tmp_path / "served/data", ignore=shutil.ignore_patterns("streets"))


@pytest.fixture
def serve(data):
    servers = []
    yield lambda **options: servers.append(FileServer(data.parent, **options)) or servers[-1]
    for server in servers:
        server.stop()


@pytest.fixture
def server(serve, monkeypatch):
    """It also stands for s3:// and gs://."""
    started = serve()
    monkeypatch.setenv("AWS_ENDPOINT_URL", started.url)
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", started.url)
    return started


@pytest.fixture(params=["http", "s3", "gs"])
def root(request, server):
    return f"{server.url}/data" if request.param == "http" else f"{request.param}://data"
