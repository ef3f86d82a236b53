"""A bad shape is named with its file and place, and stops only those who ask for it."""

import json
import shutil

import foreign
import numpy as np
import pytest
from kept import SIZE, SQUARE, coco, labelme, other_record, yolo
from support import (
    build,
    counts,
    image_bytes,
    refusal,
    run,
    write,
)

BAD_COCO = [
    ({"segmentation": [SQUARE[:-1]]}, "its `segmentation` has a polygon with an odd number of coordinates"),
    ({"segmentation": [[*SQUARE, "x", 1]]}, "its `segmentation` has a coordinate that is not a finite number"),
    ({"segmentation": [[*SQUARE, 1e9, 1]]}, "a coordinate is not a number within the limit of 10000000"),
    ({"segmentation": [[0.1, 0.1, 0.5, 0.1, 0.5, 0.5]]}, "its outline lies wholly outside its box"),
    ({"segmentation": {"size": SIZE, "counts": [5, 5]}}, "its `segmentation` has runs that do not add up"),
    ({"segmentation": {"size": [60, 40], "counts": [2400]}}, "its `segmentation` has a `size` that is not that of"),
    ({"keypoints": [1, 1, 2]}, "it has 1 key points, but others of the dataset have 2"),
    ({"keypoints": [0.3, 0.4, 2] * 2}, "its key points all lie within 0..1, far from its box"),
    ({"segmentation": [{"size": SIZE, "counts": [2400]}]}, "its `segmentation` is a list of maps"),
    ({"keypoints": [1, 1, 2, 1]}, "its key points are 4 numbers"),
    ({"keypoints": [1, 1, 2, 1, 1, 3]}, "a key point's visibility is not 0, 1 or 2"),
]


@pytest.mark.parametrize(("annotation", "cause"), BAD_COCO)
def test_a_bad_shape_is_named_and_spoils_only_those_who_want_it(tmp_path, annotation, cause):
    good = {"segmentation": [SQUARE], "keypoints": [1, 1, 2] * 2, "bbox": [10, 10, 20, 11]}
    source = coco(tmp_path, annotation, good, category={"keypoints": ["a", "b"]})
    message = f"train.json: annotation 1: {cause}"
    assert message in refusal(source, tmp_path / "out", keep=["masks", "keypoints"])
    assert message in run("verify", source, status=1).stdout
    report = json.loads(run("report", source, "-o", tmp_path / "report.html", "--json").stdout)
    assert report["boxes"] == 2 and report["shapes"] == {"masks": 1, "keypoints": 1}
    assert [each["kind"] for each in report["findings"] if each["level"] == "problem"] == ["bad_shape"]
    assert counts(build(source, tmp_path / "boxes"))["boxes_written"] == 2


def test_a_mask_of_another_size_is_found_where_the_file_states_none(tmp_path):
    source = coco(tmp_path, {"segmentation": {"size": [60, 40], "counts": [2400]}}, stated=(0, 0))
    assert "annotation 1: its mask is 40x60, but the image is 60x40" in refusal(source, tmp_path / "o", keep=["masks"])


def test_yolos_key_points_in_pixels_are_refused(tmp_path):
    source = yolo(tmp_path, "0 .5 .5 1 1 30 10 2", kpt_shape=[1, 3])
    assert "a.txt:1: a key point is far outside 0..1" in refusal(source, tmp_path / "out", keep=["keypoints"])


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ({"mask": [image_bytes(np.zeros((4, 6), np.uint8))]}, "box 1: its mask is 6x4, but the image is 60x40"),
        ({"mask": [image_bytes(np.zeros(SIZE, np.uint8))[:-30]]}, "box 1: its mask: broken PNG"),
        ({"mask": [b"a", b"b"]}, "image/object/mask has 2 values, where the objects need 1"),
        ({"runs": [b"55"]}, "box 1: its runs do not add up"),
        (
            {"outline__rings": [1], "outline__points": [3], "outline__xy": [1.0]},
            "xy has 1 values, where the objects need 6",
        ),
        ({"outline__rings": [1]}, "it has no image/object/outline/points"),
        ({"keypoint__x": [30.0], "keypoint__y": [10.0]}, "are these pixels?"),
    ],
)
def test_verify_names_a_records_bad_shape(tmp_path, features, cause):
    source = other_record(tmp_path, **features)
    assert cause in run("verify", source, status=1).stdout
    assert counts(build(source, tmp_path / "out"))["boxes_written"] == 1


