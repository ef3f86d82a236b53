"""Each format's own tools read what `export` writes, with the counts of its accounts."""

import numpy as np
import pytest
import torchvision
from pycocotools.coco import COCO
from support import real_data
from ultralytics.cfg import get_cfg
from ultralytics.data import build_yolo_dataset
from ultralytics.data.utils import check_det_dataset

import detrec

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
PICTURES = "data/coco/train2017_50"


def totals(counts):
    return counts["frames_written"], counts["boxes_written"]


def test_masks_survive_coco_to_records_to_coco(tmp_path):
    detrec.build(real_data(PICTURES), output=tmp_path / "out", settings={"keep": ["masks"], "ids": "source"})
    [(split, counts)] = detrec.export(tmp_path / "out", tmp_path / "coco", "coco")["splits"].items()
    truth = COCO(real_data(PICTURES) / "annotations/instances_train2017.json")
    found = COCO(tmp_path / f"coco/annotations/instances_{split}.json")
    assert (len(found.imgs), len(found.anns)) == totals(counts) == (len(truth.imgs), len(truth.anns))
    for image_id, annotations in truth.imgToAnns.items():
        for own, wanted in zip(found.imgToAnns[image_id], annotations, strict=True):
            np.testing.assert_array_equal(found.annToMask(own), truth.annToMask(wanted))
            assert (own["category_id"], own["iscrowd"]) == (wanted["category_id"], wanted["iscrowd"])
    assert len(
        torchvision.datasets.CocoDetection(
            tmp_path / "coco" / split, tmp_path / f"coco/annotations/instances_{split}.json"
        )[0][1]
    )


@pytest.mark.parametrize(
    ("name", "task", "settings"),
    [
        (PICTURES, "detect", {}),
        (PICTURES, "segment", {}),
        ("data/masks/od_api_records", "segment", {}),
        ("data/yolo/coco8-pose", "pose", {}),
        ("data/obb/dota8", "obb", {"tile": {"size": [512, 512]}}),
    ],
    ids=str,
)
def test_ultralytics_reads_each_task(tmp_path, name, task, settings):
    report = detrec.export(real_data(name), tmp_path / "out", "yolo", task=task, settings=settings)
    described = check_det_dataset(tmp_path / "out/data.yaml", autodownload=False)
    assert list(described["names"].values()) == report["classes"]
    places = [described[key] for key in ("train", "val", "test") if described.get(key)]
    for place, counts in zip(places, report["splits"].values(), strict=True):
        labels = build_yolo_dataset(get_cfg(overrides={"task": task}), place, 1, described).labels
        assert (len(labels), sum(len(each["cls"]) for each in labels)) == totals(counts)


def test_torchvision_reads_voc(tmp_path):
    report = detrec.export(real_data(PICTURES), tmp_path / "VOCdevkit/VOC2012", "voc")
    found = [
        target["annotation"]["object"] for _, target in torchvision.datasets.VOCDetection(tmp_path, image_set="train")
    ]
    assert (len(found), sum(map(len, found))) == totals(report["splits"]["train2017"])


def test_torchvision_reads_kitti(tmp_path):
    report = detrec.export(real_data("data/voc/roboflow_cells"), tmp_path / "Kitti/raw", "kitti")
    found = [target for _, target in torchvision.datasets.Kitti(tmp_path)]
    assert (len(found), sum(map(len, found))) == totals(next(iter(report["splits"].values())))
