"""Each reader gives at a URL what it gives on a disk, in few requests and many at a time."""

import gzip
import json
import pickle
import shutil

import numpy as np
import pytest
from file_server import Response, failure
from same_batches import LOADS, check_load, elements, load, plain
from support import run, write

import detrec

BUILT = "encoded/kitti_training"


def shards(folder):
    return sorted(folder.glob("*.tfrecord*"))


def make_foreign(data, keeps_index=False):
    """Shards and a label map, as other writers leave them."""
    ignored = ["detrec.json", "notes.jsonl"] + ["index"] * (not keeps_index)
    folder = shutil.copytree(data / BUILT, data / "foreign", ignore=shutil.ignore_patterns(*ignored))
    (folder / "label_map.pbtxt").rename(folder / "a & b.pbtxt")
    return folder


def write_arrays(folder, count, size, shard_size):
    rows = np.random.default_rng(0).integers(0, 256, (count, size), dtype=np.uint8)
    with detrec.TFRecordWriter(folder, shard_size=shard_size) as writer:
        for row in rows:
            writer.write({"row": row})
    return rows


def record_requests(server):
    return [request for request in server.requests if request.path.endswith(".tfrecord")]


@pytest.mark.parametrize("name", LOADS)
def test_batches_equal_those_from_disk(data, server, name):
    check_load(f"{server.url}/data/{BUILT}", data / BUILT, **LOADS[name])


@pytest.mark.parametrize("build", ["encoded", "tensors", "gzip"])
def test_each_layout_and_scheme_without_a_listing(data, server, root, build):
    check_load(f"{root}/{build}/kitti_training/", data / build / "kitti_training", shuffle=True, world_size=2, rank=1)
    assert not [request for request in server.requests if request.is_listing]


def test_open_and_the_streaming_readers(data, root):
    here, there = detrec.open(data / BUILT), detrec.open(f"{root}/{BUILT}")
    assert (there.classes, len(there), plain(there[17])) == (here.classes, 30, plain(here[17]))
    assert elements(there.shuffle(9, seed=1).batch(1)) == elements(here.shuffle(9, seed=1).batch(1))
    assert elements(pickle.loads(pickle.dumps(there))) == elements(here)
    files = [*shards(data / BUILT), *shards(data / "gzip/kitti_training"), write(data / "empty.tfrecord", b"")]
    urls = [f"{root}/{file.relative_to(data)}" for file in files]
    for parallel in (None, 3):
        expected = list(detrec.TFRecordDataset(files, num_parallel_reads=parallel))
        assert list(detrec.TFRecordDataset(urls, num_parallel_reads=parallel)) == expected and len(expected) == 60
    assert plain(load(f"{root}/{BUILT}", shuffle=True)[5]) == plain(load(data / BUILT, shuffle=True)[5])


def test_a_list_mixes_urls_with_a_local_dataset(data, sets, root):
    options = {"shuffle": True, "size": (32, 96), "max_boxes": 200}
    check_load([f"{root}/{BUILT}", sets / "streets"], [data / BUILT, sets / "streets"], **options)
    files = shards(data / BUILT)[:3]
    check_load([f"{root}/{BUILT}/{file.name}" for file in files], files, shuffle=True)


def test_tables(data, root):
    text = "a,b\n" + "".join(f"{number},x{number}\n" for number in range(120_000))
    write(data / "tables/one & two.csv", text)
    write(data / "tables/other.csv.gz", gzip.compress(text[:2004].rpartition("\n")[0].encode()))
    for name in ["tables/one & two.csv", "tables/other.csv.gz"] + ["tables", "tables/o*"] * (root[0] != "h"):
        assert elements(detrec.csv(f"{root}/{name}").batch(5000)) == elements(detrec.csv(data / name).batch(5000))
    lines = detrec.TextLineDataset(f"{root}/tables/one & two.csv").batch(200_000)
    assert next(iter(lines)).tolist() == text.encode().splitlines()


@pytest.mark.parametrize("build", ["encoded", "tensors", "gzip"])
def test_the_commands(data, root, tmp_path, build):
    def results(place, page):
        path = f"{place}/{build}/kitti_training"
        calls = [("info",), ("verify",), ("cat", "--limit", 2), ("report", "-o", page)]
        said = [run(command, path, "--json", *flags).stdout for command, *flags in calls] + [page.read_text()]
        return [text.replace(str(place), "") for text in said]

    assert results(root, tmp_path / "page.html") == results(data, tmp_path / "page.html")


