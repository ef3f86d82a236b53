"""Where credentials come from, where they go, and where they must not."""

import collections
import datetime
import json
import pathlib
import pickle
import re
import subprocess
import sys
import time
import traceback

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from file_server import Response, failure, make_tls
from same_batches import elements, load
from support import run, write

import detrec

BUILT = "encoded/kitti_training"


def key_of(request):
    found = re.search(r"Credential=([^/]*)/\d+/([^/]*)/", request.headers.get("authorization", ""))
    return found and found.groups()


def used(server):
    """The access key and the region of a fresh read."""
    server.requests.clear()
    detrec.open(f"s3://data/{BUILT}")
    (only,) = set(map(key_of, server.requests))
    return only


def set_keys(monkeypatch, access_key, secret_key="SECRET/+key"):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secret_key)


@pytest.mark.parametrize("token", ["", "TOKEN/+=" * 100])
def test_signatures_equal_those_of_botocore(data, server, monkeypatch, token):
    secret_key = "s/+" * (30 if token else 13)  # Longer than a block of the hash, and shorter.
    set_keys(monkeypatch, "KEY", secret_key)
    monkeypatch.setenv("AWS_SESSION_TOKEN", token)
    monkeypatch.setenv("AWS_REGION", "eu-west-3")
    # Every length of the hash's last block.
    names = [f"a b+c=(d)&é%20#~/{'x' * length}.txt" for length in range(1, 70)]
    for name in names:
        write(data / name, "line")
    server.page_size = 30
    assert len(list(detrec.TextLineDataset(detrec.Dataset.list_files("s3://data/a b*/*.txt")))) == len(names)
    assert any("continuation-token" in request.target for request in server.requests)
    signer = S3SigV4Auth(Credentials("KEY", secret_key, token or None), "s3", "eu-west-3")
    for request in server.requests:
        signed = {name: value for name, value in request.headers.items() if name.startswith("x-amz-") or name == "host"}
        twin = AWSRequest("GET", server.url + request.target, signed)
        twin.context["timestamp"] = signed["x-amz-date"]
        signature = signer.signature(signer.string_to_sign(twin, signer.canonical_request(twin)), twin)
        assert request.headers["authorization"].endswith(
            f"SignedHeaders={';'.join(sorted(signed))}, Signature={signature}"
        )
        assert signed.get("x-amz-security-token", "") == token


@pytest.mark.usefixtures("shell")
def test_the_order_of_the_sources(server, monkeypatch, tmp_path):
    assert used(server) is None
    config = "[default]\nregion = eu-north-1\naws_access_key_id = CONFIG\naws_secret_access_key = s\n"
    write(tmp_path / "home/.aws/config", config)
    assert used(server) == ("CONFIG", "eu-north-1")
    printed = write(
        tmp_path / "keys.json", json.dumps({"Version": 1, "AccessKeyId": "PROCESS", "SecretAccessKey": "s"})
    )
    write(tmp_path / "home/.aws/config", config + f"credential_process = cat '{printed}'\n")
    assert used(server)[0] == "PROCESS"
    profiles = "".join(
        f"[{name}]\naws_access_key_id={name}\naws_secret_access_key=s\n" for name in ("default", "other")
    )
    write(tmp_path / "home/.aws/credentials", profiles)
    assert used(server)[0] == "default"
    monkeypatch.setenv("AWS_PROFILE", "other")
    assert used(server) == ("other", "us-east-1")
    set_keys(monkeypatch, "ENVIRONMENT")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "ap-south-1")
    assert used(server) == ("ENVIRONMENT", "ap-south-1")
    detrec.set_credentials(lambda root: {"access_key": root[5:], "secret_key": "s"})
    assert used(server)[0] == "data"
    detrec.set_credentials(lambda root: None)
    assert used(server)[0] == "ENVIRONMENT"


