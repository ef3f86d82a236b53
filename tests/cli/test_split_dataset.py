"""`detrec split` on a dataset, and a config's `from` with several splits."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
from scenes import COPIES, jpeg, scene
from support import counts, image_bytes, kitti_row, make_kitti, manifest, noise, real_data, run, settings, tree, write

SPLITS = "train", "val", "test"


def add(root, name, classes=(0,), picture=None, split="train"):
    write(root / f"images/{split}/{name}.jpg", picture or image_bytes(noise(12, 12, seed=list(name.encode()))))
    write(root / "classes.txt", "\n".join(map(str, range(40))))
    write(root / f"labels/{split}/{name}.txt", "".join(f"{each} .5 .5 .4 .4\n" for each in classes))
    return root


def plain(root, numbers):
    for number in numbers:
        add(root, f"f{number}")
    return root


def split(source, out, *flags):
    return json.loads(run("split", source, "-o", out, "--json", *flags).stdout)


def lists(out):
    return {name: path.stem for path in out.glob("*.txt") for name in path.read_text().splitlines()}


def test_the_lists_have_their_shares_and_the_config_builds_them(tmp_path):
    source = plain(tmp_path / "set", range(30))
    for number in range(20):
        add(source, f"f{number * 2}", split="val", picture=image_bytes(noise(12, 12, number)))
    report = split(source, tmp_path / "split")
    placed = lists(tmp_path / "split")
    assert report["splits"] == Counter(placed.values()) == {"train": 40, "val": 5, "test": 5}
    assert {"train/f0", "val/f0", "f1", "f38"} <= placed.keys()
    assert "warning" not in run("build", tmp_path / "split/detrec.yaml").stderr
    assert {name: counts(tmp_path / f"split/out/yolo_{name}")["frames_written"] for name in SPLITS} == report["splits"]
    split(source, tmp_path / "same")
    split(source, tmp_path / "other", "--seed", 1)
    assert lists(tmp_path / "same") == placed != lists(tmp_path / "other")


@pytest.mark.parametrize("flags", [[], ["--stratify"]], ids=str)
def test_adding_frames_moves_none(tmp_path, flags):
    source, out = plain(tmp_path / "set", range(10, 50)), tmp_path / "split"
    split(source, out, *flags)
    before = lists(out)
    plain(source, range(10))
    assert "no split lists 10 of its 50 frames" in run("build", out / "detrec.yaml", "--dry-run").stderr
    report = split(source, out, "--seed", 7, *flags)
    assert before.items() < lists(out).items() and report["new_frames"] == 10
    assert report["splits"] == {"train": 40, "val": 5, "test": 5}
    files = tree(out)
    assert split(out / "detrec.yaml", out, *flags)["warnings"] == [] and tree(out) == files
    (source / "images/train/f3.jpg").unlink()
    (source / "labels/train/f3.txt").unlink()
    assert "no longer has 1 of the listed frames" in split(source, out)["warnings"][0]


def assert_classes_are_spread(report, least=3):
    lacking = {
        name: row
        for name, row in report["classes"].items()
        if sum(row.values()) >= least and not row["train"] * row["val"]
    }
    assert not lacking


@pytest.mark.parametrize("seed", range(5))
def test_rare_classes_reach_train_and_val_and_common_ones_their_shares(tmp_path, seed):
    random = np.random.default_rng(seed)
    for number in range(400):
        add(tmp_path / "set", f"f{number}", np.flatnonzero(random.random(40) < 0.6 / np.arange(1, 41) ** 1.3))
    report = split(tmp_path / "set", tmp_path / "split", "--stratify", "--seed", seed)
    assert_classes_are_spread(report)
    for row in report["splits"], report["classes"]["0"], report["classes"]["1"]:
        np.testing.assert_allclose(np.divide(list(row.values()), sum(row.values())), (0.8, 0.1, 0.1), atol=0.03)


@pytest.mark.parametrize("seed", range(8))
def test_real_rare_classes_reach_train_and_val(tmp_path, seed):
    report = split(
        real_data("data/coco/train2017_50"), tmp_path / "split", "--stratify", "--seed", seed, "--ignore-duplicates"
    )
    assert_classes_are_spread(report)
    assert report["splits"]["train"] >= 30


def test_the_shares_are_printed_and_a_class_that_train_lacks_is_a_warning(tmp_path):
    for number in range(10):
        add(tmp_path / "set", f"f{number}", [0, number + 1])
    done = run("split", tmp_path / "set", "-o", tmp_path / "split")
    assert "        8  80%        1  10%        1  10%   0\n" in done.stdout
    assert "train has no frame of 2 classes" in done.stderr and "--stratify" in done.stderr


def test_a_pattern_keeps_its_groups_together_also_later(tmp_path):
    source, out, flags = tmp_path / "set", tmp_path / "split", ["--group-by", "^(video[0-9]+)_"]
    for number in range(60):
        add(source, f"video{number % 20}_{number}")
    assert split(source, out, *flags)["splits"] == {"train": 48, "val": 6, "test": 6}
    for number in range(20):
        add(source, f"video{number}_new")
    add(source, "loose")
    assert "does not match 1 of the frames, such as loose" in split(source, out)["warnings"][0]
    assert len({(name.split("_")[0], own) for name, own in lists(out).items()}) == 21
    assert "were placed before" in split(source, out, "--group-by", "[a-z]+")["warnings"][0]
    write(out / "group_by", "")
    assert split(source, out, "--ignore-duplicates")["groups"] == 81


def test_drives_stay_together(tmp_path):
    for drive in range(5):
        write(tmp_path / f"set/training/label_02/{drive:04}.txt", "0 1 " + kitti_row("Car", 1, 2, 9, 9))
        for number in range(3):
            write(
                tmp_path / f"set/training/image_02/{drive:04}/{number:06}.png",
                image_bytes(noise(12, 12, [drive, number])),
            )
    report = split(tmp_path / "set", tmp_path / "split", "--group-by", "drive", "--fractions", "train=0.6,val=0.4")
    run("build", tmp_path / "split/detrec.yaml")
    shards = manifest(tmp_path / "split/out/kitti_tracking_val")["shards"]
    assert report["groups"] == 5 and [shard["records"] for shard in shards] == [3, 3]


def test_near_duplicates_stay_together(tmp_path):
    for number in range(10):
        for kind, make in COPIES.items():
            add(tmp_path / "set", f"{number}_{kind}", picture=make(scene(number)))
    report = split(tmp_path / "set", tmp_path / "split")
    assert (report["groups"], report["near_duplicates"]) == (10, 20)
    assert len({(name[0], own) for name, own in lists(tmp_path / "split").items()}) == 10
    assert split(tmp_path / "set", tmp_path / "other", "--ignore-duplicates")["groups"] == 30


def test_a_configs_settings_carry_over_and_its_other_splits_stay_out(tmp_path):
    source = add(plain(tmp_path / "set", range(10)), "held", split="test")
    config = {
        "size": [8, 8],
        "output": "o",
        "datasets": {"own": {"path": "set", "rename": {"0": "a: b"}, "splits": {"train": {}}}},
    }
    split(write(tmp_path / "own.yaml", json.dumps(config)), tmp_path / "deep/split")
    run("build", tmp_path / "deep/split/detrec.yaml")
    built = manifest(tmp_path / "deep/split/out/own_train")
    assert (built["classes"][:1], built["size"], built["length"]) == (["a: b"], [8, 8], 8)
    add(source, "late", split="val")
    assert "is left as it is" in split(source, tmp_path / "deep/split")["warnings"][0]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--group-by", "drive"], 2, "has no drives"),
        (["--group-by", "zzz"], 2, "matches no frame's id, such as f0"),
        (["--group-by", "f("], 2, "is no regular expression"),
        (["--group-by", r"f\d"], 2, "write [0-9]"),
        (["--group-by", "f"], 1, "would be empty: the 10 frames make 1 groups"),
        (["--group-by", "f\n"], 2, "is one line"),
        (["--group-by", ""], 2, "not empty"),
        (["--shards", 2], 2, "have no shards"),
        (["--header", "yes"], 2, "no options for a table's form"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, flags, status, message):
    assert (
        message
        in run("split", plain(tmp_path / "set", range(10)), "-o", tmp_path / "out", *flags, status=status).stderr
    )
    assert not (tmp_path / "out").exists()


def test_a_rerun_refuses_what_would_move_frames(tmp_path):
    source, out = plain(tmp_path / "set", range(10)), tmp_path / "split"
    split(source, out)

    def refusal(path, folder, *flags):
        return run("split", path, "-o", folder, *flags, status=1).stderr

    assert "has test.txt, whose frames would move" in refusal(source, out, "--fractions", "train=.5,val=.5")
    assert "of another dataset" in refusal(plain(tmp_path / "other", range(10, 20)), out)
    assert "neither empty nor" in refusal(source, source)
    assert "several frames are now called 'f1'" in refusal(add(source, "f1", split="val"), out)
    shutil.rmtree(source / "images/val")
    shutil.rmtree(source / "labels/val")
    write(out / "val.txt", (out / "train.txt").read_text())
    assert "is in train.txt too" in refusal(source, out)


def test_from_pools_splits_and_takes_a_shared_frame_once(tmp_path):
    box = "<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    for name in "abc":
        write(
            tmp_path / f"set/Annotations/{name}.xml", f"<annotation><object><name>cat</name>{box}</object></annotation>"
        )
        write(tmp_path / f"set/JPEGImages/{name}.jpg", jpeg(scene(0)))
    for name, ids in ("train", "a\nb"), ("val", "b\nc"):
        write(tmp_path / f"set/ImageSets/Main/{name}.txt", ids)
    run(
        "build",
        tmp_path / "set",
        "-o",
        tmp_path / "out",
        *settings({"datasets.voc.splits": {"all": {"from": ["train", "val"]}}}),
    )
    assert counts(tmp_path / "out/voc_all")["frames_read"] == 3


def test_a_pattern_sees_ids_without_their_splits_name(tmp_path):
    for number in range(10):
        add(add(add(tmp_path / "set", f"v{number}_0"), f"v{number}_1"), f"v{number}_0", split="val")
    assert split(tmp_path / "set", tmp_path / "split", "--group-by", "^[^_]+", "--ignore-duplicates")["groups"] == 10


def remove(source, name, own="train"):
    (source / f"images/{own}/{name}.jpg").unlink()
    (source / f"labels/{own}/{name}.txt").unlink()


def test_a_namesake_that_comes_or_goes_moves_no_frame(tmp_path):
    source, out = add(add(plain(tmp_path / "set", range(10)), "cam/x"), "other", split="val"), tmp_path / "split"
    split(add(add(source, "sub/f8"), "f5", split="val"), out, "--fractions", "train=.5,val=.5")
    write(out / "train.txt", "\n".join(["train/f5", "f8", "cam/x"]))
    write(out / "val.txt", "\n".join(["val/f5", "sub/f8", "other"]))
    remove(source, "sub/f8")
    remove(source, "f5", "val")
    assert "names 'val/f5', which is no frame" in run("build", out / "detrec.yaml", status=1).stderr
    assert "no longer has 2 of" in split(source, out, "--fractions", "train=.5,val=.5")["warnings"][0]
    assert lists(out)["f5"] == lists(out)["f8"] == "train"
    done = run("split", add(source, "cam/x", split="val"), "-o", out, "--fractions", "train=.5,val=.5", status=1)
    assert "several frames are now called 'cam/x'" in done.stderr


def test_darknets_lists_are_pooled_and_never_overwritten(tmp_path):
    source = tmp_path / "set"
    for number in range(10):
        add(source, f"f{number}", split=".")
    for folder in source, tmp_path / "own":
        for name, numbers in ("train", range(7)), ("val", range(7, 10)):
            write(folder / f"{name}.txt", "".join(f"images/f{number}.jpg\n" for number in numbers))
    assert (
        "train.txt:1: 'images/f0.jpg' is no frame's id" in run("split", source, "-o", tmp_path / "own", status=1).stderr
    )
    split(source, tmp_path / "split")
    run("build", tmp_path / "split/detrec.yaml")
    assert counts(tmp_path / "split/out/yolo_train")["frames_written"] == 8


def test_a_configs_own_choice_of_frames_and_a_missing_list_are_warned_of(tmp_path):
    source, out = plain(tmp_path / "set", range(10)), tmp_path / "split"
    config = {"output": "o", "datasets": {"own": {"path": "set", "splits": {"train": {"frames": ":5"}}}}}
    assert "`frames` is passed over" in split(write(tmp_path / "own.yaml", json.dumps(config)), out)["warnings"][0]
    (out / "val.txt").unlink()
    assert "val.txt is missing" in split(source, out)["warnings"][0]


def test_frames_without_labels_are_not_pooled_with_labelled_ones(tmp_path):
    source = make_kitti(tmp_path / "set", [[("Car", 1, 2, 9, 9)]])
    shutil.copytree(source / "training/image_2", source / "testing/image_2")
    both = settings({"datasets.kitti.splits": {"all": {"from": ["training", "testing"]}}})
    assert "only one has labels" in run("build", source, "-o", tmp_path / "out", *both, status=2).stderr


def test_a_data_file_is_a_table(tmp_path):
    table = write(tmp_path / "iris.data", "a,b\n" + "1,2\n" * 10)
    assert split(table, tmp_path / "out")["splits"] == {"train": 8, "val": 1, "test": 1}


def test_lists_outlast_their_config_and_a_source_split(tmp_path):
    source, out = tmp_path / "set", tmp_path / "split"
    for number in range(10):
        add(add(source, f"frame00{number}"), f"frame00{number}", split="val")
    split(source, out)
    (out / "detrec.yaml").unlink()
    assert split(source, out)["new_frames"] == 0
    shutil.rmtree(source / "images/val")
    shutil.rmtree(source / "labels/val")
    for name, numbers in ("train", range(8)), ("val", [8]), ("test", [9]):
        write(out / f"{name}.txt", "".join(f"train/frame00{number}\n" for number in numbers))
    assert split(source, out)["new_frames"] == 0
    (out / "detrec.yaml").unlink()
    assert split(source, out)["new_frames"] == 0 and lists(out)["frame008"] == "val"
