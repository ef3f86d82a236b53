import os
import shutil
import signal
import threading
import time
from pathlib import Path

import numpy as np
import painted
import psutil
import pytest
import ray
from file_server import FileServer
from support import make_kitti, real_data, run, settings, tree

import detrec
import detrec.ray

VALUES = {"layout": "tensors", "size": [128, 320], "targets": {}, "shard_size": 8}
NAME = "kitti_training"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    frames = [[("Car", 5 + i, 10, 60 + i, 90), ("Van", 250, 20, 305, 60)][: 1 + i % 2] for i in range(60)]
    return make_kitti(tmp_path_factory.mktemp("data"), frames, size=(100, 300))


def local(source, out, values, **options):
    detrec.build(source, output=out, settings=values, **options)
    return tree(out)


def writer_of_a_shard(out):
    """One of this test's own Ray workers that has written some of a shard, or None."""
    for process in psutil.Process().children(recursive=True):
        try:
            for link in Path(f"/proc/{process.pid}/fd").iterdir():
                name = os.readlink(link)
                if name.startswith(str(out)) and name.endswith(".partial") and link.stat().st_size > 1 << 20:
                    return process, Path(name)
        except OSError:
            continue
    return None


def kill_in_mid_shard(out, killed, stop):
    while not killed and not stop.is_set():
        if found := writer_of_a_shard(out):
            process, partial = found
            process.send_signal(signal.SIGSTOP)
            while process.status() != psutil.STATUS_STOPPED:
                time.sleep(0.001)
            if partial.exists():
                killed.append(process.pid)
            process.send_signal(signal.SIGKILL if killed else signal.SIGCONT)


def test_a_local_build_parts_and_ray_with_a_killed_worker_give_the_same_bytes(source, tmp_path):
    values = VALUES | {"size": [768, 768], "shard_size": 15}
    wanted = local(source, tmp_path / "local", values)
    for step in ["--part=0/3", "--part=1/3", "--part=2/3", "--commit"]:
        run("build", source, "-o", tmp_path / "parts", step, *settings(values))
    assert tree(tmp_path / "parts") == wanted

    killed, stop = [], threading.Event()
    killer = threading.Thread(target=kill_in_mid_shard, args=(tmp_path / "ray", killed, stop))
    killer.start()
    try:
        report = detrec.ray.build(source, output=tmp_path / "ray", settings=values)
    finally:
        stop.set()
        killer.join()
    assert killed and len(ray.nodes()) == 2
    assert report["folders"][0]["counts"]["frames_written"] == 60
    assert tree(tmp_path / "ray") == wanted


def test_workers_read_no_labels_and_need_no_working_directory(source, tmp_path, monkeypatch):
    wanted = local(source, tmp_path / "local", VALUES)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(source, "data")
    plan_job, seen = detrec._native.plan_job, []

    def plan_and_remove_labels(*arguments):
        job = plan_job(*arguments)
        shutil.rmtree("data/training/label_2")
        return job

    monkeypatch.setattr(detrec._native, "plan_job", plan_and_remove_labels)
    second_node = {"resources": {"second": 1}}
    detrec.ray.build("data", output="out", settings=VALUES, remote_args=second_node, progress=lambda *e: seen.append(e))
    assert tree(tmp_path / "out") == wanted
    assert len(seen) == 8 and seen[-1] == (NAME, 60, 60)


def test_a_bad_frame_gives_the_local_error_and_a_rerun_keeps_what_is_done(source, tmp_path, capsys):
    own = shutil.copytree(source, tmp_path / "data")
    image = own / "training/image_2/000059.png"
    whole = image.read_bytes()
    image.write_bytes(whole[:1000])
    with pytest.raises(detrec.DataError, match=r"000059\.png: broken PNG"):
        detrec.ray.build(own, output=tmp_path / "out", settings=VALUES, progress=False)
    assert not (tmp_path / "out" / NAME).exists()
    image.write_bytes(whole)
    assert detrec.ray.build(own, output=tmp_path / "out", settings=VALUES)["folders"][0]["kept_shards"] > 0
    assert "in all" in capsys.readouterr().err
    assert tree(tmp_path / "out") == local(source, tmp_path / "local", VALUES)


def test_current_stale_and_forced(source, tmp_path):
    local(source, tmp_path / "out", VALUES)
    assert detrec.ray.build(source, output=tmp_path / "out", settings=VALUES)["folders"][0]["outcome"] == "current"
    with pytest.raises(detrec.ConflictError, match="is stale"):
        detrec.ray.build(source, output=tmp_path / "out")
    detrec.ray.build(source, output=tmp_path / "out", force=True)
    assert tree(tmp_path / "out") == local(source, tmp_path / "local", {})


