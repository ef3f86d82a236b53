import json

import pytest
from support import build, counts, image_bytes, manifest, noise, notes, objects, records, refusal, run, tree, write

JPEG = image_bytes(noise(40, 100), "jpeg")
CATEGORIES = [{"id": 90, "name": "칫솔"}, {"id": 0, "name": "zero"}, {"id": 5, "name": "bus"}]


def document(**changes):
    polygon = [[1.5, 2, 30, 4, 5, 60]]
    annotations = [
        {
            "segmentation": polygon,
            "image_id": 7,
            "category_id": 90,
            "bbox": [10, 5, 20.5, 10],
            "area": 150,
            "id": 2**40,
        },
        {
            "image_id": 7,
            "segmentation": {"counts": 'a]"\\}[', "size": [1, 2]},
            "category_id": 0,
            "bbox": [0, 0, 9, 9],
            "iscrowd": 1,
        },
    ]
    images = [{"id": 7, "file_name": "사진 1.jpg", "width": 100, "height": 40}, {"id": 3, "file_name": "b.jpg"}]
    return {
        "annotations": annotations,
        "info": {"a": ['"segmentation"']},
        "images": images,
        "categories": CATEGORIES,
    } | changes


def make(root, contents=None, file="annotations/instances_train.json", images="train"):
    for name in ("사진 1.jpg", "b.jpg"):
        write(root / images / name, JPEG)
    contents = contents or document()
    write(root / file, json.dumps(contents) if isinstance(contents, dict) else contents)
    return root


def test_a_record_has_what_the_file_says(tmp_path):
    folder = build(make(tmp_path / "data"), tmp_path / "out")
    first, second = records(folder)
    assert manifest(folder)["classes"] == ["zero", "bus", "칫솔"]
    assert objects(first) == [("칫솔", 10, 5, 30.5, 15), ("zero", 0, 0, 9, 9)]
    assert (first["image/object/class/label"], first["image/object/area"], first["image/object/is_crowd"]) == (
        [3, 1],
        [150, 81],
        [0, 1],
    )
    assert (first["image/encoded"], first["image/filename"].decode(), first["image/source_id"]) == (
        JPEG,
        "사진 1.jpg",
        b"7",
    )
    assert (objects(second), second["image/height"], second["image/source_id"]) == ([], 40, b"3")
    assert "item {\n  id: 3\n  name: '칫솔'\n}" in (folder / "label_map.pbtxt").read_text()


@pytest.mark.parametrize(
    ("file", "images", "path", "split"),
    [
        ("annotations/instances_val2017.json", "images/val2017", "", "val2017"),
        ("annotations/instances_default.json", "images", "", "default"),
        ("annotations/instances_val.json", "val", "annotations/instances_val.json", "val"),
        ("valid/_annotations.coco.json", "valid", "", "valid"),
        ("labels.json", "data", "", "train"),
        ("result.json", "", "result.json", "train"),
    ],
)
def test_layouts(tmp_path, file, images, path, split):
    folder = build(make(tmp_path / "set", None, file, images) / path, tmp_path / "out")
    assert (folder.name, counts(folder)["boxes_written"]) == (f"coco_{split}", 2)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + json.dumps(document(), indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
        json.dumps(document(), sort_keys=True, separators=(" , ", " : ")),
        json.dumps(document()).replace('"image_id": 7', '"image_id": "7"').replace('"id": 7', '"id": 7.0'),
        json.dumps(document(), ensure_ascii=False).encode("utf-16"),
        json.dumps(document())
        .replace('"b.jpg"', r'"C:\\old\\b.jpg"')
        .replace('"file_name": "\\', '"file_name": "/old/\\'),
        json.dumps(document()).replace("[1.5, ", "[" + "1.5, " * 200_000),
        json.dumps(document()).replace('"bus"', r'" bus\u00a0"'),
    ],
    ids=["bom", "order", "ids", "utf-16", "paths", "long polygon", "spaces"],
)
def test_the_way_it_is_saved_changes_nothing(tmp_path, saved):
    assert tree(build(make(tmp_path / "a", saved), tmp_path / "out a")) == tree(
        build(make(tmp_path / "b"), tmp_path / "out b")
    )


def test_no_annotation_is_lost_between_the_pieces_of_a_stream(tmp_path):
    annotations = [
        {"segmentation": [[0.5] * (i % 97)], "image_id": 7, "category_id": 5, "bbox": [i % 90, i // 90 * 0.25, 5, 5]}
        for i in range(9000)
    ]
    found = objects(records(build(make(tmp_path / "data", document(annotations=annotations)), tmp_path / "out"))[0])
    assert [box[1:3] for box in found] == [tuple(a["bbox"][:2]) for a in annotations]


def test_odd_ids(tmp_path):
    contents = json.loads(json.dumps(document()).replace(": 7,", ': "a_01",'))
    contents["annotations"].append({"image_id": 99, "category_id": 5, "bbox": [1, 1, 2, 2]})
    folder = build(make(tmp_path / "data", contents), tmp_path / "out")
    assert [(r["image/source_id"], r["image/original_id"]) for r in records(folder)] == [(b"1", b"a_01"), (b"2", b"3")]
    assert (counts(folder)["boxes_read"], counts(folder)["unmatched"]) == (2, {"labels_without_image": 1})
    assert [(note["place"], note["detail"]) for note in notes(folder)] == [("annotation 3", "no image has the id '99'")]


def test_placeholder_categories_are_no_classes(tmp_path):
    categories = [
        {"id": 0, "name": "things"},
        {"id": 1, "name": "background"},
        {"id": 90, "name": "cat", "supercategory": "things"},
    ]
    contents = document(categories=categories, annotations=document()["annotations"][:1])
    assert manifest(build(make(tmp_path / "data", contents), tmp_path / "out"))["classes"] == ["cat"]


def test_source_ids(tmp_path):
    source = make(tmp_path / "data")
    assert "'zero' the id 0" in refusal(source, tmp_path / "out", status=2, ids="source")
    folder = build(source, tmp_path / "out", ids="source", classes=["칫솔", "bus"])
    assert records(folder)[0]["image/object/class/label"] == [90]
    assert "id: 5\n  name: 'bus'" in (folder / "label_map.pbtxt").read_text()


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("[10, 5, 20.5, 10]", "[10, 5, null, 10]", "annotation 1: its `bbox` is not four finite numbers"),
        ('"category_id": 0', '"category_id": 4', "annotation 2: no category has the id '4'"),
        ('"id": 3', '"id": 7', "two images have the id 7"),
        ("20.5", "None", 'near `bbox": [10, 5, None, 10]'),
        ('"bus"}]}', '"bus"', "premature EOF"),
        ("b.jpg", "c.jpg", "c.jpg: the image is missing"),
        (".jpg", "x.jpg", "are in none of: "),
    ],
)
def test_faults_are_named(tmp_path, before, after, message):
    assert message in refusal(make(tmp_path / "data", json.dumps(document()).replace(before, after)), tmp_path / "out")


def test_a_folder_that_fits_two_formats_or_none(tmp_path):
    source = make(tmp_path / "data")
    write(source / "data.yaml", "train: train\nnames: [a]\n")
    assert "a COCO JSON file (coco) and with data.yaml" in refusal(source, tmp_path / "out", status=2)
    assert build(source, tmp_path / "out", "--format", "coco").name == "coco_train"
    message = run("build", source / "train", "-o", tmp_path / "none", status=1).stderr
    assert "no annotations found. Looked for the formats kitti, " in message and "The folder holds b.jpg" in message
    assert not (tmp_path / "none").exists()
