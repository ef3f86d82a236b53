"""A shape is read as its writer meant it, or the message names it."""

import json
import math
from collections import Counter

import numpy as np
import pytest
from support import build, counts, image_bytes, noise, notes, objects, real_data, records, refusal, run, write

JPEG = image_bytes(noise(80, 100), "jpeg")
BOX = ("cat", 10, 8, 50, 40)
# A box of 40x10 in the picture's centre, after a turn by so many degrees.
TURNED = {
    0: (30, 35, 70, 45),
    90: (45, 20, 55, 60),
    -270: (45, 20, 55, 60),
    180: (30, 35, 70, 45),
    30: (30.179, 25.67, 69.821, 54.33),
    330: (30.179, 25.67, 69.821, 54.33),
    "left": (30, 35, 70, 45),
}


def coco(root, *annotations, image=None, **more):
    write(root / "data/train2017/a.jpg", JPEG)
    labels = more | {
        "images": [{"id": 1, "width": 100, "height": 80} | (image or {"file_name": "a.jpg"})],
        "annotations": [{"image_id": 1, "category_id": 1} | fields for fields in annotations],
        "categories": [{"id": 1, "name": "cat"}],
    }
    return write(root / "data/instances_train.json", json.dumps(labels)).parent


def voc_object(edges=(11, 9, 50, 40), name="cat", more=""):
    box = "".join(f"<{tag}>{edge}</{tag}>" for tag, edge in zip(("xmin", "ymin", "xmax", "ymax"), edges, strict=True))
    return f"<object><name>{name}</name><bndbox>{box}</bndbox>{more}</object>"


def voc(root, things, prolog="", encoding="utf-8", size="<size><width>100</width><height>80</height></size>"):
    write(root / "data/a.jpg", JPEG)
    return write(root / "data/a.xml", f"{prolog}<annotation>{size}\n{things}</annotation>".encode(encoding)).parent


def yolo(root, row, more=""):
    write(root / "data/images/a.jpg", JPEG)
    write(root / "data/labels/a.txt", row)
    return write(root / "data/data.yaml", "train: images\nnames: [cat]\n" + more).parent


def boxes(source, **values):
    (record,) = records(build(source, source.parent / "out", **values))
    return objects(record)


def said(source):
    return refusal(source, source.parent / "out")


@pytest.mark.parametrize("degrees", TURNED)
def test_a_turned_coco_box_gives_its_extent(tmp_path, degrees):
    source = coco(tmp_path, {"bbox": [30, 35, 40, 10], "attributes": {"occluded": False, "rotation": degrees}})
    assert boxes(source) == [("cat", *TURNED[degrees])]


@pytest.mark.parametrize("degrees", TURNED)
def test_a_turned_voc_box_gives_its_extent(tmp_path, degrees):
    pairs = [("track_id", 7), ("rotation", degrees), ("age", 45)]
    attributes = "".join(f"<attribute><name>{name}</name><value>{value}</value></attribute>" for name, value in pairs)
    things = voc_object((31, 36, 70, 45), more=f"<attributes>{attributes}</attributes>") + voc_object()
    assert boxes(voc(tmp_path, things)) == [("cat", *TURNED[degrees]), BOX]


def test_coco_boxes_in_fractions_are_scaled_with_a_warning(tmp_path):
    source = coco(tmp_path, {"bbox": [0.1, 0.1, 0.4, 0.4], "area": 0.16})
    assert "read as fractions of their image" in run("build", source, "--dry-run").stderr
    (record,) = records(build(source, tmp_path / "out"))
    assert (objects(record), record["image/object/area"]) == ([BOX], [pytest.approx(40 * 32)])


@pytest.mark.parametrize("size", [{}, {"size": ""}], ids=["stated", "unstated"])
def test_voc_boxes_in_fractions_do_not_count_from_one(tmp_path, size):
    source = voc(tmp_path, voc_object((0.1, 0.1, 0.5, 0.5)) + voc_object((0, 0, 1, 1)), **size)
    assert "a.xml:2: this box lies within 0..1" in run("build", source, "--dry-run").stderr
    assert boxes(source) == [BOX, ("cat", 0, 0, 100, 80)]


def test_most_boxes_decide(tmp_path):
    source = coco(tmp_path, *({"bbox": [left, 0.1, width, 0.4]} for left, width in [(0.1, 0.4), (0, 0.5), (0.5, 1.1)]))
    assert boxes(source) == [BOX, ("cat", 0, 8, 50, 40), ("cat", 50, 8, 100, 40)]


