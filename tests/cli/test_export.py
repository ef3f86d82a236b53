"""`detrec export`: what is written comes back, and what cannot be written is said."""

import json
import os
import signal
import subprocess
import time
import xml.etree.ElementTree as ET

import foreign
import numpy as np
import pytest
from kept import SIZE, SQUARE, attribute, coco, corners, kept, masks, other_record, points, rectangle, yolo
from PIL import Image
from support import (
    COMMAND,
    image_bytes,
    make_kitti,
    notes,
    objects,
    real_data,
    records,
    run,
    settings,
    tree,
    write,
)

FORMATS = "coco", "yolo", "voc", "kitti"


def export(source, out, to, *flags, **values):
    return json.loads(run("export", source, "-o", out, "--to", to, "--json", *flags, *settings(values)).stdout)


def refusal(source, out, to, *flags, status=2, **values):
    return run("export", source, "-o", out, "--to", to, *flags, *settings(values), status=status).stderr


def frames_of(source, out, **values):
    """Each frame's size and objects, as a build reads them."""
    run("build", source, "-o", out, *settings(values))
    found = []
    for record in (each for folder in sorted(out.iterdir()) for each in records(folder)):
        crowds = record.get("image/object/is_crowd", [])
        found.append(
            (
                (record["image/width"], record["image/height"]),
                [(*each, crowd) for each, crowd in zip(objects(record), crowds, strict=True)],
            )
        )
    return found


def assert_same_objects(found, wanted, to):
    def by_size(frames):
        merged = {}
        for size, own in frames:
            merged.setdefault(size, []).extend(each for each in own if to == "coco" or not each[-1])
        return merged

    found, wanted = by_size(found), by_size(wanted)
    assert found.keys() == wanted.keys()
    for size, own in wanted.items():
        assert len(found[size]) == len(own)
        for name, *numbers in own:
            name = name.replace(" ", "_") if to == "kitti" else name
            distances = [
                np.abs(np.subtract(each[1:], numbers)).max() for each in found[size] if each[0].lower() == name.lower()
            ]
            assert min(distances) <= (1 if to == "voc" else 0.011)


@pytest.fixture(scope="module")
def real_sets(tmp_path_factory):
    """Those that a build takes, with what it makes of them."""
    found = {}
    for path in sorted(real_data("data").glob("*/*")):
        out = tmp_path_factory.mktemp("built")
        command = [COMMAND, "build", path, "-o", out, "--set", "on_error=skip"]
        if subprocess.run(command, capture_output=True).returncode == 0:
            found[path] = frames_of(path, out, on_error="skip")
    assert len(found) >= 20
    return found


@pytest.mark.parametrize("to", FORMATS)
def test_every_real_set_goes_out_and_comes_back(real_sets, tmp_path, to):
    for number, (path, wanted) in enumerate(real_sets.items()):
        print(path)
        export(path, tmp_path / f"out{number}", to, on_error="skip")
        assert_same_objects(frames_of(tmp_path / f"out{number}", tmp_path / f"back{number}"), wanted, to)


@pytest.fixture
def streets(tmp_path):
    return make_kitti(tmp_path / "set", [[("Car", 1.25, 2, 30, 20.5)] * count for count in (1, 0, 1)])


@pytest.mark.parametrize("to", FORMATS)
def test_boxes_come_back_and_threads_change_no_byte(streets, tmp_path, to):
    report = export(streets, tmp_path / "out", to, "--threads", 1)
    export(streets, tmp_path / "again", to, "--threads", 3)
    assert tree(tmp_path / "out") == tree(tmp_path / "again") and report["splits"]["training"]["boxes_written"] == 2
    assert "warning" not in run("build", tmp_path / "out", "--dry-run").stderr
    assert_same_objects(frames_of(tmp_path / "out", tmp_path / "back"), frames_of(streets, tmp_path / "built"), to)


