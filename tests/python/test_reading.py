"""What the seven calls that read records have in common: folders of splits, limits and progress."""

import gzip
import json
import signal

import pytest
from foreign import frame, framed, label_map, write_records
from support import real_data, run, tree, write

import detrec

CALLS = {
    "info": detrec.info,
    "verify": detrec.verify,
    "index": detrec.index,
    "repair": lambda path, **options: detrec.repair(path, path.parent / "saved/a.record", force=True, **options),
    "show": lambda path, **options: detrec.show(path, path.parent / "a.png", shuffle=True, width=200, **options),
    "report": lambda path, **options: detrec.report(path, path.parent / "a.html", **options),
    "anchors": lambda path, **options: detrec.anchors(path, count=1, **options),
}
TRAIN, VAL = "train set/가.record", "검증/나.record"


def frames(count, label=1):
    return [frame(f"{label}-{number}", [(label, 0.1, 0.1, 0.5, 0.2 + number / 10)], number) for number in range(count)]


@pytest.fixture
def out(tmp_path):
    out = tmp_path / "출력 1"
    write_records(out / TRAIN, frames(3))
    write_records(out / VAL, frames(2, label=2))
    write(out / "names.pbtxt", label_map(["cat", "개"]))
    write(out / "__pycache__/train.pyc", "not a split")
    return out


def test_a_folder_of_splits_is_read_whole(out):
    described, checked = detrec.info(out), detrec.verify(out)
    assert (described["length"], described["records"], described["files"]) == (5, 5, 2)
    assert [split["boxes_by_class"] for split in described["splits"]] == [{"cat": 3, "개": 0}, {"cat": 0, "개": 2}]
    assert (checked["ok"], checked["notes"], checked["bytes"]) == (True, [], described["bytes"])
    for found in (described, checked, CALLS["report"](out)):
        assert [(split["name"], split["boxes"]) for split in found["splits"]] == [("train set", 3), ("검증", 2)]
        assert found["path"] == str(out)
    assert [entry["records"] for entry in detrec.index(out)["indexes"]] == [3, 2]
    assert run("info", out).stdout.splitlines()[-1].startswith(f"{out}: 5 records in 2 files")
    assert run("verify", out).stdout.splitlines()[-1].startswith(f"{out}: no faults; 5 intact records in 2 files")


def test_verify_goes_on_to_every_split(out):
    write(out / TRAIN, (out / TRAIN).read_bytes()[:-1])
    write_records(out / VAL, frames(1, label=3))
    write(out / "lost/detrec.json", "{")
    write(out / "test__/a.tfrecord", "")
    found = [(fault["file"], fault["kind"]) for fault in detrec.verify(out)["faults"]]
    wanted = ["lost/detrec.json", "lost", "test__", TRAIN, VAL], ["sidecar"] * 3 + ["damage", "label"]
    assert found == [(str(out / name), kind) for name, kind in zip(*wanted, strict=True)]


def test_unfinished_builds_are_named(tmp_path, out):
    write(out / "test__/a.tfrecord", "")
    assert detrec.info(out)["unfinished"] == [str(out / "test__")]
    write(tmp_path / "alone/train__/a.tfrecord", "")
    for name in ("info", "verify", "index", "report"):
        with pytest.raises(detrec.DataError, match="train__: this is an unfinished build"):
            CALLS[name](tmp_path / "alone")


def test_real_records_as_splits():
    found = detrec.verify(real_data("data/tfrecord"), decode=False)
    assert (found["ok"], len(found["splits"]), found["records"], found["boxes"]) == (True, 6, 48905, 699)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_progress_counts_bytes_up_to_one_total(out, name, compressed):
    if compressed and name != "index":
        for file in (TRAIN, VAL):
            write(out / file, gzip.compress((out / file).read_bytes()))
    path, files = (out / VAL, [VAL]) if name == "repair" else (out, [TRAIN, VAL])
    size = sum((out / file).stat().st_size for file in files) * (2 if name == "anchors" else 1)
    before, told = tree(out.parent), []
    with pytest.raises(KeyboardInterrupt):
        CALLS[name](path, progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert tree(out.parent) == before
    CALLS[name](path, progress=lambda *figures: told.append(figures))
    assert told[-1] == (size, size) and told == sorted(told) and {total for _, total in told} == {size}


@pytest.mark.parametrize("name", ["show", "report", "anchors"])
def test_the_limit_on_records(out, name):
    longest = max(len(framed(features)) - 16 for features in frames(3))
    assert CALLS[name](out, max_record_bytes=longest) == CALLS[name](out)
    with pytest.raises(detrec.Error, match="over the limit of 100"):
        CALLS[name](out, max_record_bytes=100)
    output = {"show": ["-o", out / "a.png"], "report": ["-o", out / "a.html"]}.get(name, [])
    assert "over the limit of 100" in run(name, out, *output, "--max-record-bytes", 100, status=1).stderr


@pytest.mark.parametrize(("pixels", "refused"), [(40 * 60, 0), (40 * 60 - 1, 5)])
def test_the_limit_on_pixels(out, pixels, refused):
    assert len(detrec.verify(out, max_image_pixels=pixels)["faults"]) == refused
    assert sum("problem" in entry for entry in CALLS["show"](out, max_image_pixels=pixels)["frames"]) == refused
    found = json.loads(run("report", out, "-o", out / "a.html", "--max-image-pixels", pixels, "--json").stdout)
    assert sum(finding["count"] for finding in found["findings"] if finding["kind"] == "bad_image") == refused


def test_all_calls_name_a_box_alike(tmp_path):
    boxes = [(text, 0, 0, 1, 1) for text in (b"a\0b", b"a\0c", b"\xff", b"")]
    path = write_records(tmp_path / "a.record", [frame("a", boxes)])
    named = detrec.info(path)["boxes_by_class"]
    assert len(named) == 4 and named == CALLS["report"](path)["boxes_by_class"]
