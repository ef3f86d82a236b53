"""Against a real S3 server, which checks signatures."""

import json
import subprocess
import time

import botocore.config
import botocore.exceptions
import botocore.session
import pytest
from same_batches import LOADS, check_load, elements, load
from support import ROOT, run, tree, write

import detrec

ENDPOINT, BUILT = "http://127.0.0.1:8333", "encoded/kitti_training"
SECRET = "SECRET/+key"
USERS = {"owner": ["Admin", "Read", "List", "Write"], "reader": ["Read"]}


def wait_until_it_stores(client, server):
    for _ in range(600):
        assert server.poll() is None, "SeaweedFS has ended"
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="data")
            return client.put_object(Bucket="data", Key="ready", Body=bytes(100_000))
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            time.sleep(0.2)
    pytest.fail("SeaweedFS does not answer")


@pytest.fixture(scope="module")
def upload(sets, tmp_path_factory):
    """Puts an object into the bucket `data`, which starts with the builds."""
    folder = tmp_path_factory.mktemp("seaweedfs")
    users = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET}], "actions": actions}
        for name, actions in USERS.items()
    ]
    config = write(folder / "users.json", json.dumps({"identities": users}))
    flags = "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none -master.telemetry=false -master.volumeSizeLimitMB=64"
    flags += " -volume.max=20 -volume.minFreeSpace=0 -s3"
    command = [ROOT / ".venv/seaweedfs/bin/weed", "server", *flags.split(), f"-dir={folder}", f"-s3.config={config}"]
    keys = {"aws_access_key_id": "owner", "aws_secret_access_key": SECRET}
    once = botocore.config.Config(retries={"max_attempts": 0}, proxies={}, request_checksum_calculation="when_required")
    client = botocore.session.Session().create_client("s3", "us-east-1", endpoint_url=ENDPOINT, config=once, **keys)

    def put(key, contents):
        client.put_object(Bucket="data", Key=key, Body=contents)

    put.presign = lambda key: client.generate_presigned_url("get_object", {"Bucket": "data", "Key": key})
    with open(folder / "log", "wb") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            wait_until_it_stores(client, server)
            for name, contents in tree(sets).items():
                if not name.startswith("streets"):
                    put(name, contents)
            yield put
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def keys(upload, environment, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", ENDPOINT)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "owner")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)


@pytest.mark.parametrize("name", LOADS)
def test_batches_equal_those_from_disk(sets, name):
    check_load(f"s3://data/{BUILT}", sets / BUILT, **LOADS[name])


@pytest.mark.parametrize("build", ["tensors", "gzip"])
def test_a_folder_of_splits_and_the_commands(sets, build):
    check_load(f"s3://data/{build}", sets / build, shuffle=True)
    assert "30 intact records" in run("verify", f"s3://data/{build}/").stdout


def test_a_built_folder_needs_no_right_to_list(sets, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "reader")
    check_load(f"s3://data/{BUILT}", sets / BUILT, shuffle=True)
    with pytest.raises(detrec.AccessDeniedError, match="refuses a listing"):
        load("s3://data/encoded/*/*.tfrecord")


def test_a_listing_of_several_pages_with_odd_names(upload):
    names = sorted(f"odd a+b=(c)&é%20/{number} +&<.csv" for number in range(1030))
    for name in names:
        upload(name, f'name,n\n"{name}",1\n'.encode())
    assert [row["name"].decode() for row in detrec.csv("s3://data/odd a+b=(c)&é%20")] == names


def test_a_presigned_url(sets, upload):
    shard = sorted((sets / BUILT).glob("*.tfrecord"))[0]
    url = upload.presign(f"{BUILT}/{shard.name}")
    assert list(detrec.TFRecordDataset(url)) == list(detrec.TFRecordDataset(shard)) and len(detrec.open(url)) == 7


def test_refusals_and_missing_objects(monkeypatch):
    for url in ["s3://data/nothing", "s3://no-bucket/nothing"]:
        with pytest.raises(detrec.MissingObjectError):
            detrec.open(url)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "SECRET-but-wrong")
    with pytest.raises(detrec.AccessDeniedError, match="SignatureDoesNotMatch") as raised:
        load(f"s3://data/{BUILT}")
    assert "SECRET" not in str(raised.value) and "owner" not in str(raised.value)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(detrec.AccessDeniedError, match="no credentials were found"):
        load(f"s3://data/{BUILT}")


def test_a_replaced_object_is_an_error(sets, upload):
    first, second = (shard.read_bytes() for shard in sorted((sets / BUILT).glob("*.tfrecord"))[:2])
    upload("changing.tfrecord", first + second)
    batches = load("s3://data/changing.tfrecord", size=(32, 96), shuffle=True, on_error="skip")
    assert len(elements(batches)) == 4
    upload("changing.tfrecord", second + first)
    with pytest.raises(detrec.FileChangedError):
        elements(batches)
