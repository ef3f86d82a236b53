"""The batches of torchvision, Hugging Face and Ultralytics. A style sets a load's defaults, and renames its arrays."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from detrec._batch import Origin, to_image_id
from detrec._errors import InvalidArgumentError
from detrec._tensors import to_tensor
from detrec._values import Ragged


def _moved(value: Any, move: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    if isinstance(value, torch.Tensor):
        return move(value)
    if not isinstance(value, dict | list):
        return value
    moved: Any = copy.copy(value)
    for key in value if isinstance(value, dict) else range(len(value)):
        moved[key] = _moved(moved[key], move)
    return moved


class _Styled:
    _origin: Origin

    def to(self, device: str | torch.device | int, *, non_blocking: bool = False) -> Any:
        """The batch on that device. Lightning and Accelerate call this, where they would else make a plain copy."""
        place = torch.device(device)  # It refuses a dtype, which would round the labels.
        return _moved(self, lambda tensor: tensor.to(place, non_blocking=non_blocking))


class StyledDict(_Styled, dict[str, Any]):
    pass


class StyledPair(_Styled, list[Any]):
    """A list, since a DataLoader would make a plain one of a tuple."""


class Style(NamedTuple):
    defaults: Callable[[Mapping[str, Any]], dict[str, Any]]
    """Given the caller's own options."""
    convert: Callable[[Origin], StyledDict | StyledPair]
    boxes: str
    keys: tuple[str, ...]
    """Those that it adds, beside a plain batch's."""
    first_label: int = 0


def field_list(options: Mapping[str, Any]) -> list[str]:
    fields = options.get("fields") or ()
    return [fields] if isinstance(fields, str) else list(fields)


def _recipe_of(options: Mapping[str, Any]) -> str | None:
    augment = options.get("augment")
    name = augment.get("recipe") if isinstance(augment, Mapping) else augment
    return name.lower() if isinstance(name, str) else None


def _has_own_geometry(options: Mapping[str, Any]) -> bool:
    return _recipe_of(options) in ("yolo", "lsj")


def _is_rect(options: Mapping[str, Any]) -> bool:
    return options.get("rect") not in (None, False)


def _is_fitted(options: Mapping[str, Any]) -> bool:
    """Whether `fit` brings a picture to its size, now or once a recipe is switched off."""
    is_pair = not isinstance(options.get("size"), str | Mapping)
    return is_pair and not _is_rect(options)


def _field_names(origin: Origin) -> list[str]:
    """Those that have a row for each object."""
    lists = [key for key, value in origin.arrays.items() if isinstance(value, Ragged)]
    return [key for key in lists if key not in ("boxes", "labels", "crowd", "difficult", "area")]


def _objects(origin: Origin, row: int) -> dict[str, torch.Tensor]:
    arrays = origin.arrays
    start, end = arrays["boxes"].row_splits[row : row + 2]
    fields = {key: to_tensor(arrays[key].values)[start:end] for key in _field_names(origin)}
    if "instance_map" in arrays:
        fields["instance_map"] = arrays["instance_map"][row]
    return fields | {
        "boxes": torch.from_numpy(arrays["boxes"][row]),
        "labels": torch.from_numpy(origin.labels_of(arrays["labels"][row])),
        "area": torch.from_numpy(arrays["area"][row]),
        "iscrowd": torch.from_numpy(arrays["crowd"][row].astype(np.int64)),
    }


def _images(origin: Origin) -> torch.Tensor:
    images: torch.Tensor = origin.arrays["image"]
    # Rows that only fill in come last, so a slice mostly spares the copy.
    return images[: len(origin.rows)] if origin.rows[-1] == len(origin.rows) - 1 else images[list(origin.rows)]


def _torchvision_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
    return {"image": "unit"} | ({} if _has_own_geometry(options) else {"size": "source"})


def _to_torchvision(origin: Origin) -> StyledPair:
    images, targets = [], []
    for row in origin.rows:
        image, (height, width) = origin.arrays["image"][row], origin.arrays["image_size"][row].tolist()
        objects = _objects(origin, row)
        if origin.description["own_sizes"] and height:
            image, stride = image[:, :height, :width], origin.description.get("mask_stride", 1)
            for key in objects.keys() & {"masks", "instance_map"}:
                objects[key] = objects[key][..., : math.ceil(height / stride), : math.ceil(width / stride)]
        images.append(image)
        targets.append(objects | {"image_id": to_image_id(origin.arrays["source_id"][row])})
    return StyledPair((images, targets))


def _huggingface_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
    if _is_rect(options) or options.get("fit") == "letterbox":
        raise InvalidArgumentError("Hugging Face's models need the picture at the top left: use fit='pad'")
    defaults: dict[str, Any] = {"image": "unit", "normalize": "imagenet"}
    if not _has_own_geometry(options):
        defaults["size"] = {"shortest": 800, "longest": 1333}
    if _recipe_of(options) != "yolo":  # Its warp needs the linear one.
        defaults["interpolation"] = "antialias"
    return defaults | ({"fit": "stretch"} if _is_fitted(defaults | dict(options)) else {})


