"""Ultralytics' trainers with detrec's loader: `YOLO("yolo11n.yaml").train(data=..., trainer=DetectionTrainer)`.

`data` is a data.yaml, whose splits may also be built folders, or a folder of built splits.
"""

from __future__ import annotations

import functools
import importlib.util
import itertools
import json
import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from ultralytics.models.yolo import detect, obb, pose, segment

import detrec
import detrec.torch
from detrec import _native
from detrec._styles import to_file_name

__all__ = [
    "DetectionTrainer",
    "DetectionValidator",
    "OBBTrainer",
    "OBBValidator",
    "PoseTrainer",
    "PoseValidator",
    "SegmentationTrainer",
    "SegmentationValidator",
]

_RECIPE = (
    *("mosaic", "mixup", "copy_paste", "degrees", "translate", "scale", "shear", "perspective"),
    *("hsv_h", "hsv_s", "hsv_v", "flipud", "fliplr", "bgr"),
)
# What detrec cannot do, with the value that asks for none of it.
_REFUSED = {"cutmix": 0, "rect": False, "fraction": 1, "classes": None, "augmentations": None}
_SPLIT_WORDS = {"train": ("train",), "val": ("val", "valid", "validation"), "test": ("test",)}
_ANY_CLASSES = 10_000  # With single_cls, labels may have numbers that `data` does not name.
_CACHE_SHARE = 0.25  # Of the memory, for each of training and validation.


def _to_augment(hyp: Any) -> dict[str, Any]:
    return {"recipe": "yolo"} | {name: getattr(hyp, name) for name in _RECIPE}


def _check_honoured(args: Any, refused: Mapping[str, Any]) -> None:
    for name, neutral in refused.items():
        if getattr(args, name, neutral) != neutral:
            raise detrec.InvalidArgumentError(
                f"detrec cannot honour {name}={getattr(args, name)!r}; leave it at {neutral!r}"
            )
    if args.cache == "disk":
        raise detrec.InvalidArgumentError("detrec cannot honour cache='disk'; use 'ram', or none")


def _is_built(path: Any) -> bool:
    paths = path if isinstance(path, list) else [path]
    return all((Path(each) / "detrec.json").is_file() for each in paths)


def _shape_options(owner: Any) -> dict[str, Any]:
    """The load's arguments for the task of a trainer or a validator."""
    if owner._task == "segment":
        fields = ["instance_map"] if owner.args.overlap_mask else ["instance_map", "masks"]
        return {"fields": fields, "mask_stride": owner.args.mask_ratio}
    if owner._task == "pose":
        return {"fields": ["keypoints"], "flip_idx": owner.data.get("flip_idx") or None}
    return {"fields": ["rotated_boxes"]} if owner._task == "obb" else {}


def _describe_built(folder: Path, task: str) -> dict[str, Any]:
    """The data.yaml of a folder of built splits."""
    built = sorted(str(each.parent) for each in folder.resolve().glob("*/detrec.json"))
    data: dict[str, Any] = {}
    for split, words in _SPLIT_WORDS.items():
        if paths := [each for each in built if Path(each).name.rsplit("_", 1)[-1].lower() in words]:
            data[split] = paths
    if not {"train", "val"} <= data.keys():
        raise detrec.InvalidArgumentError(f"{folder}: expected built folders whose names end in _train and _val")
    fields = ["keypoints"] if task == "pose" else None
    frames = detrec.load(data["train"], 1, image=None, size=(32, 32), targets=False, boxes="xyxy", fields=fields)
    if fields:
        data["kpt_shape"] = [frames._facts["shapes"]["keypoints"], 3]
    return data | {"names": frames.classes}


def _write_yaml(path: Path, data: Mapping[str, Any]) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, ensure_ascii=False), encoding="utf-8")  # JSON is YAML too.
    return str(path)


