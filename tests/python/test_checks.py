"""info, index and repair; the names of causes; and files that shrink while they are read."""

import gzip
import os
import signal
import zlib

import numpy as np
import pytest
import rectangles
from support import counts, real_data, tree, write

import detrec

SIZE = 100_000
"""Of a payload; the framing adds 16."""


def payloads(count, size=SIZE):
    return [np.random.default_rng(number).bytes(size) for number in range(count)]


def framed(tmp_path, contents):
    with detrec.TFRecordWriter(tmp_path / "sound.tfrecord") as writer:
        for payload in contents:
            writer.write(payload)
    return (tmp_path / "sound.tfrecord").read_bytes()


def members(data, size):
    return [gzip.compress(data[at : at + size], 1, mtime=0) for at in range(0, len(data), size)]


@pytest.mark.parametrize("values", [{}, {"layout": "tensors", "size": [32, 64]}])
def test_info_counts_the_same_with_and_without_the_sidecars(tmp_path, values):
    folder = rectangles.make(tmp_path, 7, shard_size=4, **values)
    whole, by_class = detrec.info(folder), counts(folder)["by_class"]
    assert (whole["boxes"], whole["boxes_by_class"], whole["image_sizes"]["measured"]) == (9, by_class, 7)
    heights = [32] if values else [len(rectangles.paint(number)[0]) for number in range(7)]
    assert whole["image_sizes"]["height"] == {"min": min(heights), "mean": np.mean(heights), "max": max(heights)}
    assert (whole["record_bytes"]["mean"] + 16) * 7 == pytest.approx(whole["bytes"]) == whole["file_bytes"]["mean"] * 2
    assert detrec.info(folder / "*0.tfrecord")["boxes"] == 6
    (folder / "detrec.json").unlink()
    bare = detrec.info(folder)
    assert all(bare[key] == whole[key] for key in ("length", "boxes", "image_sizes", "record_bytes", "file_bytes"))
    names = ["0", "1", "2"] if values else rectangles.CLASSES
    assert [bare["boxes_by_class"][name] for name in names] == [by_class[name] for name in rectangles.CLASSES]


def test_info_on_real_records():
    chess = detrec.info(real_data("data/tfrecord/roboflow_chess"))
    assert (chess["boxes"], chess["boxes_by_class"]["white-pawn"], len(chess["classes"])) == (376, 88, 13)
    assert chess["image_sizes"]["common"] == {"416x416": 29}
    clip = detrec.info(real_data("data/tfrecord/sequence_example_serengeti"))
    assert [clip["schema"][name]["shape"] for name in ("image/encoded", "region/bbox/xmin")] == [[10, 1], [10, -1]]
    assert "image_sizes" not in detrec.info(real_data("data/tfrecord/gzip_tfx_covertype"))


def test_index_writes_what_a_build_does(tmp_path):
    folder = rectangles.make(tmp_path, 5, shard_size=2)
    built = tree(folder)
    write(folder / "index/kitti00_shard_00000.idx", "stale")
    (folder / "index/kitti00_shard_00001.idx").unlink()
    assert [entry["records"] for entry in detrec.index(folder)["indexes"]] == [2, 2, 1]
    assert tree(folder) == built


def test_open_uses_an_index_for_each_numbered_shard(tmp_path):
    for shard in range(2):
        with detrec.TFRecordWriter(tmp_path / f"train.record-0000{shard}-of-00002") as writer:
            for number in range(3):
                writer.write({"id": 1000 * shard + number})
    first = detrec.index(tmp_path)["indexes"][0]
    assert first["index"] == f"{tmp_path}/index/train.record-00000-of-00002.idx" and detrec.verify(tmp_path)["ok"]
    # Without the index, nothing after a broken header could be found.
    write(path := tmp_path / first["file"], b"\xff" + path.read_bytes()[1:])
    assert [detrec.open(tmp_path)[i]["id"][0] for i in (2, 5)] == [2, 1002]


