"""`keep`: what each format's shapes become in the records, and what is said of those that are left behind."""

import base64
import json

import numpy as np
import pytest
from kept import (
    SIZE,
    SQUARE,
    attribute,
    coco,
    corners,
    cvat,
    kept,
    labelme,
    masks,
    other_record,
    picture,
    points,
    rectangle,
    yolo,
)
from PIL import Image
from support import (
    build,
    counts,
    image_bytes,
    kitti_row,
    make_kitti,
    manifest,
    objects,
    real_data,
    records,
    refusal,
    run,
    settings,
    tree,
    write,
)


def test_cocos_three_kinds_of_masks_and_an_object_without_one(tmp_path):
    runs = [410, *[10, 30] * 19, 10, 1220]
    source = coco(
        tmp_path,
        {"segmentation": [SQUARE, [40, 0, 50, 0, 50, 5, 40, 5]]},
        {"segmentation": {"size": SIZE, "counts": runs}, "iscrowd": 1},
        {"segmentation": {"size": SIZE, "counts": "0X1hY2"}, "bbox": [0, 0, 1, 40]},
        {"segmentation": []},
    )
    record = kept(source, "masks")
    square = rectangle(10, 10, 30, 20)
    np.testing.assert_array_equal(
        masks(record), [square | rectangle(40, 0, 50, 5), square, rectangle(0, 0, 1, 40), 0 * square]
    )
    assert record["image/object/outline/rings"] == [2, 0, 0, 0] and record["image/object/outline/points"] == [4, 4]
    assert record["image/object/outline/xy"][:8] == SQUARE and record["image/object/runs"][2] == b"0X1hY2"
    assert counts(tmp_path / "out/coco_train")["shapes"] == {"masks": 3}
    assert "image/object/mask" not in kept(source, "masks", mask_pngs=False)


def test_cocos_key_points_rotation_and_attributes(tmp_path):
    source = coco(
        tmp_path,
        {"keypoints": [12, 13, 2.0, 0, 0, 0], "attributes": {"rotation": 90, "occluded": True, "track_id": 2**40 + 1}},
        {"attributes": {"colour": "red", "depth": 1.5}},
        category={"keypoints": ["left", "right"]},
    )
    record = kept(source, "keypoints", "oriented", "occluded", "track_id", "depth")
    assert points(record) == [[[12, 13, 2], [0, 0, 0]], [[0, 0, 0]] * 2]
    assert (
        record["image/object/keypoint/num"] == [1, 0]
        and record["image/object/keypoint/text"] == [b"left", b"right"] * 2
    )
    assert corners(record)[0] == [25, 5, 25, 25, 15, 25, 15, 5] and np.isnan(corners(record)[1]).all()
    assert attribute(record, "track_id") == [2**40 + 1, 2**64 - 1] and attribute(record, "occluded")[0] == 1
    np.testing.assert_array_equal(attribute(record, "depth"), [np.nan, 1.5])
    assert manifest(tmp_path / "out/coco_train")["shapes"]["flip_idx"] == [1, 0]


def test_a_scaled_picture_scales_its_shapes(tmp_path):
    runs = {"size": [20, 30], "counts": [105, *[5, 15] * 9, 5, 310]}
    shapes = {"segmentation": [[5, 5, 15, 5, 15, 10, 5, 10]], "keypoints": [6, 7, 2]}, {"segmentation": runs}
    source = coco(tmp_path, *(each | {"bbox": [5, 5, 10, 5]} for each in shapes), stated=(20, 30))
    record = kept(source, "masks", "keypoints", **{"datasets.coco.size_mismatch": "scale"})
    np.testing.assert_array_equal(masks(record), [rectangle(10, 10, 30, 20)] * 2)
    assert points(record)[0] == [[12, 14, 2]]


