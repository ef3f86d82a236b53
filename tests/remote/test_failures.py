"""Servers that fail, stall, change their files or bend the protocol; and forks and Ctrl-C meanwhile."""

import dataclasses
import multiprocessing
import os
import random
import signal
import subprocess
import threading
import time

import pytest
from file_server import Response, failure
from same_batches import elements, load
from support import COMMAND, SANITIZED, run, write

import detrec

BUILT = "encoded/kitti_training"


def shard_url(data, root):
    return f"{root}/{sorted((data / BUILT).glob('*.tfrecord'))[2].relative_to(data)}"


def shard_path(data):
    return sorted((data / BUILT).glob("*.tfrecord"))[2]


def is_shard(request):
    return request.path.endswith("2.tfrecord")


def cut(response, stalls=False):
    return dataclasses.replace(response, sent=200 + len(response.body) // 2, stalls=stalls)


FAULTS = {
    "failing": lambda response: failure(500, "InternalError"),
    "slowing": lambda response: failure(503, "SlowDown"),
    "limiting": lambda response: failure(429, "TooManyRequests", Retry_After=1),
    "hanging up": lambda response: Response(200, sent=0),
    "silent": lambda response: Response(200, sent=0, stalls=True),
    "cut": cut,
    "stalling": lambda response: cut(response, stalls=True),
}


@pytest.mark.parametrize("build", ["encoded", "gzip"])
def test_an_epoch_is_identical_when_a_tenth_of_the_requests_go_wrong(data, server, build):
    chance, met = random.Random(1), []

    def fault(request, response):
        if chance.random() < 0.1:
            met.append(list(FAULTS)[len(met) % len(FAULTS)])
            return FAULTS[met[-1]](response)

    server.fault, options = fault, {"shuffle": True, "epochs": 4 if build == "encoded" else 16}
    assert elements(load(f"s3://data/{build}", **options)) == elements(load(data / build, **options))
    assert set(met) == set(FAULTS)


def test_a_cut_body_goes_on_where_it_stopped(data, server):
    text = write(data / "long.txt", "x" * 200_000).read_bytes()
    server.fault = lambda request, response: dataclasses.replace(response, sent=20_000)
    assert list(detrec.TextLineDataset("s3://data/long.txt")) == [text]
    starts = [int(request.headers["range"][6:].partition("-")[0]) for request in server.requests[1:]]
    assert starts == sorted(set(starts)) and len(starts) > 10
    assert len({request.headers["if-match"] for request in server.requests[1:]}) == 1


def test_a_server_may_give_less_than_the_range(data, server):
    def at_most(request, response):
        first = int(request.headers["range"][6:].partition("-")[0])
        return server.file(dataclasses.replace(request, headers={"range": f"bytes={first}-{first + 2999}"}))

    server.fault = at_most
    assert elements(load(f"{server.url}/data/{BUILT}")) == elements(load(data / BUILT))


def test_retry_after_is_honoured(data, server):
    times = []

    def busy_once(request, response):
        times.append(time.monotonic())
        return len(times) == 1 and failure(503, "SlowDown", Retry_After=1)

    server.fault = busy_once
    detrec.TFRecordDataset(shard_url(data, "s3://data"))
    assert times[1] - times[0] >= 1


def ignoring_conditions(server, change):
    def respond(request, _):
        response = server.file(dataclasses.replace(request, headers=request.headers | {"if-match": None}))
        response.headers |= change(response.headers)
        return response

    return respond


VERSIONS = {
    "honoured": None,
    "ignored": lambda headers: {},
    "weak": lambda headers: {"ETag": f"W/{headers.get('ETag')}"},
    "by time": lambda headers: {"ETag": None},
    "by generation": lambda headers: {"ETag": '"a"', "Last-Modified": None, "x-goog-generation": headers.get("ETag")},
}


@pytest.mark.parametrize("version", VERSIONS)
def test_a_replaced_object_is_an_error_that_nothing_skips(data, server, version):
    server.fault = VERSIONS[version] and ignoring_conditions(server, VERSIONS[version])
    url = f"{server.url}/data"
    readers = [
        load(f"{url}/{BUILT}", shuffle=True, on_error="skip"),
        detrec.open(f"{url}/{BUILT}").ignore_errors(),
        detrec.TFRecordDataset(shard_url(data, url)).ignore_errors(),
    ]
    assert [len(elements(reader)) for reader in readers] == [8, 30, 7]
    # The same bytes, so that only the version can tell.
    shard = shard_path(data)
    os.replace(write(data / "new", shard.read_bytes()), shard)
    os.utime(shard, (1e9, 1e9))
    for reader in readers:
        with pytest.raises(detrec.FileChangedError, match=f"{shard.name}: the file has changed"):
            elements(reader)


def test_a_folder_that_is_replaced_while_it_is_opened_is_an_error(data, server):
    server.fault = lambda request, _: is_shard(request) and os.utime(data / BUILT / "detrec.json", (1e9, 1e9))
    with pytest.raises(detrec.FileChangedError, match=r"detrec\.json"):
        load(f"s3://data/{BUILT}")


FAILURES = {
    "missing": (failure(404, "NoSuchKey"), detrec.MissingObjectError, "no such object|but missing"),
    "refused": (failure(403, "AccessDenied"), detrec.AccessDeniedError, r"refuses access \(HTTP 403 AccessDenied\)"),
    "failing": (failure(500, "InternalError"), detrec.ServerError, r"keeps failing \(HTTP 500 InternalError\)"),
    "dead": (None, detrec.ServerError, "does not answer"),
}


@pytest.mark.parametrize("name", FAILURES)
def test_each_failure_has_its_own_message_and_is_never_skipped(data, server, root, monkeypatch, name):
    response, kind, message = FAILURES[name]
    monkeypatch.setenv("DETREC_HTTP_RETRIES", "0")
    write(data / "2.tfrecord", "a,b\n" + "1,2\n" * 500_000)
    makers = [
        lambda: load(f"{root}/{BUILT}", shuffle=True, on_error="skip"),
        lambda: load(f"{root}/tensors/kitti_training", on_error="skip"),
        lambda: load(f"{root}/gzip/kitti_training", on_error="skip"),
        lambda: detrec.open(f"{root}/{BUILT}").ignore_errors(),
        lambda: detrec.csv(f"{root}/2.tfrecord").ignore_errors(),
        lambda: detrec.TFRecordDataset(shard_url(data, root)).ignore_errors(),
        lambda: detrec.Dataset.range(1).flat_map(lambda _: detrec.open(shard_url(data, root))).ignore_errors(),
    ]
    opened_before = [make() for make in makers]
    server.fault = lambda request, _: is_shard(request) and response
    if not response:
        server.stop()
    for attempt in [*makers, *(lambda reader=reader: reader for reader in opened_before)]:
        with pytest.raises(kind, match=message) as raised:
            elements(attempt())
        assert "quotes-a-secret" not in str(raised.value)
    for command in ["info", "verify"]:
        done = run(command, f"{root}/{BUILT}", status=1)
        assert message.partition(" \\")[0].rpartition("|")[2] in done.stdout + done.stderr


def test_nothing_at_a_url(server, root):
    for read in [detrec.open, detrec.info, detrec.verify, detrec.csv, load]:
        with pytest.raises(detrec.MissingObjectError, match=f"{root}/nothing: there is no such object"):
            read(f"{root}/nothing")
    server.fault = lambda *_: failure(403, "AccessDenied")
    for name in [BUILT, BUILT + "/", "encoded/*"]:
        with pytest.raises(detrec.AccessDeniedError):
            load(f"{root}/{name}")


def test_a_server_that_never_answered_is_given_up_early(server):
    server.stop()
    with pytest.raises(detrec.ServerError, match="gave up at try 4"):
        detrec.open("s3://data/rows")


@pytest.mark.parametrize("states_length", [True, False])
def test_a_server_that_ignores_ranges(data, server, states_length):
    def whole(request, _):
        response = server.file(dataclasses.replace(request, headers={}))
        return dataclasses.replace(
            response, headers=response.headers | ({} if states_length else {"Content-Length": None})
        )

    server.fault, url = whole, f"{server.url}/data/{BUILT}"
    assert elements(detrec.open(url)) == elements(detrec.open(data / BUILT))
    run("verify", url)
    with pytest.raises(detrec.ServerError, match="ignores ranges"):
        elements(load(url, shuffle=True, on_error="skip"))


def test_another_range_than_was_asked_for_is_an_error(data, server):
    batches = load(f"s3://data/{BUILT}", shuffle=True, on_error="skip", check_crc=False)
    server.fault = lambda request, _: server.file(dataclasses.replace(request, headers={"range": "bytes=1-999999"}))
    with pytest.raises(detrec.ServerError, match="another range"):
        elements(batches)


def test_a_redirect_is_kept_until_it_expires(data, server, serve):
    store, key = serve(), ["first"]
    server.fault = lambda request, _: Response(
        302, {"Location": f"{store.url}{request.target}?key={key[0]}"}, b"Found. " * 300
    )
    store.fault = lambda request, _: request.query["key"] != key[0] and failure(403, "AccessDenied")
    batches, expected = load(f"{server.url}/data/{BUILT}"), elements(load(data / BUILT))
    server.requests.clear()
    assert elements(batches) == expected and not server.requests
    key[0] = "second"
    assert elements(batches) == expected and server.requests


def test_only_a_redirect_that_adds_a_slash_means_a_folder(data, server):
    write(data / "a.txt", "line")
    whole = Response(200, {}, b"line")
    server.fault = lambda request, _: whole if "/?" in request.target else Response(302, {"Location": "/get/?id=5"})
    assert list(detrec.TextLineDataset(f"{server.url}/a.txt")) == [b"line"]
    server.fault = lambda request, _: whole if request.path[-1] == "/" else Response(301, {"Location": "/a%20b/"})
    with pytest.raises(detrec.MissingObjectError):
        list(detrec.TextLineDataset(f"{server.url}/a b"))


def test_a_file_is_not_empty_because_a_range_is_refused(server):
    server.fault = lambda *_: failure(416, "InvalidRange", Content_Range="bytes */8")
    with pytest.raises(detrec.ServerError, match="HTTP 416"):
        detrec.TextLineDataset("s3://data/a.txt")


def test_a_sidecar_is_not_missing_because_a_token_has_expired(data, server):
    server.fault = lambda request, _: request.path.endswith("detrec.json") and failure(400, "ExpiredToken")
    with pytest.raises(detrec.AccessDeniedError, match="ExpiredToken"):
        detrec.open(shard_url(data, "s3://data"))
    server.fault = lambda request, _: request.path.endswith("notes.jsonl") and failure(403, "AccessDenied")
    assert "refuses access" in run("verify", f"s3://data/{BUILT}", status=1).stdout


def test_redirects_that_lead_nowhere(data, server):
    url = shard_url(data, f"{server.url}/data")
    for location, cause in [("/loop", "more than 10 times"), (f"file://{shard_path(data)}", "not https")]:
        server.fault = lambda *_, location=location: Response(302, {"Location": location})
        with pytest.raises(detrec.ServerError, match=cause):
            detrec.TFRecordDataset(url)


def in_child(function):
    reading, writing = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: writing.send(function()))
    child.start()
    assert reading.poll(60)
    result = reading.recv()
    child.join()
    return result


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own locks do not survive a fork beside threads")
def test_a_fork_goes_on_with_requests_under_way(data, server):
    files = sorted((data / BUILT).glob("*.tfrecord"))
    batches = load(f"s3://data/{BUILT}", shuffle=True, epochs=3)
    records = detrec.TFRecordDataset([f"s3://data/{BUILT}/{file.name}" for file in files])
    expected = elements(load(data / BUILT, shuffle=True, epochs=3)), list(detrec.TFRecordDataset(files))
    # A later shard is still awaited when the fork comes.
    stalled = []
    server.fault = lambda request, response: is_shard(request) and (stalled.append(1) or cut(response, stalls=True))
    with iter(records) as stream:
        next(stream)
        wait_for(lambda: stalled)
        server.fault = None
        with iter(batches) as iterator:
            next(iterator)
            rest = expected[0][1:], expected[1][1:]
            assert in_child(lambda: (elements(iterator), list(stream))) == rest
            assert (elements(iterator), list(stream)) == rest
    assert in_child(lambda: len(detrec.open(f"s3://data/{BUILT}"))) == 30


