"""Each recipe against its owner's, over 3,000 frames made of the COCO pictures."""

import random

import numpy as np
import pytest
import torch
import torchvision
from PIL import Image
from support import real_data
from torchvision import tv_tensors
from torchvision.transforms import v2
from ultralytics.cfg import get_cfg
from ultralytics.data import build_yolo_dataset
from ultralytics.data.utils import check_det_dataset
from yolo_folders import write_yolo

import detrec

# At 640, these tests would take a quarter of CI's time.
REPEATS, SIDE, FILL = 60, 320, (123, 117, 104)


@pytest.fixture(scope="module")
def coco():
    return real_data("data/coco/train2017_50")


@pytest.fixture(scope="module")
def data(coco, tmp_path_factory):
    return write_yolo(tmp_path_factory.mktemp("yolo"), {"train": (coco, coco / "train2017")}, REPEATS)


def statistics(frames):
    """Each frame is uint8 [3, H, W], with its boxes as relative centres and sizes."""
    boxes, pictures = [], []
    for image, own_boxes in frames:
        # The border is the one flat area, whatever the recipe has done to its colour.
        sample = np.asarray(image)[:, 2::5, 2::5].astype(np.float32)
        _, counts = np.unique(np.tensordot([65536, 256, 1], sample, 1), return_counts=True)
        chroma = (sample.max(0) - sample.min(0)).mean()
        pictures.append([len(own_boxes), sample.mean(), sample.std((1, 2)).mean(), chroma, counts.max() / counts.sum()])
        boxes.append(np.asarray(own_boxes))
    assert len(pictures) >= 3000
    x, y, width, height = np.concatenate(boxes).T
    names = ["boxes a picture", "brightness", "contrast", "chroma", "share of border"]
    found = dict(zip(names, np.mean(pictures, 0), strict=True))
    found |= {"width": width.mean(), "height": height.mean(), "median side": np.median(np.sqrt(width * height))}
    return found | {"x": x.mean(), "y": y.mean(), "spread of x": x.std(), "spread of y": y.std()}


def assert_agree(ours, theirs):
    print({name: round(float(ours[name] / theirs[name]), 3) for name in ours})
    assert ours == pytest.approx(theirs, rel=0.05)


def our_frames(data, augment):
    """Three epochs, since the share of border has a standard error of 2% in one."""
    options = {"size": (SIDE, SIDE), "boxes": "rel_cxcywh", "image": "uint8", "channels_first": True, "shuffle": True}
    for batch in detrec.load(data, 16, split="train", augment=augment, epochs=3, **options):
        yield from zip(batch["image"], batch["boxes"], strict=True)


def seed_all():
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)


@pytest.mark.parametrize(
    "changes",
    [{}, {"degrees": 10, "shear": 2, "perspective": 0.0003, "mixup": 0.15, "flipud": 0.5}, {"mosaic": 0.0}],
    ids=str,
)
def test_yolo_is_that_of_ultralytics(data, changes):
    seed_all()
    described = check_det_dataset(data, autodownload=False)
    dataset = build_yolo_dataset(get_cfg(overrides={"imgsz": SIDE} | changes), described["train"], 16, described)
    samples = (dataset[index] for index in np.random.permutation(len(dataset)))
    theirs = statistics((sample["img"], sample["bboxes"]) for sample in samples)
    assert_agree(statistics(our_frames(data, {"recipe": "yolo"} | changes)), theirs)


def crop_and_pad(image, target):
    """The fixed-size crop of torchvision's reference, which is not in its package."""
    height, width = image.shape[1:]
    share = random.random()
    place = int(max(height - SIDE, 0) * share), int(max(width - SIDE, 0) * share), min(height, SIDE), min(width, SIDE)
    padding = [0, 0, SIDE - place[3], SIDE - place[2]]
    image = v2.functional.pad(v2.functional.crop(image, *place), padding, list(FILL))
    return image, target | {"boxes": v2.functional.pad(v2.functional.crop(target["boxes"], *place), padding)}


STEPS = {
    "ssd": [
        v2.RandomPhotometricDistort(),
        v2.RandomZoomOut(fill={tv_tensors.Image: FILL, "others": 0}),
        v2.RandomIoUCrop(),
        v2.RandomHorizontalFlip(),
        v2.Resize((SIDE, SIDE)),
        v2.SanitizeBoundingBoxes(),
    ],
    "lsj": [
        v2.ScaleJitter((SIDE, SIDE)),
        crop_and_pad,
        v2.RandomHorizontalFlip(),
        v2.SanitizeBoundingBoxes(),
    ],
}


def torchvision_frames(coco, steps):
    transform = v2.Compose(steps)
    for batch in detrec.load(coco, 1, image=None, size="source", boxes="xyxy"):
        file = coco / f"train2017/{batch['frame_id'][0].decode()}.jpg"
        source = tv_tensors.Image(Image.open(file).convert("RGB"))
        boxes = tv_tensors.BoundingBoxes(batch["boxes"][0], format="XYXY", canvas_size=source.shape[1:])
        for _ in range(REPEATS):
            image, target = transform(source, {"boxes": boxes, "labels": torch.from_numpy(batch["labels"][0])})
            yield image, torchvision.ops.box_convert(target["boxes"], "xyxy", "cxcywh") / SIDE


@pytest.mark.parametrize("recipe", list(STEPS))
def test_a_recipe_is_that_of_torchvision(coco, data, recipe):
    seed_all()
    assert_agree(statistics(our_frames(data, recipe)), statistics(torchvision_frames(coco, STEPS[recipe])))