def test_yolos_polygons_and_corners(tmp_path):
    source = yolo(tmp_path, "0 .5 .25 .75 .25 .75 .5 .5 .5\n0 .1 .1 .2 .2\n")
    np.testing.assert_array_equal(masks(kept(source, "masks"))[0], rectangle(30, 10, 45, 20))
    assert corners(kept(source, "oriented"))[0] == [30, 10, 45, 10, 45, 20, 30, 20]
    assert "not kept         masks, oriented (list" in run("build", source, "-o", tmp_path / "plain").stdout
    write(source / "labels/train/a.txt", "0 .1 .1 .2 .2\n0 .5 .25 .75 .25 .75 .5\n")
    assert "a.txt:2: an oriented box needs four corners" in refusal(source, tmp_path / "other", keep=["oriented"])


@pytest.mark.parametrize(
    ("each", "fields", "wanted"),
    [(3, ".5 .25 2 .9 .9 0", [[30, 10, 2], [0, 0, 0]]), (2, ".5 .25 -1 -1", [[30, 10, 1], [0, 0, 0]])],
)
def test_yolos_key_points(tmp_path, each, fields, wanted):
    source = yolo(tmp_path, f"0 .5 .5 1 1 {fields}", kpt_shape=[2, each], flip_idx=[1, 0], kpt_names={0: ["a", "b"]})
    assert points(kept(source, "keypoints")) == [wanted]
    shapes = manifest(tmp_path / "out/yolo_train")["shapes"]
    assert shapes["flip_idx"] == [1, 0] and shapes["keypoint_names"] == ["a", "b"]


def test_dotas_corners_tell_two_objects_with_one_box_apart(tmp_path):
    write(tmp_path / "set/labelTxt/a.txt", "10 10 30 30 28 32 8 12 ship 0\n28 10 8 30 10 32 30 12 ship 0\n")
    record = kept(picture(tmp_path / "set", "images/a.png"), "oriented")
    assert corners(record) == [[10, 10, 30, 30, 28, 32, 8, 12], [28, 10, 8, 30, 10, 32, 30, 12]]


