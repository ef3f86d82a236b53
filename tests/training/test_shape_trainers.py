"""Masks, key points and oriented boxes under torchvision, Hugging Face and Ultralytics."""

import copy

import painted
import pytest
import torch
import torchvision.models.detection as models
import transformers
import yaml
from PIL import Image
from pycocotools.coco import COCO
from support import build, real_data
from ultralytics import YOLO
from ultralytics.cfg import get_cfg
from ultralytics.data import build_yolo_dataset
from ultralytics.data.utils import check_det_dataset

import detrec
from detrec import ultralytics as ours
from detrec.torch import Loader

TASKS = {
    "segment": ("yolo/coco8-seg/coco8-seg.yaml", "yolo11n-seg.yaml", ours.SegmentationTrainer, "masks"),
    "pose": ("yolo/coco8-pose/coco8-pose.yaml", "yolo11n-pose.yaml", ours.PoseTrainer, "keypoints"),
    "obb": ("obb/dota8/dota8.yaml", "yolo11n-obb.yaml", ours.OBBTrainer, "oriented"),
}
OPTIONS = {"epochs": 2, "close_mosaic": 1, "imgsz": 128, "batch": 4, "amp": False, "plots": False, "device": "cpu"}
STILL = dict.fromkeys(["mosaic", "hsv_h", "hsv_s", "hsv_v", "scale", "translate", "fliplr"], 0.0)


def data_of(task, folder):
    """A copy by links, since Ultralytics writes its cache among the labels."""
    file = real_data("data/" + TASKS[task][0])
    for path in [*file.parent.glob("images/*/*"), *file.parent.glob("labels/*/*.txt")]:
        (link := folder / "set" / path.relative_to(file.parent)).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    described = {key: value for key, value in yaml.safe_load(file.read_text()).items() if key != "download"}
    (folder / "set/data.yaml").write_text(yaml.safe_dump(described | {"path": str(folder / "set")}))
    return folder / "set/data.yaml"


@pytest.mark.parametrize(
    ("make", "painter", "field", "options"),
    [
        (models.maskrcnn_resnet50_fpn, painted.solids, "masks", {}),
        (models.keypointrcnn_resnet50_fpn, painted.dots, "keypoints", {"num_keypoints": 4}),
    ],
)
def test_a_model_of_torchvision_takes_a_step(tmp_path, make, painter, field, options):
    torch.manual_seed(0)
    loader = Loader(painted.make(tmp_path, painter, 2), 2, style="torchvision", fields=[field], augment={"flip": 0.5})
    options |= {"min_size": 64, "max_size": 96, "box_batch_size_per_image": 8}
    model = make(weights=None, weights_backbone=None, num_classes=4, **options)
    head = model.roi_heads.mask_predictor if field == "masks" else model.roi_heads.keypoint_predictor
    before = copy.deepcopy(next(head.parameters()))
    images, targets = next(iter(loader))
    loss = sum(model(images, targets).values())
    loss.backward()
    torch.optim.SGD(model.parameters(), 0.01).step()
    assert loss.isfinite() and not torch.equal(before, next(head.parameters()))
    if field == "masks":
        assert torch.equal(targets[1]["masks"][:2], images[1][:2].byte())


@pytest.mark.parametrize("style", [None, "torchvision", "ultralytics"])
def test_masks_lie_in_the_tensors_that_pinning_gives(tmp_path, monkeypatch, style):
    """Ordinary memory stands in for pinned."""
    given = []
    monkeypatch.setattr(
        "detrec.torch._pinned_bytes", lambda count: given.append(torch.empty(count, dtype=torch.uint8)) or given[-1]
    )
    options = {"size": (640, 640), "fields": ["masks"], "style": style} | ({} if style else {"boxes": "xyxy"})
    batch = next(iter(Loader(painted.make(tmp_path, painted.solids, 2), 2, pin_memory=True, **options)))
    masks = batch[1][1]["masks"] if style == "torchvision" else batch["masks"][1]
    assert masks.any() and masks.untyped_storage().data_ptr() in [each.data_ptr() for each in given]