@pytest.mark.parametrize("in_services", [False, True])
def test_a_profile_as_people_save_it(server, monkeypatch, tmp_path, in_services):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_PROFILE", "my work")
    endpoint = f"endpoint_url = {server.url}/"
    lines = [
        "\ufeff; a comment",
        '[profile  "my work"]  ',
        "",
        "\ts3 =",
        "\t\tregion = nested",
        "\tRegion\t= us-west-2 ",
    ]
    lines += ["\tservices = own", "[services own]", "s3 =", f"  {endpoint}"] if in_services else [f"\t{endpoint}"]
    write(tmp_path / "home/.aws/config", "\r\n".join(lines))
    keys = "\ufeff[my work]\r\n# aws_access_key_id = OLD\r\nAWS_ACCESS_KEY_ID = KEY\r\naws_secret_access_key: a=b"
    write(tmp_path / "home/.aws/credentials", keys)
    assert used(server) == ("KEY", "us-west-2")
    write(tmp_path / "home/.aws/credentials", keys.encode("utf-16"))
    with pytest.raises(detrec.AccessDeniedError, match="credentials: is UTF-16"):
        used(server)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"AWS_ACCESS_KEY_ID": "KEY"}, "need both"),
        ({"AWS_ACCESS_KEY_ID": "KEY", "AWS_SECRET_ACCESS_KEY": "SECRET\r\nHeader: x"}, "line end"),
        ({"AWS_PROFILE": "nobody"}, "AWS_PROFILE is 'nobody'"),
        ({"AWS_REGION": "a.example/"}, "no region's name"),
        ({"AWS_ENDPOINT_URL_S3": "localhost:9000"}, "must start with"),
        ({"DETREC_HTTP_RETRIES": "-1"}, "DETREC_HTTP_RETRIES"),
    ],
)
def test_bad_settings_are_named(server, monkeypatch, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(detrec.AccessDeniedError, match=cause) as raised:
        used(server)
    assert "SECRET" not in str(raised.value) and not server.requests


def test_a_bucket_in_another_region_is_signed_for_again(server, monkeypatch):
    set_keys(monkeypatch, "KEY")
    moved = failure(301, "PermanentRedirect", x_amz_bucket_region="eu-south-2")
    server.fault = lambda request, _: key_of(request)[1] != "eu-south-2" and moved
    assert len(elements(load(f"s3://data/{BUILT}"))) == 8
    assert sum(key_of(request)[1] == "us-east-1" for request in server.requests) <= 3


def test_tokens_are_renewed_before_they_expire_and_after_a_refusal(data, server):
    valid, life = ["first"], datetime.timedelta(hours=1)
    detrec.set_credentials(lambda root: {"token": valid[0], "expires": datetime.datetime.now(datetime.UTC) + life})
    server.fault = lambda request, _: request.headers["authorization"] != f"Bearer {valid[0]}" and failure(401, "Old")
    batches, expected = load(f"gs://data/{BUILT}"), elements(load(data / BUILT))
    valid[0], life = "second", datetime.timedelta(seconds=2)
    assert elements(batches) == expected
    time.sleep(1.1)
    valid[0], server.fault = "third", None
    elements(batches)
    server.requests.clear()
    assert elements(batches) == expected
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer third"}


@pytest.mark.usefixtures("shell")
def test_a_process_is_run_again_only_when_its_keys_expire(server, tmp_path):
    log = tmp_path / "log"
    write(tmp_path / "home/.aws/config", f"[default]\ncredential_process = echo >> {log}; cat {tmp_path}/keys\n")

    def runs(expiry):
        log.write_text("")
        write(tmp_path / "keys", json.dumps({"AccessKeyId": "KEY", "SecretAccessKey": "s", "Expiration": expiry}))
        assert used(server)[0] == "KEY"
        return len(log.read_text())

    # Ahead of UTC by these hours, it has just passed.
    passed = datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=9))).isoformat()
    runs(passed)
    time.sleep(1.1)
    assert [runs("2999-01-01T00:00:00Z"), runs("")] == [1, 0]


def test_keys_that_were_revoked_before_their_time_are_asked_for_again(server):
    valid = ["first"]
    detrec.set_credentials(lambda root: {"access_key": valid[0], "secret_key": "s", "expires": time.time() + 3600})
    server.fault = lambda request, _: key_of(request)[0] != valid[0] and failure(403, "InvalidAccessKeyId")
    assert used(server)[0] == "first"
    valid[0] = "second"
    assert len(detrec.open(f"s3://data/{BUILT}")) == 30