class _Frames:
    """What the trainer asks of a loader's dataset. `place` is a split's value in `data`, as Ultralytics resolved it."""

    def __init__(self, place: Any, split: str, owner: Any) -> None:
        """`owner` is the trainer or the validator."""
        data = owner.data
        if data.get("channels", 3) != 3:
            raise detrec.InvalidArgumentError(f"detrec cannot honour channels={data['channels']}; it gives RGB")
        self.place, self.single_class, self.on_error = place, owner.args.single_cls, owner.on_error
        self.loader: _Loader | None = None
        self.names = [name for _, name in sorted(data["names"].items())]
        if _is_built(place):
            self.path = place
            return
        # The user's file could resolve to other folders under detrec's rules, and may repeat a name.
        self.names = [str(number) for number in range(_ANY_CLASSES if self.single_class else len(self.names))]
        described = {split: place, "names": self.names}
        described |= {key: data[key] for key in ("kpt_shape", "kpt_names") if data.get(key)}
        self.path = _write_yaml(
            Path(owner.save_dir) / f"detrec/{split}_{os.environ.get('RANK', 0)}/data.yaml", described
        )

    def check_classes(self, classes: list[str]) -> None:
        for number, (own, named) in enumerate(itertools.zip_longest(classes, self.names)):
            if own != named and not self.single_class:
                raise detrec.InvalidArgumentError(
                    f"{self.place}: its class {number} is {own!r}, but in `data` it is {named!r}"
                )

    @functools.cached_property
    def labels(self) -> list[dict[str, Any]]:
        """In the order of the frames' numbers. No picture is decoded for them."""
        labels = []
        options: dict[str, Any] = {"image": None, "boxes": "rel_cxcywh", "size": (640, 640), "fit": "stretch"}
        options |= {"targets": False, "on_error": self.on_error}
        batches = iter(detrec.load(self.path, 1024, **options))
        for batch in batches:
            for row in np.flatnonzero(batch["valid"]).tolist():
                classes = batch["labels"][row].astype(np.float32)[:, None] * (not self.single_class)
                name, shape = to_file_name(batch["frame_id"][row]), tuple(batch["source_size"][row].tolist())
                labels.append({"im_file": name, "shape": shape, "cls": classes, "bboxes": batch["boxes"][row]})
        if changed := {key: batches.counts[key] for key in ("dropped", "repaired") if batches.counts[key]}:
            warnings.warn(
                f"{self.place}: some boxes are not as labelled: {changed}; `detrec report` lists them", stacklevel=1
            )
        return labels

    @property
    def im_files(self) -> list[str]:
        return [each["im_file"] for each in self.labels]

    def __len__(self) -> int:
        return len(self.labels)

    def close_mosaic(self, hyp: Any) -> None:
        if self.loader is not None:
            self.loader.frames.set_augment(_to_augment(hyp) | {"mosaic": 0, "mixup": 0, "copy_paste": 0})


class _Sampler:
    """A number for each frame of this rank, which no other rank has. The validator makes ids of them."""

    def __init__(self, dataset: _Frames, loader: detrec.torch.Loader) -> None:
        self._dataset, self._loader = dataset, loader
        self.set_epoch = loader.set_epoch

    def _numbers(self) -> range:
        share = self._loader._find_rank()._options
        return range(share["rank"], len(self._dataset), share["world_size"])

    def __iter__(self) -> Iterator[int]:
        return iter(self._numbers())

    def __len__(self) -> int:
        return len(self._numbers())


class _Loader:
    """What the trainer asks of a DataLoader."""

    num_workers = 0

    def __init__(self, dataset: _Frames, batch_size: int, owner: Any, options: dict[str, Any]) -> None:
        side = owner.args.imgsz
        options |= {"size": (side, side) if isinstance(side, int) else side, "on_error": dataset.on_error}
        options["pin_memory"] = owner.device.type == "cuda"
        options["cache"] = int(_native.memory_share() * _CACHE_SHARE) if owner.args.cache else None
        options |= _shape_options(owner)
        self.frames = detrec.torch.Loader(dataset.path, batch_size, style="ultralytics", **options)
        points = self.frames.batches._facts.get("shapes", {}).get("keypoints")
        if points and points != owner.data["kpt_shape"][0]:
            raise detrec.InvalidArgumentError(
                f"{dataset.place}: its objects have {points} key points, but `kpt_shape` is {owner.data['kpt_shape']}"
            )
        dataset.check_classes(self.frames.batches.classes)
        self.dataset, self.batch_size = dataset, batch_size
        self.drop_last = options.get("drop_remainder", False)
        self._is_validation = "augment" not in options
        self.sampler = _Sampler(dataset, self.frames)
        dataset.loader = self

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.frames:
            if self.dataset.single_class:
                for key in batch.keys() & {"cls", "sem_masks"}:
                    batch[key].zero_()
            # A blank that only keeps the ranks in step must not count as a picture without objects.
            if not self._is_validation or batch._origin.arrays["valid"].any():
                yield batch
        if skipped := self.frames.counts["skipped"]:
            warnings.warn(
                f"{self.dataset.place}: damaged frames were skipped ({skipped}); `detrec verify` lists them",
                stacklevel=1,
            )

    def reset(self) -> None:
        """Each pass starts with the augmentation of its time, so there is nothing to reset."""