def test_pictures_are_copied_or_linked_unless_they_must_change(streets, tmp_path):
    own = streets / "training/image_2/000000.png"
    export(streets, tmp_path / "copied", "coco")
    assert (tmp_path / "copied/training/000000.png").read_bytes() == own.read_bytes()
    export(streets, tmp_path / "linked", "yolo", "--link")
    assert (tmp_path / "linked/images/training/000000.png").readlink() == own.resolve()
    export(streets, tmp_path / "small", "yolo", "--link", size=[20, 50])
    assert Image.open(tmp_path / "small/images/training/000000.png").size == (50, 20)
    assert (tmp_path / "small/labels/training/000000.txt").read_text() == "0 0.15625 0.28125 0.2875 0.4625\n"
    counts = export(streets, tmp_path / "voc", "voc", "--link")["splits"]["training"]
    assert Image.open(tmp_path / "voc/JPEGImages/000000.jpg").format == "JPEG"
    assert counts["frames_repaired"] == {"made_jpeg": 3} and counts["changed"] == {"rounded_to_pixels": 2}


@pytest.mark.parametrize("image_id", [2**40 + 7, "seven", "007"])
def test_cocos_ids_and_category_numbers_survive(tmp_path, image_id):
    source = coco(tmp_path, {"image_id": image_id, "category_id": 18, "area": 123.5}, category={"id": 18})
    described = json.loads((source / "train.json").read_text())
    described["images"][0]["id"] = image_id
    write(source / "train.json", json.dumps(described))
    export(source, tmp_path / "out", "coco")
    found = json.loads((tmp_path / "out/annotations/instances_train.json").read_text())
    wanted = {"image_id": image_id, "category_id": 18, "area": 123.5, "bbox": [10, 10, 20, 10]}
    assert found["annotations"][0].items() >= wanted.items() and found["images"][0]["id"] == image_id


@pytest.mark.parametrize("to", FORMATS)
def test_no_name_leads_outside_and_no_two_frames_share_a_file(tmp_path, to):
    ids = ["../../up", "/abs", "a", "A", "a", ".hidden", "x" * 300, "b c.d", "classes", "q\\r\n"]
    frames = [
        foreign.frame("f", [("cat", 0.25, 0.25, 0.5, 0.5 + number / 100)]) | {"image/frame_id": [each]}
        for number, each in enumerate(ids)
    ]
    source = foreign.write_records(tmp_path / "set/train.record", frames).parent
    report = export(source, tmp_path / "deep/er/out", to)
    assert all(
        path.is_relative_to(tmp_path / "deep/er/out")
        for path in tmp_path.rglob("*")
        if path.is_file() and source not in path.parents
    )
    assert len(frames_of(tmp_path / "deep/er/out", tmp_path / "back")) == len(ids)
    renamed = [note for note in notes(tmp_path / "deep/er/out") if note["reason"] == "renamed"]
    assert len(renamed) == report["splits"]["train"]["frames_repaired"]["renamed"] >= 7


@pytest.mark.parametrize("to", ["coco", "yolo", "voc"])
def test_class_names_stay_text(tmp_path, to):
    name = '</name>&"x": [yes] #\\'
    export(coco(tmp_path, {}, category={"name": name}), tmp_path / "out", to)
    assert frames_of(tmp_path / "out", tmp_path / "back")[0][1][0][0] == name
    if to == "voc":
        assert ET.parse(tmp_path / "out/Annotations/a.xml").findtext("object/name") == name


def test_kittis_names_have_no_spaces_and_must_still_differ(tmp_path):
    source = coco(tmp_path, {}, category={"name": "stop sign"})
    assert "so 'stop sign' is 'stop_sign'" in export(source, tmp_path / "out", "kitti")["warnings"][0]
    said = refusal(source, tmp_path / "other", "kitti", classes=["stop sign", "stop_sign"])
    assert "'stop sign' and 'stop_sign' would both be 'stop_sign'" in said


def test_what_a_format_cannot_hold_is_said(tmp_path):
    source = coco(tmp_path, {"segmentation": [SQUARE], "attributes": {"age": 3}}, {"iscrowd": 1, "bbox": [1, 1, 5, 5]})
    report = export(source, tmp_path / "out", "yolo")
    assert report["not_written"] == ["masks", "age"] and report["splits"]["train"]["dropped"] == {"crowd": 1}
    assert "has no val split" in report["warnings"][0]
    assert "Not written: age (coco holds" in run("export", source, "-o", tmp_path / "coco", "--to", "coco").stdout
    hard = foreign.frame("a", [("cat", 0.25, 0.25, 0.5, 0.5)]) | {"image/object/difficult": [1]}
    source = foreign.write_records(tmp_path / "hard/train.record", [hard]).parent
    assert export(source, tmp_path / "kitti", "kitti")["splits"]["train"]["changed"] == {"difficult_not_marked": 1}