def _to_huggingface(origin: Origin) -> StyledDict:
    images, labels = _images(origin), []
    mask = torch.zeros((len(images), *images.shape[2:]), dtype=torch.int64)
    for own_mask, row in zip(mask, origin.rows, strict=True):
        height, width = origin.arrays["image_size"][row].tolist()
        # A model cannot attend to nothing, so a row that only fills in is all picture.
        own_mask[: height or None, : width or None] = 1
        objects = _objects(origin, row)
        objects["class_labels"] = objects.pop("labels")
        sizes = {"size": torch.tensor(images.shape[2:]), "orig_size": origin.arrays["source_size"][row].long()}
        # A tensor cannot hold a name. A negative number in its place is no other picture's id.
        image_id = to_image_id(origin.arrays["source_id"][row])
        number = image_id if isinstance(image_id, int) else -1 - int(origin.arrays["frame_number"][row])
        labels.append(objects | sizes | {"image_id": torch.tensor([number])})
    return StyledDict(pixel_values=images, pixel_mask=mask, labels=labels)


def _ultralytics_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
    defaults: dict[str, Any] = {"image": "uint8", "size": (640, 640)}
    if {"masks", "instance_map"} & set(field_list(options)):
        defaults["mask_stride"] = 4
    return defaults | ({"fit": "letterbox"} if _is_fitted(options) else {})


def _ultralytics_masks(origin: Origin, classes: torch.Tensor) -> dict[str, torch.Tensor]:
    """Its `masks` are the instance map, unless single ones are there too. `sem_masks` has each pixel's class."""
    arrays, rows = origin.arrays, list(origin.rows)
    counts, starts = arrays["labels"].row_lengths()[rows], arrays["labels"].row_splits[rows]
    owners = arrays["instance_map"].numpy()[rows]
    semantic = np.empty(owners.shape, np.float32)
    for own_map, start, count, out in zip(owners, starts, counts, semantic, strict=True):
        np.take(np.append(np.float32(0), classes.numpy()[start : start + count]), own_map, out=out, mode="clip")
    masks = arrays["masks"].values if "masks" in arrays else owners.astype(np.uint8) if max(counts) < 256 else owners
    return {"masks": to_tensor(masks), "sem_masks": torch.from_numpy(semantic)}


def _ultralytics_fields(origin: Origin, classes: torch.Tensor) -> dict[str, torch.Tensor]:
    fields = {key: to_tensor(origin.arrays[key].values) for key in _field_names(origin)}
    height, width = origin.image_size()
    if "keypoints" in fields:
        fields["keypoints"] = fields["keypoints"] / torch.tensor([width, height, 1])
    if "rotated_boxes" in fields:
        fields["bboxes"] = fields.pop("rotated_boxes") / torch.tensor([width, height, width, height, 1])
    return fields | (_ultralytics_masks(origin, classes) if "instance_map" in origin.arrays else {})


def _to_ultralytics(origin: Origin) -> StyledDict:
    arrays, rows = origin.arrays, list(origin.rows)
    picture_of_each = np.repeat(np.arange(len(rows), dtype=np.float32), arrays["boxes"].row_lengths()[rows])
    batch = StyledDict(
        img=_images(origin),
        batch_idx=torch.from_numpy(picture_of_each),
        cls=torch.from_numpy(origin.labels_of(arrays["labels"].values).astype(np.float32)[:, None]),
        bboxes=torch.from_numpy(arrays["boxes"].values),
        im_file=[to_file_name(arrays["frame_id"][row]) for row in rows],
        ori_shape=[tuple(size) for size in arrays["source_size"][rows].tolist()],
        resized_shape=[tuple(arrays["image"].shape[2:])] * len(rows),
    )
    batch.update(_ultralytics_fields(origin, batch["cls"]))
    ways_back = arrays["transform"][rows].tolist()
    if all(x[0] > 0 and y[1] > 0 and not math.hypot(x[1], y[0]) for x, y, _ in ways_back):
        batch["ratio_pad"] = [
            ((1 / y[1], 1 / x[0]), (round(-x[2] / x[0]), round(-y[2] / y[1]))) for x, y, _ in ways_back
        ]
    return batch


def to_file_name(frame_id: bytes) -> str:
    """Ultralytics takes a name's stem for the picture's id, so any ending will do."""
    return frame_id.decode(errors="replace") + ".jpg"


STYLES = {
    "torchvision": Style(_torchvision_defaults, _to_torchvision, "xyxy", ("iscrowd", "image_id"), first_label=1),
    "huggingface": Style(
        _huggingface_defaults,
        _to_huggingface,
        "rel_cxcywh",
        ("iscrowd", "image_id", "class_labels", "size", "orig_size"),
    ),
    "ultralytics": Style(
        _ultralytics_defaults,
        _to_ultralytics,
        "rel_cxcywh",
        ("img", "batch_idx", "cls", "bboxes", "sem_masks", "im_file", "ori_shape", "resized_shape", "ratio_pad"),
    ),
}