def test_index_refuses_and_writes_nothing(tmp_path):
    data = framed(tmp_path, payloads(2, 10))
    for name, contents, error, cause in [
        ("z.tfrecord.gz", gzip.compress(data), detrec.DataError, "compressed with gzip, so no reader can jump"),
        ("sound.record", data, detrec.ConflictError, "would share the index"),
        ("cut.tfrecord", data[:-1], detrec.DataLossError, "record 1 at offset 26: truncated"),
    ]:
        write(tmp_path / name, contents)
        with pytest.raises(error, match=cause):
            detrec.index(tmp_path)
        (tmp_path / name).unlink()
        assert list(tree(tmp_path)) == ["sound.tfrecord"]


R = SIZE + 16
PAGE = b"\n<!DOCTYPE html><html>503</html>"


@pytest.mark.parametrize(
    ("damage", "kept", "lost", "cause"),
    [
        (lambda d: d[: 2 * R + 500], [0, 1], (2 * R, 2 * R + 500), "cut download"),
        (lambda d: d[: R + 50] + d[3 * R - 900 :], [0, 3], (R, R + 950), "short by"),
        (lambda d: d[: R + 50] + b"x" * 7 + d[R + 50 :], [0, 2, 3], (R, 2 * R + 7), "the 7 bytes after it"),
        (lambda d: d[:R] + PAGE + d[R:], [0, 1, 2, 3], (R, R + len(PAGE)), "an HTML or XML page"),
        (lambda d: d[: 2 * R + 99].ljust(4 * R, b"\0"), [0, 1], (2 * R, 4 * R), "zero bytes"),
        (lambda d: b"\xff" * 4096 + d[4096:], [1, 2, 3], (0, R), "corrupted header"),
        (lambda d: b"\x1f\x8b\x08" + d[3:], [1, 2, 3], (0, R), "corrupted header"),
    ],
)
def test_repair_saves_all_that_was_not_hit(tmp_path, damage, kept, lost, cause):
    contents = payloads(4)
    damaged = damage(framed(tmp_path, contents))
    path = write(tmp_path / "a.tfrecord", damaged)
    report = detrec.repair(path, tmp_path / "new/b.tfrecord")
    assert list(detrec.TFRecordDataset(report["output"])) == [contents[i] for i in kept]
    ((found),), (fault,) = report["lost"], detrec.verify(path)["faults"]
    assert (found["start"], found["end"]) == lost and cause in found["cause"]
    assert (fault["offset"], fault["message"], report["records"]) == (lost[0], found["cause"], len(kept))
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (lambda d: PAGE, "an HTML or XML page"),
        (lambda d: d.replace(b"\n", b"\r\n"), r"converted in transit \(LF to CR LF\)"),
        (lambda d: gzip.compress(d, 1).replace(b"\n", b"\r\n"), r"converted in transit \(LF to CR LF\)"),
        (lambda d: d.replace(b"\r\n", b"\n"), r"converted in transit \(CR LF to LF\)"),
    ],
)
def test_a_file_that_is_all_lost_has_its_cause_named(tmp_path, damage, cause):
    contents = [b"\n\r\n" + payload for payload in payloads(3)]
    path = write(tmp_path / "a.tfrecord", damage(framed(tmp_path, contents)))
    with pytest.raises(detrec.DataLossError, match=f"no intact record.*{cause}") as raised:
        detrec.repair(path, tmp_path / "b.tfrecord")
    assert str(raised.value).endswith(detrec.verify(path)["faults"][0]["message"])
    assert list(tree(tmp_path)) == ["a.tfrecord", "sound.tfrecord"]


def test_a_real_record_that_git_took_for_text(tmp_path):
    data = real_data(
        "data/tfrecord/sequence_example_serengeti/snapshot_serengeti_sequence_examples.record"
    ).read_bytes()
    (fault,) = detrec.verify(write(tmp_path / "a.record", data.replace(b"\r\n", b"\n")))["faults"]
    assert "line ends were converted in transit (CR LF to LF)" in fault["message"]