def test_verify_names_the_same_damage(data, root):
    first, second, third, *_ = shards(data / BUILT)
    damaged = bytearray(first.read_bytes())
    damaged[5000] ^= 1
    first.write_bytes(damaged)
    second.write_bytes(second.read_bytes()[:-100])
    third.unlink()
    next((data / BUILT).glob("index/*4.idx")).unlink()
    here, there = (run("verify", f"{place}/{BUILT}", "--json", status=1).stdout for place in (data, root))
    assert there.replace(root, "") == here.replace(str(data), "") and len(json.loads(here)["faults"]) >= 4


@pytest.mark.parametrize("scheme", ["s3", "gs"])
@pytest.mark.parametrize("keeps_index", [False, True])
def test_folders_and_patterns_are_listed_page_by_page(data, server, scheme, keeps_index):
    folder, server.page_size = make_foreign(data, keeps_index), 2
    for name in ["foreign", "foreign/*.tfrecord", "f?reign/*0[0-3].tfrecord"]:
        check_load(f"{scheme}://data/{name}", data / name, shuffle=True, size=(32, 96))
    assert load(f"{scheme}://data/foreign", size=(32, 96)).classes == load(data / BUILT).classes
    check_load(f"{scheme}://data/encoded", data / "encoded", split="training")
    found = detrec.Dataset.list_files(f"{scheme}://data/*n/*.tfrecord", shuffle=False)
    assert list(found) == [f"{scheme}://data/foreign/{file.name}".encode() for file in shards(folder)]


def test_named_files_load_where_nothing_can_be_listed(data, server):
    files = shards(make_foreign(data))
    urls = [f"{server.url}/data/foreign/{file.name}" for file in files]
    with pytest.warns(UserWarning, match="cannot be listed"):
        assert len(elements(load(urls, size=(32, 96)))) == 8
    (data / "foreign/a & b.pbtxt").rename(data / "foreign/label_map.pbtxt")
    check_load(urls, files, size=(32, 96), shuffle=True)


def test_many_files_are_opened_and_read_side_by_side(data, server):
    write_arrays(data / "rows", 40, 9000, 1)
    for sidecar in [*(data / "rows/index").iterdir(), data / "rows/detrec.json"]:
        sidecar.unlink()
    urls, server.delay = [f"s3://data/rows/{file.name}" for file in shards(data / "rows")], 0.1

    def most_waiting(call):
        server.most_waiting = 0
        call()
        return server.most_waiting

    opened = detrec.TFRecordDataset(urls), detrec.TextLineDataset(urls)
    calls = [lambda: detrec.TFRecordDataset(urls, num_parallel_reads=4), lambda: detrec.Dataset.list_files(urls)]
    calls += [lambda: list(opened[0]), lambda: list(opened[1])]
    assert min(map(most_waiting, calls)) >= 20
    waiting_in_scans = []
    server.fault = lambda request, _: request.headers.get("if-match") and waiting_in_scans.append(server.waiting)
    detrec.open("s3://data/rows")
    assert max(waiting_in_scans) >= 20


def test_an_empty_page_does_not_end_a_listing(data, server):
    make_foreign(data)
    page = "<ListBucketResult><IsTruncated>true</IsTruncated>{}</ListBucketResult>"
    token = "<NextContinuationToken>+/=0</NextContinuationToken>"

    def first_page(text):
        return lambda request, _: (
            request.is_listing and "continuation" not in request.target and Response(200, {}, text)
        )

    server.fault = first_page(page.format(token).encode())
    assert len(detrec.open("s3://data/foreign")) == 30
    for text, cause in [(page.format(""), "cuts its listing short"), ("<html></html>", "no listing of a bucket")]:
        server.fault = first_page(text.encode())
        with pytest.raises(detrec.ServerError, match=cause):
            detrec.open("s3://data/foreign")


def test_a_built_folder_opens_for_whoever_may_not_list(data, server):
    def deny(request, response):
        return (request.is_listing or response.status == 404) and failure(403, "AccessDenied")

    server.fault = deny
    check_load(f"s3://data/{BUILT}", data / BUILT, shuffle=True)
    file = shards(make_foreign(data))[0]
    assert len(detrec.open(f"s3://data/foreign/{file.name}")) == 7


