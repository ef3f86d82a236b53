"""Brings a batch of any form into the one that the library draws."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detrec import _native
from detrec._batch import Origin, description_of, to_numpy
from detrec._errors import InvalidArgumentError
from detrec._paths import Path
from detrec._values import Ragged


def _to_ragged(rows: Sequence[NDArray[Any]]) -> Ragged:
    return Ragged(np.concatenate(rows), np.cumsum([0, *map(len, rows)], dtype=np.int64))


def _to_rgb(origin: Origin) -> NDArray[np.uint8]:
    height, width = origin.image_size()
    images = to_numpy(origin.arrays["image"])
    if origin.description.get("channels_first", images.shape[1:] != (height, width, 3)):
        images = images.transpose(0, 2, 3, 1)
    if images.dtype != np.uint8:
        # Without a description, the values are those that `load` gives by default.
        step, shift = origin.description.get("step", 2 / 255), origin.description.get("shift", 1)
        images = ((images + np.float32(shift)) / np.float32(step)).round().clip(0, 255).astype(np.uint8)
    return images[..., ::-1] if origin.description.get("channels") == "bgr" else images


def _labels_of(origin: Origin) -> tuple[dict[str, Ragged], str]:
    arrays = origin.arrays
    if "bboxes" in arrays:
        rows = [each[each[:, 2] > 0] for each in to_numpy(arrays["bboxes"])]
        boxes, labels = [each[:, [1, 0, 3, 2]] for each in rows], [each[:, 4].astype(np.int64) for each in rows]
        return {"boxes": _to_ragged(boxes), "labels": _to_ragged(labels)}, "rel_cxcywh"
    if "boxes" not in origin.description:
        raise InvalidArgumentError("the form of this batch's boxes is unknown; give the load that made it as `dataset`")
    keys = ["boxes", "labels", "crowd", *(arrays.keys() & {"masks", "keypoints", "oriented", "rotated_boxes"})]
    lists = {key: _to_ragged([to_numpy(row) for row in arrays[key]]) for key in keys}
    return lists, origin.description["boxes"]


def _to_predictions(
    origin: Origin, predictions: Iterable[Mapping[str, Any]], form: str, relative_to: str
) -> dict[str, Ragged]:
    pictures = list(predictions)
    if not all(isinstance(each, Mapping) and {"boxes", "scores", "labels"} <= each.keys() for each in pictures):
        raise InvalidArgumentError("`predictions` needs a dict of `boxes`, `scores` and `labels` for each picture")
    found = origin.predictions(*([each[key] for each in pictures] for key in ("boxes", "scores", "labels")))
    for row, (corners, _, _) in found.items():
        down, across = np.divide(origin.unit(row, relative_to), origin.unit(row, "batch"))
        corners *= [down, across] * 2 if form.endswith("yxyx") else [across, down] * 2
    nothing = np.zeros((0, 4), np.float32), np.zeros(0, np.float32), np.zeros(0, np.int64)
    boxes, scores, labels = zip(*(found.get(row, nothing) for row in range(len(origin.arrays["valid"]))), strict=True)
    classes = [origin.classes_of(each) for each in labels]
    return {"boxes": _to_ragged(boxes), "scores": _to_ragged(scores), "labels": _to_ragged(classes)}


def show_batch(
    batch: Any,
    output: Path,
    predictions: Iterable[Mapping[str, Any]] | None,
    relative_to: str,
    dataset: Any,
    columns: int,
    width: int,
) -> dict[str, Any]:
    origin = Origin.of(batch, {} if dataset is None else description_of(dataset))
    labels, form = _labels_of(origin)
    ids = np.array(origin.arrays.get("frame_id", [b""] * len(origin.arrays["valid"])), object)
    arrays = {"image": _to_rgb(origin), "frame_id": ids, "valid": to_numpy(origin.arrays["valid"]), **labels}
    if "instance_map" in origin.arrays:
        arrays["instance_map"] = to_numpy(origin.arrays["instance_map"])
    found = None if predictions is None else _to_predictions(origin, predictions, form, relative_to)
    classes = tuple(name.encode() for name in origin.description.get("classes", []))
    return dict(json.loads(_native.show_batch(os.fsencode(output), arrays, found, form, classes, columns, width)))
