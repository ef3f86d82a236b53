"""The same bytes whatever happens on the way, and nothing half-written under a final name."""

import gzip
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest
from support import (
    COMMAND,
    SANITIZED,
    build,
    kitti_row,
    make_kitti,
    manifest,
    real_data,
    refusal,
    run,
    settings,
    tree,
    write,
)

VALUES = {"layout": "tensors", "size": [128, 320], "targets": {}, "shard_size": 8}
NAME = "kitti_training"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    frames = [[("Car", 5 + i, 10, 60 + i, 90), ("Van", 250, 20, 305, 60)] for i in range(60)]
    return make_kitti(tmp_path_factory.mktemp("data"), frames, size=(100, 300))


@pytest.fixture(scope="module")
def clean(source, tmp_path_factory):
    return tree(build(source, tmp_path_factory.mktemp("clean"), "--threads", 1, **VALUES).parent)


@pytest.fixture
def own_source(source, tmp_path):
    return shutil.copytree(source, tmp_path / "data")


def start(source, out, *flags, **values):
    return subprocess.Popen(
        [COMMAND, "build", source, "-o", out, "--quiet", *flags, *settings(values)], stderr=subprocess.PIPE
    )


def rebuild(source, out, *flags, **values):
    return json.loads(run("build", source, "-o", out, "--json", *flags, *settings(values)).stdout)["folders"][0]


@pytest.mark.parametrize("threads", [2, 7])
def test_threads_change_no_byte(source, clean, tmp_path, threads):
    assert tree(build(source, tmp_path, "--threads", threads, **VALUES).parent) == clean


def test_simd_changes_no_byte(source, clean, tmp_path):
    run("build", source, "-o", tmp_path, *settings(VALUES), env=os.environ | {"DETREC_SIMD": "0"})
    assert tree(tmp_path) == clean


def test_gzip_holds_the_same_records_at_any_thread_count(source, clean, tmp_path):
    packed = [
        tree(build(source, tmp_path / str(n), "--threads", n, compression="gzip", **VALUES).parent) for n in (1, 2, 7)
    ]
    assert packed[0] == packed[1] == packed[2]
    shards = [name for name in clean if name.endswith(".tfrecord")]
    assert len(shards) == 8 and all(gzip.decompress(packed[0][name]) == clean[name] for name in shards)


def test_the_index_tiles_its_shard(clean):
    shard, offset = clean[f"{NAME}/kitti00_shard_00007.tfrecord"], 0
    for line in clean[f"{NAME}/index/kitti00_shard_00007.idx"].decode().splitlines():
        size = int.from_bytes(shard[offset : offset + 8], "little") + 16
        assert line == f"{offset} {size}"
        offset += size
    assert offset == len(shard)


def kill_at_random_moments(source, out, flags, values, wanted, kills):
    began = time.monotonic()
    assert start(source, out, *flags, **values).wait() == 0
    duration, moments, killed = time.monotonic() - began, random.Random(1), 0
    while killed < kills:
        replacing = moments.random() < 0.3
        if not replacing:
            shutil.rmtree(out)
        process = start(source, out, *flags, *["--force"] * replacing, "--threads", moments.choice("127"), **values)
        time.sleep(moments.uniform(0, duration))
        process.kill()
        hit = process.wait() == -signal.SIGKILL
        killed, duration = killed + hit, duration if hit else duration * 0.9
        for final in out.glob("*[!_]"):
            assert {f"{final.name}/{name}": contents for name, contents in tree(final).items()} == wanted
        rebuild(source, out, *flags, **values)
        assert tree(out) == wanted and len(list(out.iterdir())) == 1


def test_a_rerun_after_sigkill_gives_the_same_bytes(source, clean, tmp_path):
    kill_at_random_moments(source, tmp_path / "out", [], VALUES, clean, 5 if SANITIZED else 50)


def test_threads_and_sigkill_on_real_frames(tmp_path):
    source, flags = real_data("data/kitti/object"), ["--preset", "detlec", "--split", "val"]
    built = [tree(build(source, tmp_path / str(n), *flags, "--threads", n, shard_size=5).parent) for n in (1, 2, 7)]
    assert built[0] == built[1] == built[2]
    kill_at_random_moments(source, tmp_path / "out", flags, {"shard_size": 5}, built[0], 2 if SANITIZED else 50)