def test_a_speck_alone_in_its_file_stays_one_and_is_named(tmp_path):
    source = voc(tmp_path, voc_object((0, 0, 1.2, 0.9)))
    write(source / "b.jpg", JPEG)
    write(source / "b.xml", f"<annotation>{voc_object()}</annotation>")
    warning = run("build", source, "--dry-run").stderr
    assert "a.xml:2: this box lies within 0..1 (1 of 2 in the split 'train'), but all are read as pixels" in warning
    assert [objects(record) for record in records(build(source, tmp_path / "out"))] == [
        [("cat", 0, 0, 1.2, 0.9)],
        [BOX],
    ]


def test_a_turned_box_in_fractions_is_named(tmp_path):
    source = coco(tmp_path, {"bbox": [0.3, 0.4, 0.4, 0.1], "attributes": {"rotation": 90}})
    assert "annotation 1: the box is turned, and in fractions" in said(source)


def test_a_mask_of_another_size_than_its_image_is_named(tmp_path):
    source = coco(tmp_path, {"segmentation": {"size": [8, 10], "counts": [18, 4, 4, 4, 50]}})
    assert "its mask's `size` is not that of its image" in said(source)


def test_specks_stay_pixels(tmp_path):
    among_others = coco(tmp_path / "a", {"bbox": [0.1, 0.1, 0.4, 0.4]}, {"bbox": [10, 8, 40, 32]})
    assert boxes(among_others) == [("cat", 0.1, 0.1, 0.5, 0.5), BOX]
    assert boxes(voc(tmp_path / "b", voc_object((1, 1, 1, 1)))) == [("cat", 0, 0, 1, 1)]


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_pythons_words_for_numbers_that_are_not_finite(tmp_path, value):
    fields = {"area": value, "segmentation": [[value]], "bbox": [10, 8, 40, 32], "scores": [value, value]}
    assert boxes(coco(tmp_path / "a", fields, version=value)) == [BOX]
    assert "annotation 1: its `bbox` is not four finite" in said(coco(tmp_path / "b", {"bbox": [10, 8, value, 32]}))


def test_those_words_stay_in_strings(tmp_path):
    name = 'NaN ": NaN, \\", -Infinity'
    path = coco(tmp_path, {"area": math.nan, "bbox": [10, 8, 40, 32]}) / "instances_train.json"
    write(path, path.read_text().replace('"cat"', json.dumps(name) + ', "NaN": NaN'))
    assert boxes(path.parent) == [(name, *BOX[1:])]


@pytest.mark.parametrize("mark", ["-Infinity", '"a NaN"'])
def test_those_words_may_span_the_pieces_of_a_stream(tmp_path, mark):
    path = coco(tmp_path, {"area": -math.inf, "bbox": [10, 8, 40, 32]}) / "instances_train.json"
    text = path.read_text().replace('cat"', 'a NaN"')
    for inside in range(len(mark) + 1):
        write(path, " " * (256 * 1024 - text.index(mark) - inside) + text)
        assert objects(records(build(path, tmp_path / f"out{inside}"))[0]) == [("a NaN", *BOX[1:])]


def runs_of(mask):
    """COCO's runs: down the columns, zeros first."""
    flat = np.concatenate([[0], mask.T.ravel()])
    return np.diff([0, *np.flatnonzero(np.diff(flat)), mask.size]).tolist()