def test_coco_holds_masks_key_points_and_kept_attributes(tmp_path):
    runs = {"size": SIZE, "counts": [410, *[10, 30] * 19, 10, 1220]}
    source = coco(
        tmp_path,
        {
            "segmentation": [[10.1, 10.3, 29.9, 10.7, 20.5, 19.9]],
            "keypoints": [12.5, 13, 1, 0, 0, 0],
            "attributes": {"age": 2.5},
        },
        {"segmentation": runs, "iscrowd": 1},
        {"segmentation": runs},
        category={"keypoints": ["left", "right"]},
    )
    export(source, tmp_path / "there/set", "coco", keep=["age"])
    first, second = (kept(each, "masks", "keypoints", "age") for each in (source, tmp_path / "there/set"))
    np.testing.assert_array_equal(masks(second), masks(first))
    assert points(second) == points(first) and attribute(second, "age")[0] == 2.5
    assert second["image/object/keypoint/text"] == first["image/object/keypoint/text"]


def test_a_mask_with_parts_and_holes_becomes_one_yolo_ring(tmp_path):
    wanted = rectangle(15, 10, 30, 20) | rectangle(40, 5, 50, 30) | rectangle(30, 20, 32, 22)
    wanted[12:15, 18:22] = wanted[8:25, 44] = 0
    report = export(
        other_record(tmp_path, mask=[image_bytes(wanted)]), tmp_path / "there/set", "yolo", "--task", "segment"
    )
    np.testing.assert_array_equal(masks(kept(tmp_path / "there/set", "masks")), [wanted])
    assert report["splits"]["train"]["changed"] == {"parts_joined": 1}


@pytest.mark.parametrize("rings", [[SQUARE, [15, 10, 30, 10, 30, 20, 15, 20]], [[-20, 0, 20, 20, -20, 39]]], ids=str)
def test_outlines_that_overlap_or_overhang_keep_their_pixels_in_yolo(tmp_path, rings):
    source = coco(tmp_path, {"segmentation": rings})
    export(source, tmp_path / "there/set", "yolo", "--task", "segment")
    np.testing.assert_array_equal(masks(kept(tmp_path / "there/set", "masks")), masks(kept(source, "masks")))


def test_category_zero_survives_and_a_taken_number_is_told(tmp_path):
    datasets = {
        name: {"path": str(coco(tmp_path / name, {"category_id": number}, category={"id": number, "name": name}))}
        for name, number in {"a": 0, "b": 7, "c": 7}.items()
    }
    config = write(tmp_path / "all.yaml", json.dumps({"classes": ["a", "b", "c", "new"], "datasets": datasets}))
    warnings = " ".join(export(config, tmp_path / "out", "coco")["warnings"])
    found = json.loads((tmp_path / "out/annotations/instances_train.json").read_text())
    assert [each["id"] for each in found["categories"]] == [0, 7, 8, 9]
    assert "so 'c' gets 8" in warnings and "count anew from 1" in warnings


def test_an_attribute_keeps_its_digits(tmp_path):
    export(coco(tmp_path, {"attributes": {"time": 1700000000.25}}), tmp_path / "out", "coco", keep=["time"])
    assert '"time": 1700000000.25' in (tmp_path / "out/annotations/instances_train.json").read_text()


def test_yolo_holds_the_shape_of_its_task(tmp_path):
    source = yolo(tmp_path, "0 .5 .5 1 1 .5 .25 2 0 0 0", kpt_shape=[2, 3], flip_idx=[1, 0], kpt_names={0: ["a", "b"]})
    export(source, tmp_path / "pose/set", "yolo", "--task", "pose")
    assert kept(tmp_path / "pose/set", "keypoints") == kept(source, "keypoints")
    assert "flip_idx: [1, 0]" in (tmp_path / "pose/set/data.yaml").read_text()
    source = coco(tmp_path / "turned", {"attributes": {"rotation": 90}}, {"segmentation": [SQUARE]})
    export(source, tmp_path / "obb/set", "yolo", "--task", "obb")
    assert corners(kept(tmp_path / "obb/set", "oriented")) == [[25, 5, 25, 25, 15, 25, 15, 5], SQUARE]
    assert export(source, tmp_path / "seg", "yolo", "--task", "segment")["splits"]["train"]["changed"] == {
        "box_as_outline": 1
    }


