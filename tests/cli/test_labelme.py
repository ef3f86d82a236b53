import json

import pytest
from support import build, counts, image_bytes, manifest, noise, notes, objects, real_data, records, refusal, write


def shape(label, kind, *points, **more):
    return {"label": label, "points": points, "group_id": None, "shape_type": kind} | more


def document(*shapes, **more):
    fields = {"version": "5.5.0", "flags": {}, "shapes": shapes, "imagePath": "a.png", "imageData": None}
    return json.dumps(fields | {"imageHeight": 40, "imageWidth": 100} | more, indent=2, ensure_ascii=False)


def make(root, text, name="a.json"):
    write(root / "data/a.png", image_bytes(noise(40, 100)))
    return write(root / "data" / name, text).parent


CAT = shape("cat", "rectangle", [50, 30], [10, 8])


def test_each_shape_with_an_area_gives_its_extent(tmp_path):
    text = document(
        CAT,
        shape("polygon", "polygon", [5, 9], [30, 2.5], [20, 20]),
        {"label": "old", "points": [[1, 1], [9, 2], [4, 7]]},
        shape("circle", "circle", [50, 20], [47, 24]),
        shape("mask", "mask", [60.5, 10], [69.5, 10], mask="AAAA"),
        shape("turned", "oriented_rectangle", [80, 10], [90, 20], [85, 25], [75, 15], difficult=True),
    )
    (record,) = records(build(make(tmp_path, text), tmp_path / "out"))
    assert objects(record) == [
        ("cat", 10, 8, 50, 30),
        ("polygon", 5, 2.5, 30, 20),
        ("old", 1, 1, 9, 7),
        ("circle", 45, 15, 55, 25),
        ("mask", 60, 10, 70, 11),
        ("turned", 75, 10, 90, 25),
    ]
    assert record["image/object/difficult"] == [0, 0, 0, 0, 0, 1]


def test_a_group_is_one_object_for_each_label(tmp_path):
    text = document(
        CAT | {"group_id": 0},
        shape("dog", "rectangle", [1, 1], [5, 5], group_id=0),
        shape("cat", "rectangle", [1, 1], [5, 5], group_id=1),
        shape("cat", "polygon", [60, 20], [70, 35], [65, 20], group_id=0),
        shape("cat", "point", [99, 39], group_id=0),
    )
    folder = build(make(tmp_path, text), tmp_path / "out")
    assert objects(records(folder)[0]) == [("cat", 10, 8, 70, 35), ("dog", 1, 1, 5, 5), ("cat", 1, 1, 5, 5)]
    assert counts(folder)["dropped"] == {"no_area": 1}


def test_regions_and_shapes_without_area_are_counted(tmp_path):
    flat = [
        shape("cat", kind, [i, 1], [30, 30]) for i, kind in enumerate(["line", "linestrip", "points", "polygon"], 1)
    ]
    text = document(CAT, CAT | {"label": "__ignore__"}, *flat, shape("cat", "polygon"))
    folder = build(make(tmp_path, text), tmp_path / "out")
    assert (counts(folder)["dropped"], manifest(folder)["classes"]) == ({"no_area": 5, "region": 1}, ["cat"])
    assert [note["reason"] for note in notes(folder)] == ["no_area"] * 5


def test_the_embedded_image_is_not_held_to_the_line_limit(tmp_path):
    source = make(tmp_path, document(CAT, imageData="QUJD" * 2_000_000))
    assert counts(build(source, tmp_path / "out", limits={"line_bytes": 1000}))["boxes_written"] == 1
    make(tmp_path, document(CAT | {"description": "x" * 1001}))
    assert "(limits.line_bytes)" in refusal(source, tmp_path / "other", limits={"line_bytes": 1000})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(tmp_path, encoding):
    text = document(CAT | {"label": "Kätzchen ", "shape_type": "Rectangle"}).replace("\n", "\r\n")
    (record,) = records(build(make(tmp_path, text.encode(encoding), "a.JSON"), tmp_path / "out"))
    assert objects(record) == [("Kätzchen", 10, 8, 50, 30)]


FAULTS = {
    "a.json: shape 2: it has no `label`": document(CAT, CAT | {"label": " "}),
    "a.json: shape 1: the shape_type 'cuboid' is not read": document(CAT | {"shape_type": "cuboid"}),
    "a.json: shape 1: it has no list of `points`": document(CAT | {"points": None}),
    "a.json: shape 1: each of its `points` must be [x, y]": document(CAT | {"points": [1, 2, 3, 4]}),
    "a.json: shape 1: a point's y is 'low'": document(CAT | {"points": [[1, 2], [3, "low"]]}),
    "a.json: shape 1: a circle has 2 points, but this has 1": document(shape("cat", "circle", [1, 1])),
    "a.json: it has no list of `shapes`": document(shapes=None),
    "a.json: imageWidth is 'wide'": document(CAT, imageWidth="wide"),
    "the image is 100x40, but a.json says 200x40": document(CAT, imageWidth=200),
    "a.json: line 24: not valid JSON": document(CAT)[:-9],
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_named(tmp_path, message):
    said = refusal(make(tmp_path, FAULTS[message]), tmp_path / "out")
    assert message in said and "on_error" in said


@pytest.mark.parametrize(
    "name, written, dropped",
    [
        ("voc_rectangles", {"person": 6, "bus": 2, "car": 1}, {}),
        # Of 18 polygons, two are one person and four are one sofa.
        ("voc_polygons", {"person": 6, "sofa": 1, "bus": 2, "chair": 1, "bottle": 1, "car": 1}, {"region": 2}),
        ("primitives", {"rectangle": 2, "circle": 1, "polygon": 1, "octagon": 1}, {"no_area": 3}),
    ],
)
def test_labelmes_own_examples(tmp_path, name, written, dropped):
    found = counts(build(real_data(f"data/labelme/{name}"), tmp_path / "out"))
    assert (found["by_class"], found["dropped"]) == (written, dropped)