def test_a_listed_sidecar_that_is_refused_is_not_taken_for_missing(data, server):
    server.fault = lambda request, _: request.path.endswith("detrec.json") and failure(403, "AccessDenied")
    with pytest.raises(detrec.AccessDeniedError, match=r"detrec\.json"):
        load("s3://data/tensors/kitti_training")


def test_many_requests_are_in_flight_with_one_thread(data, server):
    rows, server.delay = write_arrays(data / "rows", 600, 2000, 4), 0.05
    batches = detrec.load("s3://data/rows", 4, shuffle=True, threads=1)
    assert server.most_waiting >= 100 and len(server.requests) <= 3 * 150 + 5
    server.most_waiting, server.requests = 0, []
    assert sorted(bytes(row) for batch in batches for row in batch["row"]) == sorted(map(bytes, rows))
    assert server.most_waiting >= 100 and len(server.requests) <= 600


@pytest.mark.parametrize(("name", "most"), [("recipe", 60), ("mosaic", 120)])
def test_the_partners_of_mosaics_are_fetched_ahead(server, name, most):
    server.delay = 0.2
    batches = load(f"s3://data/{BUILT}", threads=1, **(LOADS[name] | {"cache": None}))
    server.requests.clear()
    with iter(batches) as iterator:
        next(iterator)
        ahead = len(server.requests)
        elements(iterator)
    assert 20 <= len(server.requests) <= most and ahead >= len(server.requests) - 1


def test_an_ordered_read_merges_its_ranges_and_is_bounded_in_bytes(data, server):
    rows = write_arrays(data / "rows", 1200, 100_000, 600)
    batches = detrec.load("s3://data/rows", 8, threads=1)

    def bytes_asked():
        ranges = [request.headers["range"].removeprefix("bytes=").split("-") for request in record_requests(server)]
        return sum(int(last) + 1 - int(first) for first, last in ranges)

    server.requests.clear()
    with iter(batches) as iterator:
        first = next(iterator)["row"]
        assert bytes_asked() < 64 << 20
        assert np.array_equal(np.concatenate([first, *(batch["row"] for batch in iterator)]), rows)
    assert len(server.requests) <= 18 and bytes_asked() < 1.01 * rows.size
    server.requests.clear()
    assert np.array_equal([row["row"] for row in detrec.open("s3://data/rows")], rows)
    assert len(record_requests(server)) <= 32 and bytes_asked() < 1.01 * rows.size


def test_writing_and_datasets_stay_local(sets, server, tmp_path):
    for command in [
        ("build", sets / "streets", "-o", "s3://data/new"),
        ("export", sets / "streets", "-o", "s3://data/new", "--to", "yolo"),
        ("split", sets / "streets", "-o", "s3://data/new"),
        ("index", f"s3://data/{BUILT}"),
        ("report", sets / BUILT, "-o", "s3://data/page.html"),
    ]:
        assert "does not write to a URL" in run(*command, status=2, cwd=tmp_path).stderr
    for draw in [detrec.show, detrec.report]:
        with pytest.raises(detrec.InvalidArgumentError, match="does not write to a URL") as raised:
            draw(sets / BUILT, f"{server.url}/page?key=SECRET")
        assert "SECRET" not in str(raised.value)
    for path in ["s3://data/new.tfrecord", "s3://data/new/"]:
        with pytest.raises(detrec.InvalidArgumentError, match="does not write to a URL"):
            detrec.TFRecordWriter(path).write({"a": 1})
    said = run("build", f"{server.url}/data/set.zip?key=SECRET", "-o", "out", status=2, cwd=tmp_path).stderr
    assert "cannot be a URL" in said and "SECRET" not in said
    assert "cannot be a URL" in run("info", "s3://data/set.zip", status=2).stderr
    assert not server.requests and [path.name for path in tmp_path.iterdir()] == ["served"]


def test_a_label_file_cannot_send_a_reader_to_a_server(server, tmp_path):
    picture = f"{server.url}/data/a.jpg"
    images = [{"id": 1, "file_name": picture, "width": 9, "height": 9}]
    write(tmp_path / "coco/all.json", json.dumps({"images": images, "annotations": [], "categories": []}))
    write(tmp_path / "yolo/data.yaml", f"path: {server.url}/data\ntrain: {picture}\nval: val.txt\nnames: [a]\n")
    write(tmp_path / "yolo/val.txt", picture)
    for name in ["coco", "yolo"]:
        run("build", ".", "-o", tmp_path / "out", status=1, cwd=tmp_path / name)
    assert not server.requests