def test_hugging_faces_masks_are_those_of_its_processor():
    coco = real_data("data/coco/train2017_50")
    truth = COCO(coco / "annotations/instances_train2017.json")
    batch = next(iter(Loader(coco, 2, style="huggingface", fields=["masks"])))
    ids = [int(each["image_id"]) for each in batch["labels"]]
    wanted = transformers.DetrImageProcessor()(
        [Image.open(coco / "train2017" / truth.imgs[each]["file_name"]).convert("RGB") for each in ids],
        annotations=[{"image_id": each, "annotations": truth.imgToAnns[each]} for each in ids],
        return_segmentation_masks=True,
        return_tensors="pt",
    )
    for found, theirs in zip(batch["labels"], wanted["labels"], strict=True):
        first, second = found["masks"].bool(), theirs["masks"].bool()
        assert first.shape == second.shape and (first & second).sum() > 0.97 * (first | second).sum()


@pytest.mark.parametrize(
    ("task", "changes"),
    [("segment", {"copy_paste": 0.5, "plots": True}), ("pose", {"degrees": 10.0}), ("obb", {"copy_paste": 0.5})],
    ids=str,
)
def test_ultralytics_trains(tmp_path, task, changes):
    model = YOLO(TASKS[task][1])
    model.train(data=str(data_of(task, tmp_path)), trainer=TASKS[task][2], project=tmp_path, **(OPTIONS | changes))
    trainer = model.trainer
    assert isinstance(trainer.train_loader, ours._Loader) and trainer.validator.seen == 4 and trainer.loss.isfinite()
    assert f"metrics/mAP50({dict(segment='M', pose='P', obb='B')[task]})" in trainer.metrics


@pytest.mark.parametrize(("task", "changes"), [("segment", {"overlap_mask": False}), ("pose", {})], ids=str)
def test_ultralytics_trains_on_built_folders(tmp_path, task, changes):
    build(data_of(task, tmp_path), tmp_path / "out", keep=[TASKS[task][3]])
    model, options = YOLO(TASKS[task][1]), OPTIONS | {"epochs": 1, "close_mosaic": 0} | changes
    model.train(data=str(tmp_path / "out"), trainer=TASKS[task][2], project=tmp_path, **options)
    assert model.trainer.validator.seen == 4 and model.trainer.loss.isfinite()


@pytest.mark.parametrize(
    ("task", "validator"),
    [("segment", ours.SegmentationValidator), ("pose", ours.PoseValidator), ("obb", ours.OBBValidator)],
)
def test_a_validator_sees_what_the_stock_one_sees(tmp_path, task, validator):
    options = {"data": data_of(task, tmp_path), "imgsz": 128, "plots": False, "project": tmp_path, "device": "cpu"}
    found, wanted = YOLO(TASKS[task][1]).val(validator, **options), YOLO(TASKS[task][1]).val(**options)
    assert found.nt_per_class.tolist() == wanted.nt_per_class.tolist() and found.nt_per_class.sum() > 0


def test_the_names_of_key_points_pair_them_for_a_trainer(tmp_path):
    data = yaml.safe_load(data_of("pose", tmp_path).read_text())
    flip_idx, data["flip_idx"] = data["flip_idx"], []
    sides = ["middle" if own == other else "left" if own < other else "right" for own, other in enumerate(flip_idx)]
    data["kpt_names"] = {0: [f"{side} {'x' * (1 + min(own, flip_idx[own]))}" for own, side in enumerate(sides)]}
    (tmp_path / "named.yaml").write_text(yaml.safe_dump(data))
    overrides = OPTIONS | {"model": TASKS["pose"][1], "data": str(tmp_path / "named.yaml"), "project": str(tmp_path)}
    trainer = ours.PoseTrainer(overrides=overrides)
    trainer.setup_model()
    assert next(iter(trainer.get_dataloader(trainer.data["train"], 2, -1)))["keypoints"].shape[1:] == (17, 3)


def test_copy_paste_from_other_pictures_is_refused(tmp_path):
    options = OPTIONS | {"copy_paste": 0.5, "copy_paste_mode": "mixup", "project": tmp_path}
    with pytest.raises(detrec.InvalidArgumentError, match="cannot honour copy_paste_mode='mixup'"):
        YOLO("yolo11n-seg.yaml").train(
            data=str(data_of("segment", tmp_path)), trainer=ours.SegmentationTrainer, **options
        )