def test_labelmes_groups_circles_masks_and_points(tmp_path):
    part = np.eye(4, 6, dtype=np.uint8) * 255
    source = labelme(
        tmp_path,
        {"label": "left", "points": [[12, 13]], "shape_type": "point", "group_id": 0},
        {"label": "cat", "points": np.reshape(SQUARE, (4, 2)).tolist(), "group_id": 0, "flags": {"asleep": True}},
        {"label": "ball", "points": [[45, 28], [45, 38]], "shape_type": "circle"},
        {"label": "cat", "points": [[50, 5], [40, 0]], "shape_type": "rectangle", "group_id": 0},
        {
            "label": "net",
            "points": [[2, 30], [7, 33]],
            "shape_type": "mask",
            "mask": base64.b64encode(image_bytes(part)).decode(),
        },
        {"label": "right", "points": [[1, 1]], "shape_type": "point", "group_id": 7},
    )
    record = kept(source, "masks", "keypoints", "asleep")
    cat, ball, net = masks(record)
    np.testing.assert_array_equal(cat, rectangle(10, 10, 30, 20) | rectangle(40, 0, 50, 5))
    assert ball.sum() == pytest.approx(np.pi * 100, rel=0.02) and net.sum() == 4
    np.testing.assert_array_equal(net[30:34, 2:8], part // 255)
    assert points(record)[0] == [[12, 13, 2], [0, 0, 0]] and attribute(record, "asleep")[0] == 1
    assert counts(tmp_path / "out/labelme_train")["dropped"] == {"no_area": 1}


def test_cvats_shapes_skeletons_and_attributes(tmp_path):
    labels = "".join(f"<label><name>{name}</name><parent>cat</parent></label>" for name in ("nose", "tail"))
    nose, tail = (
        '<points label="nose" points="12,13" occluded="1"/>',
        '<points label="tail" points="40,30" outside="{}"/>',
    )
    source = cvat(
        tmp_path,
        f'<skeleton label="cat" group_id="3">{tail.format(1)}{nose}</skeleton>'
        '<polygon label="cat" points="10,10;30,10;30,20;10,20" occluded="1" group_id="3">'
        '<attribute name="age">2.5</attribute><attribute name="fur">long</attribute></polygon>'
        '<mask label="cat" rle="1, 2, 3" left="5" top="7" width="3" height="2"/>'
        '<box label="cat" xtl="10" ytl="10" xbr="30" ybr="20" rotation="90"/>'
        '<ellipse label="cat" cx="30" cy="20" rx="15" ry="5" rotation="90"/>'
        f'<skeleton label="cat">{nose}{tail.format(0)}</skeleton>',
        f"<task><labels><label><name>cat</name></label>{labels}</labels></task>",
    )
    record = kept(source, "masks", "keypoints", "oriented", "age", "occluded")
    np.testing.assert_array_equal(masks(record)[:2], [rectangle(10, 10, 30, 20), rectangle(6, 7, 8, 8)])
    assert masks(record)[3].any(1).sum() == 30 and masks(record)[3].any(0).sum() == 10
    assert corners(record)[2] == [25, 5, 25, 25, 15, 25, 15, 5]
    assert points(record)[0] == [[12, 13, 1], [0, 0, 0]] and points(record)[4] == [[12, 13, 1], [40, 30, 2]]
    assert objects(record)[4] == ("cat", 12, 13, 40, 30)
    assert attribute(record, "age")[0] == 2.5 and attribute(record, "occluded")[0] == 1
    assert "its 'fur' is 'long', which is not a number" in refusal(source, tmp_path / "other", keep=["fur"])


@pytest.mark.parametrize("from_ids", [True, False])
def test_cityscapes_masks(tmp_path, from_ids):
    stem, wanted = tmp_path / "set/gtFine/train/ulm/a", rectangle(10, 10, 30, 20)
    if from_ids:
        wanted[12:15, 12:28] = 0
        write(stem.with_name("a_gtFine_instanceIds.png"), image_bytes(wanted.astype(np.uint16) * 26001))
    else:
        described = {"objects": [{"label": "car", "polygon": np.reshape(SQUARE, (4, 2)).tolist()}]}
        write(stem.with_name("a_gtFine_polygons.json"), json.dumps(described))
    source = picture(tmp_path / "set", "leftImg8bit/train/ulm/a_leftImg8bit.png")
    np.testing.assert_array_equal(masks(kept(source, "masks")), [wanted])


def test_kittis_and_vocs_attributes(tmp_path):
    write(
        tmp_path / "k/set/training/label_02/0000.txt",
        "0 7 " + kitti_row("Car", 1, 2, 30, 20).replace("0.00 0", "0.25 2"),
    )
    names = "track_id", "truncated", "occluded", "alpha", "dimensions", "location", "rotation_y"
    record = kept(picture(tmp_path / "k/set", "training/image_02/0000/000000.png"), *names)
    found = [np.round(attribute(record, name), 4).tolist() for name in names]
    assert found == [[7], [0.25], [2], [-1.5], [1.5, 1.6, 3.9], [1, 1.7, 20], [-1.5]]
    box = "<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    own = "<attributes><attribute><name>track_id</name><value>4</value></attribute></attributes>"
    text = f"<annotation><object><name>cat</name><truncated>1</truncated>{box}{own}</object></annotation>"
    write(tmp_path / "v/set/Annotations/a.xml", text)
    record = kept(picture(tmp_path / "v/set", "JPEGImages/a.png"), "truncated", "track_id")
    assert attribute(record, "truncated") == [1] and attribute(record, "track_id") == [4]


@pytest.mark.parametrize("kind", ["L", "255", "1", "P", "RGB", "RGBA", "I;16", "floats"])
def test_other_peoples_masks(tmp_path, kind):
    wanted = rectangle(15, 10, 30, 20)
    pictures = {"255": wanted * 255, "1": wanted.astype(bool), "I;16": wanted.astype(np.uint16), "floats": wanted}
    pictures |= {
        "RGB": np.dstack([0 * wanted, 0 * wanted, wanted]),
        "RGBA": np.dstack([wanted] * 3 + [0 * wanted + 255]),
    }
    image = Image.fromarray(pictures.get(kind, wanted))
    if kind == "P":
        image.putpalette([9, 9, 9, 0, 0, 0])
    values = wanted.ravel().astype(float).tolist() if kind == "floats" else [image_bytes(image)]
    np.testing.assert_array_equal(masks(kept(other_record(tmp_path, mask=values), "masks")), [wanted])


def test_a_skeleton_goes_to_its_groups_object_of_its_own_class(tmp_path):
    box = '<box label="{}" xtl="10" ytl="10" xbr="30" ybr="20" group_id="1"/>'
    skeleton = '<skeleton label="rider" group_id="1"><points label="nose" points="12,13"/></skeleton>'
    record = kept(cvat(tmp_path, box.format("horse") + box.format("rider") + skeleton), "keypoints")
    assert points(record) == [[[0, 0, 0]], [[12, 13, 2]]]


def test_a_region_takes_no_points_and_their_names_are_trimmed(tmp_path):
    box = {"points": [[10, 10], [30, 20]], "shape_type": "rectangle"}
    point = {"points": [[12, 13]], "shape_type": "point"}
    shapes = [box | {"label": "__ignore__"}, box | {"label": "cat"}, point | {"label": "nose"}]
    more = [box | {"label": "dog"}, point | {"label": " nose "}]
    source = labelme(tmp_path, *(each | {"group_id": 1} for each in shapes), *(each | {"group_id": 2} for each in more))
    assert points(kept(source, "keypoints")) == [[[12, 13, 2]]] * 2


def test_a_labellers_own_occluded_replaces_cvats(tmp_path):
    source = cvat(
        tmp_path,
        '<box label="a" xtl="1" ytl="1" xbr="9" ybr="9" occluded="0"><attribute name="occluded">yes</attribute>'
        '<attribute name="age">__undefined__</attribute></box>'
        '<skeleton label="a" occluded="1"><points label="x" points="1,1"/><points label="y" points="5,5"/>'
        '<attribute name="age">3.0</attribute></skeleton>',
    )
    record = kept(source, "keypoints", "occluded", "age")
    assert attribute(record, "occluded") == [1, 1] and attribute(record, "age") == [2**64 - 1, 3]


def test_whole_numbers_and_vectors_are_kept_as_they_are(tmp_path):
    source = coco(tmp_path, {"attributes": {"timestamp": 1700000001, "size": [1, 2.5, 3]}}, {"bbox": [1, 1, 2, 2]})
    folder = build(source, tmp_path / "out", keep=["timestamp", "size"])
    [record] = records(folder)
    assert attribute(record, "timestamp")[0] == 1700000001 and attribute(record, "size")[:3] == [1, 2.5, 3]
    again = build(folder, tmp_path / "again", keep=["timestamp", "size"])
    assert counts(again)["shapes"] == counts(folder)["shapes"] == {"timestamp": 1, "size": 1}


def test_outlines_that_are_not_painted_are_outside_the_limit_of_masks(tmp_path):
    source, values = coco(tmp_path, {"segmentation": [SQUARE]}), {"limits": {"mask_pixels": 2399}}
    assert "1 masks of 60x40 pixels are over the limit" in refusal(source, tmp_path / "o", keep=["masks"], **values)
    assert kept(source, "masks", mask_pngs=False, **values)["image/object/outline/xy"] == SQUARE


def test_other_peoples_key_points_and_attributes(tmp_path):
    source = other_record(
        tmp_path,
        keypoint__x=[0.5, np.nan],
        keypoint__y=[0.25, np.nan],
        truncated=[1],
        attribute__size=[0.5, 1.5],
        view=["a"],
    )
    said = run("build", source, "-o", tmp_path / "plain")
    assert "not kept         keypoints, size, truncated" in said.stdout
    assert "does not copy: image/object/view\n" in said.stderr
    record = kept(source, "keypoints", "truncated", "size")
    assert points(record) == [[[30, 10, 2], [0, 0, 0]]]
    assert attribute(record, "truncated") == [1] and attribute(record, "size") == [0.5, 1.5]


def test_a_rebuild_keeps_all_and_a_changed_shape_makes_a_folder_stale(tmp_path):
    annotation = {"segmentation": [SQUARE], "keypoints": [12, 13, 2], "attributes": {"rotation": 10, "age": 2}}
    source, keep = (
        coco(tmp_path, annotation, category={"keypoints": ["nose"]}),
        ["masks", "keypoints", "oriented", "age"],
    )
    plain, folder = build(source, tmp_path / "plain"), build(source, tmp_path / "out", keep=keep)
    run("verify", folder)
    again = build(folder, tmp_path / "again", keep=keep)
    assert records(again) == records(folder) and manifest(again)["shapes"] == manifest(folder)["shapes"]
    before = tree(plain)
    coco(tmp_path, annotation | {"keypoints": [12, 14, 2]}, category={"keypoints": ["nose"]})
    assert "labels changed" in refusal(source, tmp_path / "out", keep=keep)
    assert tree(build(source, tmp_path / "plain")) == before and "shapes" not in manifest(plain)


def test_the_summary_names_what_is_left_behind(tmp_path):
    source = make_kitti(tmp_path / "set", [[("Car", 1, 2, 30, 20)]])
    said = run("build", source, "-o", tmp_path / "a", *settings({"keep": ["alpha", "location"]})).stdout
    assert "    with           alpha 1, location 1\n" in said
    assert "  not kept         truncated, occluded, dimensions, rotation_y (list them in `keep`)\n" in said
    said = run("build", source, "-o", tmp_path / "b", *settings({"layout": "tensors", "size": [32, 32]})).stdout
    assert "rotation_y (list them in `keep`, with `layout: encoded`)" in said


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"keep": ["ocluded"]}, "no object has 'ocluded'; did you mean 'occluded'?"),
        ({"keep": ["masks"]}, "no object has 'masks'"),
        ({"keep": ["alpha"], "layout": "tensors", "size": [32, 32]}, "the tensors layout cannot honour this"),
        ({"keep": [f"a{number}" for number in range(33)]}, "more attributes than the limit of 32"),
    ],
)
def test_what_cannot_be_kept_is_refused(tmp_path, values, message):
    source = make_kitti(tmp_path / "set", [[("Car", 1, 2, 30, 20)]])
    assert message in refusal(source, tmp_path / "out", status=2, **values)


