"""`build --update` gives the bytes of a fresh build, and writes only the shards that changed."""

import json
import signal
import subprocess
import time

import pytest
from kept import coco
from support import (
    COMMAND,
    build,
    image_bytes,
    kitti_row,
    make_kitti,
    manifest,
    noise,
    refusal,
    run,
    settings,
    tree,
    write,
)

FRAMES = [[("Car", 1 + number % 9, 2, 30, 20), ("Van", 50, 5, 120, 30)] for number in range(12)]


def inodes(folder):
    return {path.name: path.stat().st_ino for path in folder.glob("*.tfrecord")}


def update(source, out, **values):
    """Gives the numbers of the shards that were written anew."""
    [folder] = out.iterdir()
    before = inodes(folder)
    [report] = json.loads(run("build", source, "-o", out, "--update", "--json", *settings(values)).stdout)["folders"]
    assert tree(folder) == tree(build(source, out.with_name("fresh"), "--force", **values))
    written = [int(name[-14:-9]) for name, inode in sorted(inodes(folder).items()) if before.get(name) != inode]
    assert report["kept_shards"] == report["shards"] - len(written)
    return written


@pytest.mark.parametrize(
    "more", [{}, {"layout": "tensors", "size": [32, 64], "targets": {}}, {"compression": "gzip"}], ids=str
)
def test_fixing_one_label_rewrites_one_shard(tmp_path, more):
    source, values = make_kitti(tmp_path / "set", FRAMES), {"shard_size": 3} | more
    build(source, tmp_path / "out", **values)
    write(source / "training/label_2/000007.txt", kitti_row("Car", 3, 4, 50, 30))
    assert "--update replaces it too" in refusal(source, tmp_path / "out", **values)
    assert update(source, tmp_path / "out", **values) == [2]


def test_new_frames_images_settings_and_damage_are_seen(tmp_path):
    source, out = make_kitti(tmp_path / "set", FRAMES[:10]), tmp_path / "out"
    folder = build(source, out, shard_size=3)
    make_kitti(source, FRAMES)
    assert update(source, out, shard_size=3) == [3]
    write(source / "training/image_2/000000.png", image_bytes(noise(41, 100)))
    assert update(source, out, shard_size=3) == [0]
    (folder / "kitti00_shard_00001.tfrecord").write_bytes(b"cut")
    (folder / "index/kitti00_shard_00002.idx").unlink()
    assert update(source, out, shard_size=3) == [1, 2]
    assert update(source, out, shard_size=3, size=[20, 20]) == [0, 1, 2, 3]


def test_the_notes_of_a_reused_shard_get_their_new_places(tmp_path):
    source = coco(tmp_path, {}, {"bbox": [1, 1, 5, 5]}, {"image_id": 2, "bbox": [50, 30, 20, 20]})
    described = json.loads((source / "train.json").read_text())
    described["images"].append(described["images"][0] | {"id": 2, "file_name": "b.png"})
    write(source / "b.png", (source / "a.png").read_bytes())
    write(source / "train.json", json.dumps(described))
    folder = build(source, tmp_path / "out", shard_size=1)
    del described["annotations"][0]
    write(source / "train.json", json.dumps(described))
    assert (
        update(source, tmp_path / "out", shard_size=1) == [0] and "annotation 2" in (folder / "notes.jsonl").read_text()
    )


def test_a_shard_that_skipped_a_bad_picture_is_made_again(tmp_path):
    source, values = make_kitti(tmp_path / "set", FRAMES), {"shard_size": 3, "on_error": "skip"}
    picture = source / "training/image_2/000001.png"
    picture.write_bytes(picture.read_bytes()[:-20])
    build(source, tmp_path / "out", **values)
    write(source / "training/label_2/000011.txt", kitti_row("Car", 3, 4, 50, 30))
    assert "broken PNG" in refusal(source, tmp_path / "out", "--update", shard_size=3)
    run("build", source, "-o", tmp_path / "out", "--update", *settings(values))
    assert tree(tmp_path / "out/kitti_training") == tree(build(source, tmp_path / "fresh", **values))


def test_a_folder_without_fingerprints_of_shards_is_current_and_can_be_updated(tmp_path):
    source = make_kitti(tmp_path / "set", FRAMES)
    folder = build(source, tmp_path / "out", shard_size=6)
    described = manifest(folder)
    for shard in described["shards"]:
        del shard["fingerprint"]
    write(folder / "detrec.json", json.dumps(described))
    assert "current" in run("build", source, "-o", tmp_path / "out", "--update", "--set", "shard_size=6").stdout
    write(source / "training/label_2/000007.txt", kitti_row("Car", 3, 4, 50, 30))
    assert update(source, tmp_path / "out", shard_size=6) == [0, 1]


@pytest.mark.parametrize("receipts", [1, 20, 24])
def test_a_killed_update_leaves_the_old_folder_and_a_rerun_finishes(tmp_path, receipts):
    source, out = make_kitti(tmp_path / "set", FRAMES * 5), tmp_path / "out"
    values = {"shard_size": 2, "size": [400, 400]}
    before = tree(build(source, out, **values))
    for number in range(0, 60, 6):
        write(source / f"training/label_2/{number:06}.txt", kitti_row("Car", 3, 4, 50, 30))
    wanted = tree(build(source, tmp_path / "fresh", **values))
    command = [COMMAND, "build", source, "-o", out, "--update", *settings(values)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and len(list(out.glob("*__/receipts/*.json"))) < receipts:
            time.sleep(0.001)
        process.send_signal(signal.SIGKILL)
    assert not (out / "kitti_training").exists() or tree(out / "kitti_training") in (before, wanted)
    assert tree(build(source, out, "--update", **values)) == wanted


@pytest.mark.parametrize("flag", ["--update", "--force", "--dry-run"])
def test_a_rebuild_warns_when_it_renumbers_classes(tmp_path, flag):
    source = make_kitti(tmp_path / "set", FRAMES)
    build(source, tmp_path / "out")
    write(source / "training/label_2/000000.txt", kitti_row("Zebra", 3, 4, 50, 30))
    assert "renumbers" not in run("build", source, "-o", tmp_path / "out", flag).stderr
    write(source / "training/label_2/000000.txt", kitti_row("Tram", 3, 4, 50, 30))
    assert (
        "renumbers 1 of its classes, such as 'Van' from 1 to 2"
        in run("build", source, "-o", tmp_path / "out", flag).stderr
    )