def pairs_of_frames(task, mode, folder):
    """Ultralytics' own frames, each with ours."""
    data = data_of(task, folder)
    overrides = OPTIONS | STILL | {"model": TASKS[task][1], "data": str(data), "project": str(folder), "imgsz": 640}
    trainer = TASKS[task][2](overrides=overrides)
    trainer.stride = 32
    described = check_det_dataset(data, autodownload=False)
    settings = get_cfg(overrides=STILL | {"task": task})
    for split in "train", "val":
        found = {batch["im_file"][0][:-4]: batch for batch in trainer.get_dataloader(described[split], 1, -1, mode)}
        dataset = build_yolo_dataset(settings, described[split], 1, described, mode, rect=mode == "val")
        for index in range(len(dataset)):
            theirs = dataset[index]
            yield theirs, found[theirs["im_file"].rsplit("/", 1)[1][:-4]]


@pytest.mark.parametrize("mode", ["train", "val"])
def test_key_points_are_those_of_ultralytics(tmp_path, mode):
    for theirs, found in pairs_of_frames("pose", mode, tmp_path):
        torch.testing.assert_close(found["bboxes"], theirs["bboxes"], atol=1e-5, rtol=0)
        assert torch.equal(found["keypoints"][..., 2], theirs["keypoints"][..., 2])
        labelled = theirs["keypoints"][..., 2] > 0
        torch.testing.assert_close(found["keypoints"][labelled], theirs["keypoints"][labelled], atol=1e-5, rtol=0)


@pytest.mark.parametrize("mode", ["train", "val"])
def test_oriented_boxes_are_those_of_ultralytics(tmp_path, mode):
    for theirs, found in pairs_of_frames("obb", mode, tmp_path):
        assert torch.equal(found["cls"], theirs["cls"])
        own, wanted = found["bboxes"], theirs["bboxes"]
        # Corners that are no rectangle can have two smallest ones round them.
        is_tie = (own[:, 4] - wanted[:, 4]).abs() > 1e-3
        torch.testing.assert_close(own[~is_tie], wanted[~is_tie], atol=1e-3, rtol=0)
        torch.testing.assert_close(own[is_tie, 2:4].prod(1), wanted[is_tie, 2:4].prod(1), atol=0, rtol=1e-3)
        assert is_tie.float().mean() < 0.1


@pytest.mark.parametrize("mode", ["train", "val"])
def test_masks_are_those_of_ultralytics_but_for_their_rims(tmp_path, mode):
    for theirs, found in pairs_of_frames("segment", mode, tmp_path):
        assert found["masks"].shape == theirs["masks"].shape and found["masks"].dtype == theirs["masks"].dtype
        # Two masks of nearly one area may be sorted the other way round.
        order = torch.cdist(found["bboxes"], theirs["bboxes"]).argmin(1)
        assert torch.equal(found["cls"], theirs["cls"][order]) and sorted(order.tolist()) == list(range(len(order)))
        torch.testing.assert_close(found["bboxes"], theirs["bboxes"][order], atol=1e-5, rtol=0)
        own, wanted = torch.cat([torch.tensor([0]), order + 1])[found["masks"].long()], theirs["masks"].float()
        lowest, highest = (sign * torch.max_pool2d(sign * wanted, 3, 1, 1) for sign in (-1, 1))
        # Their rule also closes a slit that is a pixel wide.
        assert ((own != wanted) & (lowest == highest)).sum() <= 2 and (own == wanted).float().mean() > 0.98
        same = (own == wanted) & (own > 0)
        assert torch.equal(found["sem_masks"][same], theirs["sem_masks"].reshape(same.shape)[same])


def test_the_loss_does_not_read_the_class_of_the_background(tmp_path):
    """There, Ultralytics' `sem_masks` has some object's class, and ours has 0."""
    model = YOLO("yolo26n-seg.yaml").model.train()
    model.args = get_cfg()
    batch = next(
        iter(
            Loader(
                data_of("segment", tmp_path),
                2,
                split="val",
                style="ultralytics",
                size=(64, 64),
                fields=["instance_map"],
            )
        )
    )
    batch["img"] = batch["img"] / 255
    losses = [
        model.loss(batch | {"sem_masks": torch.where(where, 7, batch["sem_masks"])})[0].sum()
        for where in (torch.tensor(False), batch["masks"] == 0, batch["masks"] > 0)
    ]
    assert losses[0] == losses[1] != losses[2]