def test_a_segmentation_over_the_limit_is_one_bad_frame(tmp_path):
    source = coco(tmp_path, {"segmentation": {"counts": [0] * 4_000_000, "size": SIZE}, "keypoints": [11, 11, 2]})
    message = "annotation 1: its `segmentation` has more numbers than the limit of 4000000"
    assert message in run("verify", source, status=1).stdout
    assert message in refusal(source, tmp_path / "out", keep=["masks"])


def test_the_cause_is_named_where_every_frame_is_skipped_for_it(tmp_path):
    source = coco(tmp_path, {"segmentation": [SQUARE[:-1]]})
    said = refusal(source, tmp_path / "out", status=2, keep=["masks"], on_error="skip")
    assert "no object has 'masks'" in said and "annotation 1: its `segmentation` has a polygon with an odd" in said


def test_classes_with_other_key_points_are_no_fault_until_they_are_kept(tmp_path):
    source = coco(tmp_path, {"keypoints": [11, 11, 2]}, {"keypoints": [11, 11, 2] * 2, "category_id": 2})
    described = json.loads((source / "train.json").read_text())
    described["categories"] = [{"id": count, "name": f"c{count}", "keypoints": ["a", "b"][:count]} for count in (1, 2)]
    write(source / "train.json", json.dumps(described))
    run("verify", source)
    assert "annotation 2: it has 2 key points, but others" in refusal(source, tmp_path / "out", keep=["keypoints"])


BOX = {"label": "cat", "points": [[10, 10], [30, 20]], "shape_type": "rectangle", "group_id": 1}
TURNED = BOX | {"points": np.reshape(SQUARE, (4, 2)).tolist(), "shape_type": "oriented_rectangle"}
POINT = {"label": "nose", "points": [[12, 13]], "shape_type": "point", "group_id": 1}


@pytest.mark.parametrize(
    ("shapes", "keep", "cause"),
    [
        ([BOX, BOX | {"label": "dog"}, POINT], "keypoints", "shape 3: its group has objects of several classes"),
        ([TURNED, TURNED], "oriented", "shape 1: it has two oriented boxes"),
        ([BOX | {"flags": {"shy": each}} for each in (True, False)], "shy", "shape 1: it has two values for 'shy'"),
        ([BOX | {"attributes": {"size": each}} for each in ([1, 2], 2)], "size", "shape 2: its 'size' has 1 values"),
        ([BOX | {"attributes": {"size": {"a": 1}}}], "size", "shape 1: its 'size' is '{...}', which is not a number"),
    ],
)
def test_a_group_that_could_be_read_in_two_ways_is_refused(tmp_path, shapes, keep, cause):
    assert cause in refusal(labelme(tmp_path, *shapes), tmp_path / "out", keep=[keep])


def test_a_records_key_points_are_not_renamed(tmp_path):
    frames = [
        foreign.frame(names, [("cat", 0.25, 0.25, 0.5, 0.5)])
        | {"image/object/keypoint/x": [0.3, 0.4], "image/object/keypoint/y": [0.3, 0.4]}
        | {"image/object/keypoint/text": list(names)}
        for names in ("lr", "rl")
    ]
    source = foreign.write_records(tmp_path / "set/train.record", frames).parent
    cause = "its key point 0 is not called 'l', as that of other objects is"
    assert cause in run("verify", source, status=1).stdout
    assert cause in refusal(source, tmp_path / "out", keep=["keypoints"])


def test_folders_that_pair_their_points_otherwise_are_not_merged(tmp_path):
    for name, flip_idx in ("p", [1, 0, 2]), ("q", [0, 2, 1]):
        source = yolo(tmp_path / name, "0 .5 .5 1 1" + " .5 .5 2" * 3, kpt_shape=[3, 3], flip_idx=flip_idx)
        build(source, tmp_path / name / "out", keep=["keypoints"]).rename(tmp_path / f"{name}_train")
    for name in "p", "q":
        shutil.rmtree(tmp_path / name)
    out = tmp_path.with_name(tmp_path.name + "_out")
    assert "q_train: its flip_idx is not that of the folders before" in refusal(tmp_path, out, keep=["keypoints"])


def test_augmented_boxes_are_shown_in_spite_of_a_bad_mask(tmp_path):
    source = other_record(tmp_path, mask=[image_bytes(np.zeros((4, 6), np.uint8))])
    said = run("show", source, "-o", tmp_path / "sheet.png", "--augment", "lsj").stderr
    assert "only boxes are drawn" in said and "its mask is 6x4" in said and (tmp_path / "sheet.png").exists()