def test_a_failed_early_renewal_leaves_the_old_credentials(server):
    answers = [{"token": "first", "expires": time.time() + 3}]
    detrec.set_credentials(lambda root: answers.pop())
    batches = load(f"gs://data/{BUILT}")
    time.sleep(2)
    assert len(elements(batches)) == 8


def test_the_keys_of_aws_go_to_no_other_host(server):
    detrec.set_credentials(lambda root: {"access_key": "KEY", "secret_key": "s", "token": "SESSION"})
    with pytest.raises(detrec.AccessDeniedError, match="keys serve only s3://"):
        detrec.open(f"{server.url}/data/{BUILT}")
    assert not server.requests


def test_signed_urls_are_listed_in_the_order_of_their_names(data, server):
    names = [write(data / f"{number}.txt", "x").name for number in range(9)]
    found = detrec.Dataset.list_files([f"{server.url}/data/{name}?sig={name}" for name in names[::-1]], shuffle=False)
    assert [path.decode().rpartition("/")[2] for path in found] == names


def test_a_failing_function_is_a_refusal_with_its_cause(server):
    detrec.set_credentials(lambda root: 1 / 0)
    with pytest.raises(detrec.AccessDeniedError, match="ZeroDivisionError") as raised:
        load(f"s3://data/{BUILT}")
    assert isinstance(raised.value.__cause__, ZeroDivisionError) and not server.requests


def test_no_secret_follows_a_redirect_to_another_host(data, server, serve, monkeypatch):
    other = serve()
    set_keys(monkeypatch, "SECRET")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "SECRET")
    detrec.set_credentials(lambda root: None if root.startswith("s3") else {"token": "SECRET"})

    def redirect(request, _):
        is_moved = request.path.startswith("/moved")
        return Response(307, {"Location": other.url + request.path[6:] if is_moved else "/moved" + request.path})

    server.fault = redirect
    with_password = server.url.replace("//", "//user:SECRET@")
    for url in [
        "s3://data/{}",
        "gs://data/{}",
        server.url + "/data/{}",
        server.url + "/data/{}?sig=SECRET",
        with_password + "/data/{}",
    ]:
        server.requests.clear()
        assert len(elements(load(url.format(BUILT)))) == 8
        assert "authorization" in server.requests[0].headers or "SECRET" in server.requests[0].target
        if url == server.url + "/data/{}":
            assert {request.headers["authorization"] for request in server.requests} == {"Bearer SECRET"}
    assert other.requests and "SECRET" not in repr(other.requests) and "authorization" not in repr(other.requests)


def test_a_signed_query_reaches_only_its_own_url(data, server, tmp_path):
    server.fault = lambda request, _: request.query != {"sig": "SECRET"} and failure(403, "AccessDenied")
    name = sorted((data / BUILT).glob("*.tfrecord"))[0].name
    write(data / "table.csv", "a,b\n1,2\n")
    folder, file, table = (f"{server.url}/data/{path}?sig=SECRET" for path in (BUILT, f"{BUILT}/{name}", "table.csv"))
    assert len(detrec.open(file)) == 7 and all(name in request.path for request in server.requests)
    datasets = [load(folder), load(path=[folder]), detrec.open(path=folder), detrec.open(file), detrec.csv(table)]
    datasets += [detrec.TFRecordDataset([file]).take(2), detrec.CsvDataset(table, [b"", b""])]
    datasets += [detrec.Dataset.list_files(file), detrec.TFRecordDataset(collections.deque([file]), None, None, 2)]
    shown = [detrec.info(folder), detrec.verify(folder), detrec.report(folder, tmp_path / "page.html")]
    shown += [(tmp_path / "page.html").read_text(), run("info", folder), run("verify", folder), run("cat", folder)]
    shown = [getattr(each, "stdout", each) for each in shown]
    for dataset in datasets:
        copy = pickle.dumps(dataset)
        assert elements(pickle.loads(copy), 1)
        shown += [copy, dataset, iter(dataset).state_dict()]
    server.fault = lambda *_: failure(403, "AccessDenied")
    for attempt in [lambda: elements(datasets[0]), lambda: load(folder), lambda: detrec.csv(table)]:
        with pytest.raises(detrec.AccessDeniedError) as raised:
            attempt()
        shown += traceback.format_exception_only(raised.value)
    shown += [run(command, folder, status=1).stderr for command in ("info", "verify", "cat", "anchors")]
    with_slash = server.url.replace("//", "//user:SECRET/x@")
    shown += [run("info", url, status=1).stderr for url in ("s3://KEY:SECRET/x@data/a", with_slash + "/data/a")]
    with pytest.raises(detrec.InvalidArgumentError, match="lost one of its two slashes") as raised:
        detrec.open(pathlib.Path(file))
    shown += [raised.value]
    assert [each for each in shown if "SECRET" in repr(each)] == []

    script = "import pickle, sys; pickle.load(sys.stdin.buffer)"
    elsewhere = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(datasets[2]), capture_output=True)
    assert b"stayed in the process that opened it" in elsewhere.stderr