def packed(runs):
    text = ""
    for index, length in enumerate(runs):
        number, more = length - (runs[index - 2] if index > 2 else 0), True
        while more:
            number, group = divmod(number, 32)
            more = number != -(group // 16)
            text += chr(ord("0") + group + 32 * more)
    return text


@pytest.mark.parametrize("bbox", [{}, {"bbox": []}, {"bbox": None}], ids=["absent", "empty", "null"])
def test_polygons_without_a_bbox_give_their_extent(tmp_path, bbox):
    source = coco(
        tmp_path,
        {"segmentation": [[1, 1, 9, 9, 1, 9]], "bbox": [2, 2, 3, 3]},
        {"segmentation": [[10, 8, 20, 8, 20, 9], [30, 30, 50, 30, 40, 40]]} | bbox,
        {"segmentation": "not looked at", "bbox": [3, 3, 3, 3]},
        bbox | {"segmentation": [5, 6, 7.5, 6, 7, 9]},
    )
    assert boxes(source) == [("cat", 2, 2, 5, 5), BOX, ("cat", 3, 3, 6, 6), ("cat", 5, 6, 7.5, 9)]


@pytest.mark.parametrize("form", [list, packed])
def test_masks_without_a_bbox_give_their_extent(tmp_path, form):
    random = np.random.default_rng(0)
    masks = np.zeros((12, 80, 100), int)
    for mask in masks[2:]:
        top, left = random.integers(0, 50, 2)
        mask[top : top + 25, left : left + 40] = random.random((25, 40)) < random.random()
    masks[0] = 1
    masks[1, 70:, 3] = masks[1, :5, 4] = 1
    shapes = [{"segmentation": {"size": [80, 100], "counts": form(runs_of(mask))}} for mask in masks]
    extents = [("cat", x.min(), y.min(), x.max() + 1, y.max() + 1) for y, x in map(np.nonzero, masks)]
    assert boxes(coco(tmp_path, *shapes)) == extents


def test_real_segmentations_give_the_boxes_that_were_taken_away(tmp_path):
    (path,) = real_data("data/coco/train2017_50").rglob("instances_*.json")
    labels = json.loads(path.read_text())
    stated = {image["id"]: [] for image in labels["images"]}
    for annotation in labels["annotations"]:
        left, top, width, height = annotation.pop("bbox")
        stated[annotation["image_id"]].append((left, top, left + width, top + height))
    for image in labels["images"]:
        write(tmp_path / "data" / image["file_name"], next(path.parents[1].rglob(image["file_name"])).read_bytes())
    for record in records(build(write(tmp_path / "data" / path.name, json.dumps(labels)), tmp_path / "out")):
        found = [box[1:] for box in objects(record)]
        np.testing.assert_allclose(found, stated[int(record["image/source_id"])], rtol=0, atol=1.001)


def test_an_annotation_without_any_shape_is_dropped_and_noted(tmp_path):
    shapeless = {"bbox": [], "segmentation": []}
    folder = build(coco(tmp_path / "a", shapeless, {"bbox": [10, 8, 40, 32]}), tmp_path / "out")
    assert (objects(records(folder)[0]), counts(folder)["dropped"]) == ([BOX], {"no_area": 1})
    assert [note["place"] for note in notes(folder)] == ["annotation 1"]
    assert "no annotation has a `bbox`" in said(coco(tmp_path / "b", shapeless, {"caption": "A cat."}))


@pytest.mark.parametrize(
    "shape",
    [
        [[1, 2, 3]],
        [[1, 2, 3, None]],
        [[[1, 2], [3, 4]]],
        "text",
        {"size": [80, 100], "counts": [5, 5]},
        {"size": [80, 100], "counts": [8001, -1]},
        {"size": [80, 100], "counts": "o" * 20},
        {"size": [0, 0], "counts": [0, 1]},
        {"counts": [8000]},
    ],
)
def test_a_bad_segmentation_without_a_bbox_is_named(tmp_path, shape):
    source = coco(tmp_path, {"bbox": [10, 8, 40, 32]}, {"segmentation": shape})
    assert "annotation 2: it has no `bbox`, and its `segmentation` is neither" in said(source)


@pytest.mark.parametrize(
    "image",
    [
        {"coco_url": "http://images.example.org/train2017/a.jpg"},
        {"coco_url": "http://example.org/train2017/a.jpg", "file_name": "COCO_val2014_a.jpg", "neg_category_ids": []},
        {"coco_url": "http://example.org/images/17", "file_name": "a.jpg"},
    ],
    ids=["lvis 1", "lvis 0.5", "coco"],
)
def test_lvis_names_its_images_by_address(tmp_path, image):
    assert boxes(coco(tmp_path, {"bbox": [10, 8, 40, 32]}, image=image)) == [BOX]


ROW = "0 0.3 0.3 0.4 0.4"


@pytest.mark.parametrize("sixth", ["0", "0.93", "1", "17", "17.0", "-1"])
def test_a_score_or_a_track_may_follow_a_yolo_box(tmp_path, sixth):
    assert boxes(yolo(tmp_path, f"{ROW} {sixth}")) == [BOX]


@pytest.mark.parametrize("sixth", ["1.5708", "-1.5708", "-0.3", "37.5", "-45"])
def test_an_angle_after_a_yolo_box_is_named(tmp_path, sixth):
    message = said(yolo(tmp_path, f"{ROW} {sixth}"))
    assert f"a.txt:1: the sixth field, {sixth}, is neither a score nor a track; if it is an angle" in message


@pytest.mark.parametrize(
    ("points", "shape"),
    [
        ("-1 " * 10, [5, 2]),
        ("0 " * 10, [5, 2]),
        ("0.67 0.56 0.73 0.56 0.7 0.6 0.68 0.65 0.72 0.65", [5, 2]),
        ("0.67 0.56 2 0 0 0", [2, 3]),
    ],
    ids=["unknown", "zeros", "face", "visibility"],
)
def test_landmarks_do_not_pass_for_a_polygon(tmp_path, points, shape):
    row = "0 0.7 0.6 0.1 0.2 " + points
    assert "landmarks, not like a polygon; key points need `kpt_shape`" in said(yolo(tmp_path / "a", row))
    assert boxes(yolo(tmp_path / "b", row, f"kpt_shape: {shape}")) == [("cat", 65, 40, 75, 56)]


def test_a_polygon_around_its_first_vertex_is_still_one(tmp_path):
    row = "0 0.5 0.5 0.55 0.45 0.6 0.6 0.4 0.6 0.4 0.4"
    assert boxes(yolo(tmp_path, row)) == [("cat", 40, 32, 60, 48)]


def declaration(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>'


@pytest.mark.parametrize(
    ("name", "prolog", "encoding"),
    [
        ("行人", declaration("GBK"), "gbk"),
        ("猫", declaration("GBK"), "gbk"),  # These bytes are valid UTF-8 as well.
        ("ねこ", "\r\n<?xml version='1.0'\n encoding = 'Shift_JIS' ?>", "shift_jis"),
        ("€" * 300, declaration("windows-1252"), "cp1252"),
        ("猫", declaration("GBK"), "utf-8-sig"),
        ("猫", declaration("GBK"), "utf-16"),
        ("猫", declaration("UTF-16LE"), "utf-16-le"),
        ("猫", declaration("utf-16"), "utf-8"),
        ("猫", "<?xml version='1.0'?><!-- encoding='GBK' -->", "utf-8"),
    ],
    ids=["gbk", "gbk or utf-8", "spacing", "growth", "bom", "utf-16 bom", "no bom", "dotnet", "comment"],
)
def test_xml_is_decoded_as_its_bom_or_else_its_declaration_says(tmp_path, name, prolog, encoding):
    assert boxes(voc(tmp_path, voc_object(name=name), prolog, encoding)) == [(name, *BOX[1:])]


@pytest.mark.parametrize(
    ("prolog", "message"),
    [
        (declaration("Martian"), "a.xml:1: this system cannot convert from the encoding 'Martian'"),
        (declaration("US-ASCII"), "a.xml:2: byte 121 is not valid US-ASCII; mend the `encoding`"),
        ("", "a.xml:2: not valid XML: not well-formed (invalid token); save the file as UTF-8, or declare"),
    ],
)
def test_xml_that_is_not_as_declared_is_named(tmp_path, prolog, message):
    assert message in said(voc(tmp_path, voc_object(name="café"), prolog, "latin-1"))


@pytest.mark.parametrize("encoding", ["ANSI", "latin-1", "unicode"])
def test_plain_ascii_may_declare_anything(tmp_path, encoding):
    assert boxes(voc(tmp_path, voc_object(), declaration(encoding))) == [BOX]


@pytest.mark.parametrize(("saved_as", "warnings"), [("utf-8", 1), ("latin-1", 0)])
def test_a_declaration_that_may_be_stale_is_told_once(tmp_path, saved_as, warnings):
    source = voc(tmp_path, voc_object(name="café"), declaration("ISO-8859-1"), saved_as)
    write(source / "b.jpg", JPEG)
    write(source / "b.xml", (source / "a.xml").read_bytes())
    assert run("build", source, "--dry-run").stderr.count("is valid UTF-8 too") == warnings


def test_real_lvis_labels(tmp_path):
    labels = real_data("data/lvis/val_100/lvis_val_100.json").read_bytes()
    write(tmp_path / "data/lvis_val_100.json", labels)
    for image in json.loads(labels)["images"]:
        blank = image_bytes(np.zeros((image["height"], image["width"]), bool))
        write(tmp_path / "data/val2017" / f"{image['id']:012}.jpg", blank)
    found = [objects(record) for record in records(build(tmp_path / "data", tmp_path / "out"))]
    classes = Counter(box[0] for boxes in found for box in boxes)
    assert (len(found), sum(map(bool, found)), classes.total(), len(classes)) == (100, 93, 977, 190)
    assert classes.most_common(3) == [("banana", 87), ("cow", 51), ("carrot", 40)]