@pytest.mark.parametrize("flags", [[], ["--augment", "lsj"]], ids=str)
def test_show_draws_the_masks(tmp_path, flags):
    source = coco(tmp_path, {"segmentation": [[0, 0, 60, 0, 0, 40]], "bbox": [0, 0, 60, 40]})
    sheets = []
    for keep in ["masks"], None:
        run("show", build(source, tmp_path / "out", "--force", keep=keep), "-o", tmp_path / "sheet.png", *flags)
        sheets.append(np.asarray(Image.open(tmp_path / "sheet.png")))
    assert (sheets[0] != sheets[1]).any(-1).sum() > 500


def test_show_draws_a_datasets_masks_without_keep(tmp_path):
    sheets = []
    for polygons in [[0, 0, 60, 0, 0, 40]], []:
        run("show", coco(tmp_path, {"segmentation": polygons, "bbox": [0, 0, 60, 40]}), "-o", tmp_path / "sheet.png")
        sheets.append(np.asarray(Image.open(tmp_path / "sheet.png")))
    assert (sheets[0] != sheets[1]).any(-1).sum() > 500


def test_outlines_too_large_to_be_held_come_back_from_their_file(tmp_path):
    outlines = np.random.default_rng(0).integers(10, 20, (50, 90_000)).tolist()
    source = coco(tmp_path, *({"segmentation": [outline]} for outline in outlines))
    assert np.size(outlines) * 4 > 16 << 20
    np.testing.assert_array_equal(kept(source, "masks", mask_pngs=False)["image/object/outline/xy"], np.ravel(outlines))


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("yolo/coco8-seg", {"masks": 30}),
        ("yolo/coco8-pose", {"keypoints": 21}),
        ("keypoints/animalpose_2", {"keypoints": 2}),
        ("labelme/voc_polygons", {"masks": 12}),
        ("masks/od_api_records", {"masks": 49, "truncated": 49}),
    ],
)
def test_a_report_counts_real_shapes(tmp_path, name, shapes):
    report = json.loads(run("report", real_data(f"data/{name}"), "-o", tmp_path / "report.html", "--json").stdout)
    assert report["shapes"] == shapes
