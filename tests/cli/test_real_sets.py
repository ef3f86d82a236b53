"""Every public set builds with no config, and holds what its description says."""

import json
import tarfile
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support import SANITIZED, build, counts, image_bytes, objects, real_data, records, run, write

BOXES = {
    "kitti/object": 143,
    "kitti/tracking": 101,
    "coco/train2017_50": 470,
    "coco/cvat_10": 45,
    "voc/voc2012_10": 45,
    "voc/cvat_10": 45,
    "voc/voc2011_parts": 8,
    "voc/labelimg_raccoon": 8,
    "voc/roboflow_cells": 25,
    "yolo/darknet_cvat_10": 45,
    "yolo/coco8": 30,
    "yolo/coco8-seg": 30,
    "yolo/coco8-pose": 21,
    "tfrecord/od_api_raccoon": 44,
    "tfrecord/roboflow_chess": 376,
}


def by_image(folder):
    return {record["image/filename"]: objects(record) for record in records(folder)}


def assert_same_boxes(first, second, tolerance):
    assert first.keys() == second.keys()
    for name, boxes in first.items():
        unpaired = list(second[name])
        for box in boxes:
            nearest = min(unpaired, key=lambda other, box=box: np.abs(np.subtract(box[1:], other[1:])).max())
            assert nearest[0] == box[0]
            np.testing.assert_allclose(box[1:], nearest[1:], rtol=0, atol=tolerance)
            unpaired.remove(nearest)
        assert not unpaired


@pytest.mark.parametrize("layout", [[], ["--set", "layout=tensors", "--set", "size=[64, 64]", "--set", "targets={}"]])
@pytest.mark.parametrize("name", BOXES)
def test_builds_and_a_dry_run_foretells_it(tmp_path, name, layout):
    command = "build", real_data(f"data/{name}"), "-o", tmp_path / "out", "--json", *layout
    foretold = json.loads(run(*command, "--dry-run").stdout)["folders"]
    assert not (tmp_path / "out").exists()
    run(*command)
    built = [counts(folder) for folder in sorted((tmp_path / "out").iterdir())]
    assert sum(found["boxes_read"] for found in built) == BOXES[name]
    assert built == [folder["counts"] for folder in foretold]


def test_one_set_in_four_formats(tmp_path):
    names = [name for name in BOXES if name.endswith("_10")]
    sets = [by_image(build(real_data(f"data/{name}"), tmp_path / name)) for name in names]
    assert [sum(map(len, found.values())) for found in sets] == [45] * 4
    for i, first in enumerate(sets):
        for second in sets[:i]:
            assert_same_boxes(first, second, 1.01)


def test_polygons_give_their_boxes(tmp_path):
    boxes, polygons = (
        by_image(build(real_data(f"data/yolo/{name}"), tmp_path / name, "--split", "val"))
        for name in ("coco8", "coco8-seg")
    )
    assert_same_boxes(boxes, polygons, 0.05)


def test_flags(tmp_path):
    coco, voc = real_data("data/coco/train2017_50"), real_data("data/voc/voc2012_10")
    assert sum(sum(r["image/object/is_crowd"]) for r in records(build(coco, tmp_path / "a"))) == 5
    assert counts(build(coco, tmp_path / "b", layout="tensors", size=[8, 8]))["dropped"] == {"crowd": 5}
    assert sum(sum(r["image/object/difficult"]) for r in records(build(voc, tmp_path / "c"))) == 18
    assert counts(build(voc, tmp_path / "d", **{"datasets.voc.difficult": "drop"}))["dropped"] == {"difficult": 18}


@pytest.mark.skipif(SANITIZED, reason="thousands of frames take too long under a sanitizer")
def test_the_lectures_6977_records(tmp_path):
    source = tmp_path / "kitti"
    (source / "JPEGImages").mkdir(parents=True)
    with tarfile.open(real_data("data/kitti/all_frames_as_voc_xml.tar.gz")) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            xml = write(source / member.name, archive.extractfile(member).read())
            size = [int(ElementTree.parse(xml).findtext(f"size/{side}")) for side in ("width", "height")]
            blank = tmp_path / "{}x{}.png".format(*size)
            if not blank.exists():
                write(blank, image_bytes(Image.new("RGB", size)))
            (source / f"JPEGImages/{xml.stem}.png").symlink_to(blank)
    values = {"layout": "tensors", "size": [4, 13], "fit": "crop", "max_boxes": 20, "overflow": "skip"}
    folder = build(source, tmp_path / "out", **values, **{"datasets.voc.splits.train.frames": ":-500"})
    assert (counts(folder)["frames_read"], len(records(folder))) == (6981, 6977)
