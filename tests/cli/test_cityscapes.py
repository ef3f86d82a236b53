import json

import numpy as np
from support import build, counts, image_bytes, manifest, noise, objects, records, refusal, run, write


def polygon(label, left, top, right, bottom, **more):
    return {"label": label, "polygon": [[left, top], [right, top + 1], [left + 1, bottom]], **more}


def add_frame(root, split, city, things, ids=None):
    stem = f"{split}/{city}/{city}_000000_000019"
    write(root / f"leftImg8bit/{stem}_leftImg8bit.png", image_bytes(noise(40, 100)))
    write(
        root / f"gtFine/{stem}_gtFine_polygons.json", json.dumps({"imgHeight": 40, "imgWidth": 100, "objects": things})
    )
    if ids is not None:
        write(root / f"gtFine/{stem}_gtFine_instanceIds.png", image_bytes(ids))
    return root


def test_id_images_give_visible_boxes_and_polygons_their_extents(tmp_path):
    ids = np.full((40, 100), 7, np.uint16)
    ids[10:30, 10:50], ids[5:35, 40:60], ids[0:4, 90:100], ids[36:, :5] = 26000, 24001, 26, 29000
    things = [
        polygon("car", -5, 10, 50, 30),
        polygon("cargroup", 60, 5, 70, 9),
        polygon("polegroup", 1, 1, 9, 9),
        polygon("bus", 1, 1, 9, 9, deleted=1),
    ]
    add_frame(tmp_path / "data", "train", "aachen", things, ids)
    add_frame(tmp_path / "data", "train", "zürich", things)
    add_frame(tmp_path / "data", "test", "berlin", [polygon("ego vehicle", 1, 1, 9, 9)])
    warnings = run("build", tmp_path / "data", "-o", tmp_path / "out").stderr
    assert "id images for 1 frames, and the polygons' extents for 1" in warnings and "'test' has no labels" in warnings

    folder = tmp_path / "out/cityscapes_train"
    visible, extents = records(folder)
    assert objects(visible) == [("car", 90, 0, 100, 4), ("person", 40, 5, 60, 35), ("car", 10, 10, 40, 30)]
    assert objects(extents) == [("car", 0, 10, 50, 30), ("car", 60, 5, 70, 9)]
    assert (visible["image/object/is_crowd"], extents["image/object/is_crowd"]) == ([1, 0, 0], [0, 1])
    assert (counts(folder)["left_out"], counts(folder)["repaired"]) == ({"caravan": 1, "polegroup": 1}, {"clipped": 1})
    assert [shard["name"] for shard in manifest(folder)["shards"]] == [
        "aachen_shard_00000.tfrecord",
        "zürich_shard_00000.tfrecord",
    ]
    assert manifest(folder)["classes"] == ["person", "rider", "car", "truck", "bus", "train", "motorcycle", "bicycle"]
    tensors = build(tmp_path / "data", tmp_path / "tensors", layout="tensors", size=[8, 8])
    assert counts(tensors)["dropped"] == {"crowd": 2, "region": 2}


def test_faults_are_named(tmp_path):
    source = add_frame(tmp_path / "a", "val", "ulm", [{"label": "car", "polygon": [[1, 2], [3]]}])
    assert "polygons.json: object 1: it needs" in refusal(source, tmp_path / "out")
    source = add_frame(tmp_path / "b", "val", "ulm", [], np.zeros((40, 100), np.uint8))
    assert "instanceIds.png: cannot read it as a 16-bit image" in refusal(source, tmp_path / "out")