def check_interrupted(call):
    timer, started = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)), time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call()
    finally:
        timer.cancel()
    assert time.monotonic() - started < 10  # Each would otherwise take a minute or more.


@pytest.mark.usefixtures("shell")
def test_ctrl_c_ends_an_endless_listing_and_a_slow_credential_process(server, tmp_path):
    token = "<NextContinuationToken>{}</NextContinuationToken>"
    page = f"<ListBucketResult><IsTruncated>true</IsTruncated>{token}</ListBucketResult>"
    server.listing = lambda request: Response(200, {}, page.format(len(server.requests)).encode())
    check_interrupted(lambda: detrec.open("s3://data/foreign"))
    write(tmp_path / "home/.aws/config", "[default]\ncredential_process = exec sleep 60\n")
    check_interrupted(lambda: detrec.open("s3://data/foreign"))


def test_ctrl_c_ends_a_wait(data, server):
    url = f"s3://data/{BUILT}"
    batches, records = load(url, shuffle=True), detrec.open(url)
    server.fault = lambda *_: Response(200, sent=0, stalls=True)
    calls = [lambda: elements(batches), lambda: elements(records), lambda: records[3], lambda: load(url)]
    calls += [lambda: detrec.verify(url), lambda: detrec.csv(url + "/a.csv"), lambda: detrec.TFRecordDataset(url)]
    for call in calls:
        check_interrupted(call)
    server.requests.clear()
    with subprocess.Popen([COMMAND, "verify", url], stderr=subprocess.PIPE) as command:
        wait_for(lambda: server.requests)
        command.send_signal(signal.SIGINT)
        assert command.wait(10) == -signal.SIGINT