def test_kitti_keeps_its_own_fields(streets, tmp_path):
    export(streets, tmp_path / "out", "kitti")
    found, wanted = ((root / "training/label_2/000000.txt").read_text().split() for root in (tmp_path / "out", streets))
    assert found[0] == wanted[0] and list(map(float, found[1:])) == list(map(float, wanted[1:]))


def test_the_configs_classes_splits_and_tiles_hold(streets, tmp_path):
    values = {
        "datasets.kitti.rename": {"Car": "car"},
        "datasets.kitti.splits": {"train": {"frames": ":2"}, "valid": {"frames": "2:"}},
        "tile": {"size": [40, 50], "overlap": 0},
    }
    export(streets, tmp_path / "out", "yolo", **values)
    assert (
        tmp_path / "out/data.yaml"
    ).read_text() == 'train: "images/train"\nval: "images/valid"\ntest: null\nnames:\n  0: "car"\n'
    assert sorted(os.listdir(tmp_path / "out/labels/valid")) == ["000002__0_0.txt", "000002__50_0.txt"]


@pytest.mark.parametrize(
    ("to", "flags", "message"),
    [
        ("yolov5", [], "`to` cannot be 'yolov5'"),
        ("voc", ["--task", "segment"], "the format voc has no task segment"),
        ("kitti", ["--set", "datasets.kitti.splits={train: {}, training: {}}"], "would both go to training/"),
        ("yolo", ["--task", "pose"], "no object has 'keypoints'"),
        ("yolo", ["--set", "datasets.kitti.splits={train: {}, extra: {}}"], "and none for 'extra'"),
    ],
)
def test_what_cannot_be_done_is_refused(streets, tmp_path, to, flags, message):
    assert message in refusal(streets, tmp_path / "out", to, *flags) and not (tmp_path / "out").exists()


def test_only_an_export_is_replaced_and_never_its_own_source(streets, tmp_path):
    assert "is not an empty folder" in refusal(streets, streets, "coco", "--force", status=1)
    export(streets, tmp_path / "out", "coco")
    assert "--force replaces" in refusal(streets, tmp_path / "out", "yolo", status=1)
    assert "its own source" in refusal(tmp_path / "out", tmp_path / "out", "yolo", "--force")
    export(streets, tmp_path / "out", "yolo", "--force")
    assert sorted(os.listdir(tmp_path / "out")) == [
        "data.yaml",
        "detrec_export.json",
        "images",
        "labels",
        "notes.jsonl",
    ]


def test_a_bad_frame_leaves_nothing_or_is_noted(streets, tmp_path):
    picture = streets / "training/image_2/000002.png"
    picture.write_bytes(picture.read_bytes()[:-20])
    assert "000002.png: broken PNG" in refusal(streets, tmp_path / "out", "coco", status=1)
    assert os.listdir(tmp_path) == ["set"]
    counts = export(streets, tmp_path / "out", "coco", on_error="skip")["splits"]["training"]
    assert counts["dropped"] == {"bad_frame": 1} and notes(tmp_path / "out")[0]["frame"] == "000002"


def test_a_killed_export_is_not_there_and_a_rerun_clears_it(tmp_path):
    source = make_kitti(tmp_path / "set", [[("Car", 1, 2, 30, 20)]] * 150)
    command = [COMMAND, "export", source, "-o", tmp_path / "out", "--to", "yolo", "--set", "size=[900, 900]"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not list(tmp_path.glob(".out*/work/images/*/*")):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGKILL)
    assert not (tmp_path / "out").exists()
    export(source, tmp_path / "out", "yolo")
    assert sorted(os.listdir(tmp_path)) == ["out", "set"]