@pytest.mark.parametrize("size", [50, SIZE])
def test_repair_of_gzip_members(tmp_path, size):
    contents = payloads(8, size)
    parts = members(framed(tmp_path, contents), size + 16)
    parts[0], parts[3], parts[5] = (
        bytes(20) + parts[0][20:],
        parts[3][:30] + parts[3][45:],
        parts[5][:-20] + parts[5][-19:],
    )
    report = detrec.repair(write(tmp_path / "a.gz", b"".join(parts)), tmp_path / "b.gz")
    assert gzip.decompress((tmp_path / "b.gz").read_bytes()) == framed(tmp_path, [contents[i] for i in (1, 2, 4, 6, 7)])
    assert [(lost["start"], lost["end"]) for lost in report["lost"]] == [
        (i * (size + 16), (i + 1) * (size + 16)) for i in (0, 3, 5)
    ]
    assert f"(bytes 0 to {len(parts[0])} of the compressed file)" in report["lost"][0]["cause"]


@pytest.mark.parametrize("codec", [gzip, zlib])
def test_repair_of_one_cut_stream(tmp_path, codec):
    data = framed(tmp_path, payloads(4))
    report = detrec.repair(write(tmp_path / "a.z", codec.compress(data, 1)[: 2 * R + 5000]), tmp_path / "b.z")
    assert codec.decompress((tmp_path / "b.z").read_bytes()) == data[: 2 * R]
    assert [(lost["start"], lost["end"]) for lost in report["lost"]] == [(2 * R, None)]


def test_repair_replaces_only_when_forced_and_never_its_input(tmp_path):
    data = framed(tmp_path, payloads(2, 10))
    path = write(tmp_path / "a.tfrecord", data[:-1])
    (tmp_path / "soft").symlink_to(path), (tmp_path / "hard").hardlink_to(path), (tmp_path / "here").symlink_to(".")
    for output in ("a.tfrecord", "soft", "hard", "here/a.tfrecord", "unmade/../a.tfrecord"):
        for source in (path, tmp_path / "soft"):
            with pytest.raises(detrec.InvalidArgumentError, match="an input is never changed"):
                detrec.repair(source, f"{tmp_path}/{output}", force=True)
    with pytest.raises(detrec.ConflictError):
        detrec.repair(path, tmp_path / "sound.tfrecord")
    detrec.repair(path, tmp_path / "sound.tfrecord", force=True)
    assert (path.read_bytes(), (tmp_path / "sound.tfrecord").read_bytes()) == (data[:-1], data[:26])


@pytest.fixture(params=[(2000, False), (SIZE, False), (SIZE, True)], ids=["small", "large", "gzip"])
def long_file(request, tmp_path):
    """A file of Examples, and a size to cut it to, which lies between two records."""
    size, compressed = request.param
    count = 4_000_000 // size
    data = framed(tmp_path, [{"data": payloads(1, size)[0]}] * count)
    if not compressed:
        return tmp_path / "sound.tfrecord", len(data) // 2
    (member,) = members(data[: len(data) // count], len(data))
    return write(tmp_path / "sound.tfrecord", member * count), len(member) * count // 2


JOBS = {
    "info": detrec.info,
    "verify": detrec.verify,
    "index": detrec.index,
    "repair": lambda path, **options: detrec.repair(path, path.parent / "out.tfrecord", **options),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_file_that_shrinks_fails_a_job(long_file, job):
    path, size = long_file
    with pytest.raises((detrec.FileChangedError, detrec.DataError), match=r"has changed|is compressed"):
        JOBS[job](path, progress=lambda done, total: os.truncate(path, size))
    assert list(tree(path.parent)) == [path.name]


@pytest.mark.parametrize(
    "make",
    [detrec.TFRecordDataset, detrec.open, lambda path: detrec.load(path, 1, threads=1)],
    ids=["TFRecordDataset", "open", "load"],
)
def test_a_file_that_shrinks_fails_a_pass(long_file, make):
    path, size = long_file
    elements = iter(make(path))
    next(elements)
    os.truncate(path, size)
    with pytest.raises(detrec.DataLossError, match="has changed"):
        list(elements)


@pytest.mark.parametrize("job", JOBS)
def test_progress_and_ctrl_c(tmp_path, job):
    size = len(framed(tmp_path, [{"data": bytes(SIZE)}] * 3))
    path, told = tmp_path / "sound.tfrecord", []
    with pytest.raises(KeyboardInterrupt):
        JOBS[job](path, progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert list(tree(tmp_path)) == [path.name]
    JOBS[job](path, progress=lambda *figures: told.append(figures))
    assert told[-1] == (size, size) and told == sorted(told)