def test_certificates_are_checked(data, serve, server, monkeypatch, tmp_path):
    certificate, other_certificate = str(tmp_path / "own.pem"), str(tmp_path / "other.pem")
    secure, misnamed = serve(tls=make_tls(certificate)), serve(tls=make_tls(other_certificate, "DNS:other.invalid"))
    with pytest.raises(detrec.ServerError, match="certificate is not trusted"):
        detrec.open(f"{secure.url}/data/{BUILT}")
    monkeypatch.setenv("SSL_CERT_FILE", other_certificate)
    with pytest.raises(detrec.ServerError, match="certificate is not trusted"):
        detrec.open(f"{misnamed.url}/data/{BUILT}")
    assert not secure.requests and not misnamed.requests

    monkeypatch.setenv("AWS_ENDPOINT_URL", secure.url)
    monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
    assert elements(load(f"s3://data/{BUILT}")) == elements(load(data / BUILT))
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    secure.fault = lambda request, _: Response(302, {"Location": server.url + request.target})
    with pytest.raises(detrec.ServerError, match="not https"):
        detrec.open(f"{secure.url}/data/{BUILT}")
    assert not server.requests


@pytest.mark.parametrize("password", ["SECRET/SECRET", "SECRET?SECRET", "SECRET#SECRET", "SECRET/x@SECRET?SECRET"])
def test_a_url_whose_password_reads_as_a_bad_port_is_hidden_whole(server, password):
    for url in [server.url.replace("//", f"//user:{password}@") + "/data/a", f"{server.url}x/a?{password}@SECRET"]:
        with pytest.raises(detrec.AccessDeniedError, match="not percent-escaped") as raised:
            detrec.open(url)
        assert "SECRET" not in str(raised.value) + run("info", url, status=1).stderr
    assert not server.requests


def test_an_encoder_at_a_signed_url(data, server):
    url = f"{server.url}/data/encoder.json?sig=SECRET"
    detrec.encode.CategoryEncoding(3).save(data / "encoder.json")
    assert isinstance(detrec.encode.CategoryEncoding.load(url), detrec.encode.CategoryEncoding)
    for text, cause in [((data / "encoder.json").read_text(), "holds a"), ("{}", "is not an encoder"), ("{", "json")]:
        write(data / "encoder.json", text)
        with pytest.raises(detrec.DataError, match=cause) as raised:
            detrec.encode.StringLookup.load(url)
        assert "SECRET" not in str(raised.value)


def test_what_is_no_file_counts_as_no_profile(server, monkeypatch, tmp_path):
    (tmp_path / "home/.aws/config").mkdir(parents=True)  # As Docker leaves it for a mount without a source.
    (tmp_path / "home/.aws/credentials").symlink_to("nowhere")
    set_keys(monkeypatch, "KEY")
    assert used(server)[0] == "KEY"