class DetectionTrainer(detect.DetectionTrainer):  # type: ignore[misc, unused-ignore]
    """Trains and validates on detrec's batches, and refuses a hyper-parameter that it cannot honour."""

    on_error: Literal["fail", "skip"] = "fail"
    """With "skip", in a subclass, a damaged frame is a warning."""
    _task = "detect"

    def get_dataset(self) -> dict[str, Any]:
        _check_honoured(self.args, _REFUSED)
        if self.args.copy_paste:
            has_outlines = self._task in ("segment", "obb")
            _check_honoured(self.args, {"copy_paste_mode": "flip"} if has_outlines else {"copy_paste": 0})
        if importlib.util.find_spec("albumentations"):
            warnings.warn("detrec's trainer leaves out the blur, grey and CLAHE that Albumentations adds", stacklevel=1)
        if Path(self.args.data).is_dir() and any(Path(self.args.data).glob("*/detrec.json")):
            # The last validation reads `data` again, as a YAML file.
            described = _describe_built(Path(self.args.data), self._task)
            self.args.data = _write_yaml(Path(self.save_dir) / "data.yaml", described)
        data: dict[str, Any] = super().get_dataset()
        return data

    def build_dataset(self, img_path: Any, mode: str = "train", batch: int | None = None) -> _Frames:
        return _Frames(img_path, mode, self)

    def get_dataloader(self, dataset_path: Any, batch_size: int = 16, rank: int = 0, mode: str = "train") -> _Loader:
        options: dict[str, Any] = {"rank": 0, "world_size": 1} if rank < 0 else {}
        if mode == "train":
            options |= {"augment": _to_augment(self.args), "shuffle": True, "seed": self.args.seed}
            options["drop_remainder"] = bool(self.args.compile)
            # The trainer names the epoch only under DDP, and a resumed run must not start over.
            self.add_callback("on_train_epoch_start", _name_epoch)
        else:
            options["rect"] = {"stride": self.stride}
        return _Loader(self.build_dataset(dataset_path, mode), batch_size, self, options)


def _name_epoch(trainer: Any) -> None:
    if isinstance(trainer.train_loader, _Loader):
        trainer.train_loader.frames.set_epoch(trainer.epoch)


class DetectionValidator(detect.DetectionValidator):  # type: ignore[misc, unused-ignore]
    """For `model.val(validator=DetectionValidator)`, with a data.yaml whose splits may be built folders."""

    on_error: Literal["fail", "skip"] = "fail"
    _task = "detect"

    def get_dataloader(self, dataset_path: Any, batch_size: int) -> _Loader:
        _check_honoured(self.args, {name: _REFUSED[name] for name in ("fraction", "classes")})
        frames = _Frames(dataset_path, "val", self)
        if len(self.names or ()) < len(frames.names) and not self.args.single_cls:
            raise detrec.InvalidArgumentError(f"the model has fewer classes than the {len(frames.names)} of `data`")
        options: dict[str, Any] = {"rank": 0, "world_size": 1, "rect": self.args.rect and {"stride": self.stride}}
        return _Loader(frames, batch_size, self, options)


class SegmentationTrainer(DetectionTrainer, segment.SegmentationTrainer):  # type: ignore[misc, unused-ignore]
    """A DetectionTrainer for masks."""

    _task = "segment"


class PoseTrainer(DetectionTrainer, pose.PoseTrainer):  # type: ignore[misc, unused-ignore]
    """A DetectionTrainer for key points."""

    _task = "pose"


class OBBTrainer(DetectionTrainer, obb.OBBTrainer):  # type: ignore[misc, unused-ignore]
    """A DetectionTrainer for oriented boxes."""

    _task = "obb"


class SegmentationValidator(DetectionValidator, segment.SegmentationValidator):  # type: ignore[misc, unused-ignore]
    """A DetectionValidator for masks."""

    _task = "segment"


class PoseValidator(DetectionValidator, pose.PoseValidator):  # type: ignore[misc, unused-ignore]
    """A DetectionValidator for key points."""

    _task = "pose"


class OBBValidator(DetectionValidator, obb.OBBValidator):  # type: ignore[misc, unused-ignore]
    """A DetectionValidator for oriented boxes."""

    _task = "obb"
