"""Each style against the real framework."""

import copy
import json
import pickle

import accelerate
import lightning
import numpy as np
import pytest
import rectangles
import torch
import torchvision.models.detection as models
import transformers
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import image_bytes, kitti_row, noise, real_data, write
from torch.utils.data import DataLoader

import detrec
import detrec.torch
from detrec.torch import IterableDataset, Loader

DETR = "facebook/detr-resnet-50"
STYLES = ["torchvision", "huggingface", "ultralytics"]


@pytest.fixture(scope="module")
def coco():
    return real_data("data/coco/train2017_50")


@pytest.fixture(scope="module")
def truth(coco):
    return COCO(coco / "annotations/instances_train2017.json")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return rectangles.make(tmp_path_factory.mktemp("frames"), 7)


def score(truth, results):
    evaluation = COCOeval(truth, truth.loadRes(json.loads(json.dumps(results))), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[0]


def objects_of(style, batch):
    """The boxes and the labels of each picture."""
    if style is None:
        return batch["boxes"], batch["labels"]
    if style == "ultralytics":
        own = [batch["batch_idx"] == picture for picture in range(len(batch["img"]))]
        return [batch["bboxes"][rows] for rows in own], [batch["cls"][rows, 0] for rows in own]
    targets, key = (batch[1], "labels") if style == "torchvision" else (batch["labels"], "class_labels")
    return [each["boxes"] for each in targets], [each[key] for each in targets]


@pytest.mark.parametrize("labels", [None, "source"])
@pytest.mark.parametrize("style", STYLES)
def test_a_batchs_own_boxes_score_one(coco, truth, style, labels):
    loader, results = Loader(coco, 4, style=style, labels=labels), []
    for batch in loader:
        boxes, classes = objects_of(style, batch)
        results += detrec.coco_results(loader, batch, boxes, [torch.ones(len(each)) for each in boxes], classes)
    assert score(truth, results) == pytest.approx(1)


@pytest.mark.parametrize("make", [models.fasterrcnn_resnet50_fpn, models.retinanet_resnet50_fpn])
@pytest.mark.parametrize("augment", [None, "ssd", "lsj"])
def test_a_model_of_torchvision_takes_a_step(folder, make, augment):
    torch.manual_seed(0)
    loader = Loader(folder, 4, style="torchvision", augment=augment, **({"size": (96, 96)} if augment == "lsj" else {}))
    model = make(
        weights=None, weights_backbone=None, num_classes=len(loader.batches.classes) + 1, min_size=96, max_size=160
    )
    before = copy.deepcopy(next(model.parameters()))
    loss = sum(model(*next(iter(loader))).values())
    loss.backward()
    torch.optim.SGD(model.parameters(), 0.01).step()
    assert loss.isfinite() and not torch.equal(before, next(model.parameters()))


def test_torchvision_gets_the_pictures_as_they_are(folder):
    images, targets = next(iter(Loader(folder, 4, style="torchvision")))
    for number, (image, target) in enumerate(zip(images, targets, strict=True)):
        pixels, boxes = rectangles.paint(number)
        np.testing.assert_allclose(image.permute(1, 2, 0), pixels / 255, atol=1e-6)
        np.testing.assert_allclose(target["boxes"], np.reshape(boxes, (-1, 5))[:, 1:], atol=1e-4)
        assert target["labels"].tolist() == [box[0] + 1 for box in boxes] and target["image_id"] == number


def process(processor, coco, truth, ids):
    images = [Image.open(coco / "train2017" / truth.imgs[each]["file_name"]).convert("RGB") for each in ids]
    annotations = [{"image_id": each, "annotations": truth.imgToAnns[each]} for each in ids]
    return processor(images=images, annotations=annotations, return_tensors="pt")


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: transformers.AutoImageProcessor.from_pretrained(DETR), {}),
        (transformers.RTDetrImageProcessor, {"size": (640, 640), "normalize": False}),
    ],
    ids=["DETR", "RT-DETR"],
)
def test_a_padded_batch_is_the_processors(coco, truth, make, options):
    processor = make()
    for ours in Loader(coco, 5, style="huggingface", labels="source", **options):
        theirs = process(processor, coco, truth, [int(each["image_id"]) for each in ours["labels"]])
        torch.testing.assert_close(ours["pixel_values"], theirs["pixel_values"], rtol=0, atol=2.01 / 255 / 0.224)
        assert torch.equal(ours["pixel_mask"], theirs.get("pixel_mask", torch.ones_like(ours["pixel_mask"])))
        for own, wanted in zip(ours["labels"], theirs["labels"], strict=True):
            torch.testing.assert_close(own, dict(wanted), rtol=1e-4, atol=1e-5)