@pytest.mark.parametrize("values", [{"shard_size": 7}, {"shard_size": 7, "compression": "gzip"}])
def test_records_as_a_source(source, tmp_path, values):
    """Their images are no files: they are read at an offset, or travel with the task."""
    local(source, tmp_path / "records", values)
    resized = {"size": [50, 50], "shard_size": 25}
    detrec.ray.build(tmp_path / "records" / NAME, output=tmp_path / "ray", settings=resized)
    assert tree(tmp_path / "ray") == local(tmp_path / "records" / NAME, tmp_path / "local", resized)


@pytest.mark.parametrize("painter", [painted.solids, painted.dots])
def test_shapes_travel_with_their_tasks(tmp_path, painter):
    folder = painted.make(tmp_path / "records", painter, 5)
    keep = ["oriented", *(["masks", "serial"] if painter is painted.solids else ["keypoints"])]
    values = {"keep": keep, "size": [100, 100], "fit": "crop", "tile": {"size": [160, 160]}, "shard_size": 3}
    detrec.ray.build(folder, output=tmp_path / "ray", settings=values)
    assert tree(tmp_path / "ray") == local(folder, tmp_path / "local", values)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_real_set(tmp_path):
    sets = [path for path in sorted(real_data("data").glob("*/*")) if path.is_dir()]
    built = 0
    for number, path in enumerate(sets):
        values = {"on_error": "skip", "shard_size": 20}
        try:
            wanted = local(path, tmp_path / f"local{number}", values)
        except detrec.Error:
            continue
        detrec.ray.build(path, output=tmp_path / f"ray{number}", settings=values, progress=False)
        assert tree(tmp_path / f"ray{number}") == wanted, path
        built += 1
    assert built >= 6


def assert_same_rows(path, key):
    rows = sorted(detrec.ray.read(path).take_all(), key=lambda row: str(row[key]))
    wanted = list(detrec.open(path))
    assert len(rows) == len(wanted) > 0
    for row, record in zip(rows, wanted, strict=True):
        assert row.keys() == record.keys()
        for name, value in record.items():
            assert np.array_equal(np.asarray(row[name], getattr(value, "dtype", None)), value), name


@pytest.mark.parametrize(("values", "key"), [(VALUES, "frame_id"), ({"shard_size": 1}, "image/filename")])
def test_read_gives_what_open_gives(source, tmp_path, values, key):
    local(source, tmp_path, values | {"datasets.kitti.splits": {"training": {"frames": ":20"}}})
    assert_same_rows(tmp_path / NAME, key)


def test_read_gives_batches_of_arrays(source, tmp_path):
    local(source, tmp_path, VALUES)
    batch = detrec.ray.read(tmp_path / NAME).take_batch(16)
    assert batch["image"].shape == (16, 128, 320, 3) and batch["image"].dtype == np.uint8
    assert batch["bboxes"].shape == (16, 100, 5) and batch["bboxes"].dtype == np.float32


def test_read_takes_records_without_a_sidecar(source, tmp_path):
    local(source, tmp_path, {"shard_size": 30})
    (tmp_path / NAME / "detrec.json").unlink()
    assert_same_rows(tmp_path / NAME, "image/filename")


def test_read_takes_a_url(source, tmp_path):
    local(source, tmp_path, {"shard_size": 30})
    server = FileServer(tmp_path)
    try:
        assert_same_rows(f"{server.url}/{NAME}", "image/filename")
    finally:
        server.stop()


def test_read_names_damage(source, tmp_path):
    local(source, tmp_path, VALUES)
    with (tmp_path / NAME / "kitti00_shard_00003.tfrecord").open("r+b") as shard:
        shard.seek(5000)
        shard.write(b"damage")
    with pytest.raises(Exception, match=r"kitti00_shard_00003\.tfrecord: record 0"):
        detrec.ray.read(tmp_path / NAME).take_all()


def test_read_gives_every_block_the_first_files_columns(tmp_path):
    for name, record in [("a", {"id": 1, "tags": [b"x", b"y"]}), ("b", {"id": 2})]:
        with detrec.TFRecordWriter(tmp_path / f"{name}.tfrecord") as writer:
            writer.write(record)
    assert_same_rows(tmp_path, "id")