@pytest.mark.parametrize("leftovers", [["__"], ["", "__"], ["__", "__old__"], ["", "__old__"]])
def test_a_rerun_finishes_a_swap(source, clean, tmp_path, leftovers):
    """The states between the last sidecar and the last rename, which a random kill seldom hits."""
    newest = "__" if "__" in leftovers else ""
    for ending in leftovers:
        values = VALUES if ending == newest else VALUES | {"max_boxes": 3}
        (tmp_path / "out").mkdir(exist_ok=True)
        build(source, tmp_path / "made", **values).rename(tmp_path / "out" / (NAME + ending))
    rebuild(source, tmp_path / "out", **VALUES)
    assert tree(tmp_path / "out") == clean


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_finished_shards_only(source, clean, tmp_path, number):
    work = tmp_path / f"{NAME}__"
    slow = VALUES | {"size": [1024, 1024], "shard_size": 3, "targets": None}
    process = start(source, tmp_path, **slow)
    while not list(work.glob("receipts/*.json")) and process.poll() is None:
        time.sleep(0.001)
    process.send_signal(number)
    assert process.wait() == -number and b"finished shards are kept" in process.stderr.read()
    shards = len(list(work.glob("*.tfrecord")))
    # Each has its index, its receipt and its notes.
    assert 0 < shards < 20 and sum(path.is_file() for path in work.rglob("*")) == 4 * shards
    assert not (tmp_path / NAME).exists()
    assert "unfinished build" in run("info", work, status=1).stderr
    assert rebuild(source, tmp_path, **VALUES)["kept_shards"] == 0  # Those were made with other settings.
    assert tree(tmp_path) == clean


def test_a_broken_image_costs_no_finished_shard(own_source, clean, tmp_path):
    image = own_source / "training/image_2/000027.png"
    whole = image.read_bytes()
    image.write_bytes(whole[:1000])
    assert "000027.png: broken PNG" in refusal(own_source, tmp_path / "out", **VALUES)
    assert len(list(tmp_path.glob("out/*__/*.tfrecord"))) == 3
    image.write_bytes(whole)
    assert rebuild(own_source, tmp_path / "out", **VALUES)["kept_shards"] == 3
    assert tree(tmp_path / "out") == clean


def test_a_failed_write_costs_no_finished_shard(own_source, tmp_path):
    """A limit on file sizes fails a write as a full disk does. Only the last shard is large enough to meet it."""
    last = own_source / "training/image_2/000059.png"
    last.write_bytes(last.read_bytes() + bytes(2_000_000))
    flags = "build", own_source, "-o", tmp_path / "out", "--set", "shard_size=8", "--set", "on_error=skip"
    done = run(*flags, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000,) * 2))
    assert "kitti00_shard_00007.tfrecord: cannot write: File too large" in done.stderr
    assert not list(tmp_path.rglob("*.partial"))
    assert "7 kept from an earlier run" in run(*flags).stdout


def test_a_current_folder_is_skipped_and_a_stale_one_refused(own_source, clean, tmp_path):
    out = tmp_path / "out"
    stamp = (build(own_source, out, **VALUES) / "detrec.json").stat().st_mtime_ns
    assert rebuild(own_source, out, **VALUES)["outcome"] == "current"
    assert (out / NAME / "detrec.json").stat().st_mtime_ns == stamp
    assert "stale: size was [128, 320] and is now [64, 320]. Give --force" in refusal(
        own_source, out, **VALUES | {"size": [64, 320]}
    )
    write(own_source / "training/label_2/000003.txt", kitti_row("Car", 1, 1, 9, 9))
    assert "stale: labels changed." in refusal(own_source, out, **VALUES)
    with (own_source / "training/image_2/000003.png").open("ab") as image:
        image.write(b"more")
    assert "stale: labels changed; image files changed." in refusal(own_source, out, **VALUES)
    (own_source / "training/image_2/000003.png").unlink()
    assert "(60 then, 59 now)" in refusal(own_source, out, **VALUES)
    assert tree(out) == clean
    assert manifest(build(own_source, out, "--force", **VALUES))["length"] == 59
    assert [path.name for path in out.iterdir()] == [NAME]


def test_a_finished_folder_that_lost_a_shard_is_not_current(source, tmp_path):
    (build(source, tmp_path, **VALUES) / "kitti00_shard_00002.tfrecord").unlink()
    assert "kitti00_shard_00002.tfrecord: listed in detrec.json, but missing" in refusal(source, tmp_path, **VALUES)


@pytest.mark.parametrize("name", [NAME, f"{NAME}__"])
def test_other_peoples_folders_are_never_touched(source, tmp_path, name):
    write(tmp_path / name / "thesis.txt", "mine")
    assert "move it" in refusal(source, tmp_path, "--force", **VALUES)
    assert tree(tmp_path) == {f"{name}/thesis.txt": b"mine"}