def test_pretrained_detr_scores_as_with_its_own_processor(coco, truth):
    model = transformers.AutoModelForObjectDetection.from_pretrained(DETR).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(DETR, size={"shortest_edge": 480, "longest_edge": 640})
    loader = Loader(coco, 2, style="huggingface", labels="source", size={"shortest": 480, "longest": 640})
    ours, theirs = [], []
    with torch.inference_mode():
        for batch in loader:
            found = model(**batch)
            scores, labels = found.logits.softmax(-1)[..., :-1].max(-1)
            ours += detrec.coco_results(loader, batch, found.pred_boxes, scores, labels, relative_to="picture")

            ids = [int(each["image_id"]) for each in batch["labels"]]
            inputs = process(processor, coco, truth, ids)
            sizes = [each["orig_size"].tolist() for each in inputs["labels"]]
            found = model(inputs["pixel_values"], inputs["pixel_mask"])
            for image_id, each in zip(ids, processor.post_process_object_detection(found, 0, sizes), strict=True):
                for (x0, y0, x1, y1), label, confidence in zip(
                    *(each[key].tolist() for key in ("boxes", "labels", "scores")), strict=True
                ):
                    theirs.append(
                        {
                            "image_id": image_id,
                            "category_id": label,
                            "bbox": [x0, y0, x1 - x0, y1 - y0],
                            "score": confidence,
                        }
                    )
    found, wanted = score(truth, ours), score(truth, theirs)
    print(f"mAP {found:.4f} against {wanted:.4f}")
    assert wanted > 0.35 and found == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("style", STYLES)
def test_a_style_leaves_out_rows_that_fill_in_but_keeps_a_rank_in_step(folder, style):
    options = {"style": style, "size": (32, 32), "rank": 1, "world_size": 2}
    assert [len(objects_of(style, batch)[0]) for batch in Loader(folder, 2, **options)] == [2, 1]
    *_, last = Loader(folder, 1, **options)
    assert [len(boxes) for boxes in objects_of(style, last)[0]] == [0]


@pytest.mark.parametrize("style", STYLES)
def test_a_style_passes_through_workers_and_pickles_and_can_be_shown(folder, style, tmp_path):
    options = {"style": style, "size": (64, 64), "augment": {"recipe": "yolo", "window": 3}, "shuffle": True}
    loader = pickle.loads(pickle.dumps(Loader(folder, 2, **options)))
    for wanted, found in zip(
        loader, DataLoader(IterableDataset(folder, 2, **options), None, num_workers=2), strict=True
    ):
        torch.testing.assert_close(objects_of(style, found), objects_of(style, wanted))
    boxes, labels = objects_of(style, found)
    predictions = [{"boxes": boxes[0], "labels": labels[0], "scores": torch.ones(len(boxes[0]), requires_grad=True)}]
    report = detrec.show(found, tmp_path / "batch.png", predictions=predictions)
    assert sum(each["boxes"] for each in report["legend"]) == report["frames"][0]["predictions"] == len(boxes[0]) > 0


@pytest.mark.parametrize("move", [lightning.fabric.utilities.move_data_to_device, accelerate.utils.send_to_device])
@pytest.mark.parametrize("style", [*STYLES, None])
def test_a_batch_that_a_framework_has_moved_still_leads_to_its_source(folder, style, move):
    loader = Loader(folder, 4, style=style, size=(64, 64), **({} if style else {"boxes": "xyxy"}))
    batch = next(iter(loader))
    boxes, labels = objects_of(style, batch)
    arguments = boxes, [torch.ones(len(each)) for each in boxes], labels
    moved = move(batch, "meta")
    assert all(
        each.is_meta
        for each in (
            moved["boxes"] if not style else moved[0] if style == "torchvision" else [next(iter(moved.values()))]
        )
    )
    assert not boxes[1].is_meta and not objects_of(style, batch)[0][1].is_meta
    results = detrec.coco_results(loader, move(batch, "cpu"), *arguments)
    assert len(results) == 6 and results == detrec.coco_results(loader, batch, *arguments)


@pytest.mark.parametrize("style", ["huggingface", "ultralytics"])
@pytest.mark.parametrize(("first", "then"), [("rtdetr", None), ("lsj", None), (None, "yolo")])
def test_after_set_augment_a_style_gives_what_a_new_loader_would(folder, style, first, then):
    options = {"style": style, "size": (64, 64)} | ({"interpolation": "linear"} if then == "yolo" else {})
    changed, new = (Loader(folder, 7, augment=augment, **options) for augment in (first, then))
    changed.set_augment(then)
    torch.testing.assert_close(
        *([batch[key] for batch in each for key in batch if key != "im_file"] for each in (changed, new)),
        equal_nan=True,
    )
    assert torch.equal(changed.dataset[3]["image"], new.dataset[3]["image"])


def test_a_batch_is_not_moved_to_a_dtype(folder):
    with pytest.raises(TypeError):
        next(iter(Loader(folder, 2, style="huggingface", size=(8, 8)))).to(torch.bfloat16)


def test_a_picture_without_a_number_has_an_id_of_its_own(tmp_path):
    for name in ("1", "a"):
        write(tmp_path / f"training/image_2/{name}.png", image_bytes(noise(8, 8)))
        write(tmp_path / f"training/label_2/{name}.txt", kitti_row("Car", 1, 1, 5, 5))
    (_, targets), batch = (next(iter(Loader(tmp_path, 2, style=style, size=(8, 8)))) for style in STYLES[:2])
    assert [each["image_id"] for each in targets] == [1, "a"]
    assert [int(each["image_id"]) for each in batch["labels"]] == [1, -2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"style": "detectron2"}, "style must be one of"),
        ({"style": "torchvision", "boxes": "xywh"}, "needs boxes='xyxy'"),
        ({"style": "huggingface", "size": (8, 8), "fit": "letterbox"}, "top left"),
        ({"style": "ultralytics", "fields": ["cls"]}, "has its own 'cls'"),
        ({"style": "huggingface", "fields": "size"}, "has its own 'size'"),
        ({"labels": "source", "size": (8, 8)}, "needs a `style`"),
    ],
    ids=str,
)
def test_what_would_break_a_style_is_refused(folder, options, cause):
    with pytest.raises(detrec.InvalidArgumentError, match=cause):
        Loader(folder, 2, **options)


def test_images_are_written_into_the_tensors_that_pinning_gives(folder, monkeypatch):
    """Ordinary memory stands in for pinned."""
    given = []
    monkeypatch.setattr(
        detrec.torch, "_pinned_bytes", lambda count: given.append(torch.empty(count, dtype=torch.uint8)) or given[-1]
    )
    options = {"size": (96, 96), "style": "huggingface"}
    for found, wanted in zip(Loader(folder, 2, pin_memory=True, **options), Loader(folder, 2, **options), strict=True):
        torch.testing.assert_close(dict(found), dict(wanted))
        assert found["pixel_values"].untyped_storage().data_ptr() in [each.data_ptr() for each in given]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is an accelerator")
def test_pinning_without_an_accelerator_is_a_warning(folder):
    with pytest.warns(UserWarning, match="nothing is pinned"):
        assert len(list(Loader(folder, 4, size=(96, 96), pin_memory=True))) == 2
