"""Predictions as COCO's evaluation takes them."""

from collections.abc import Iterable
from typing import Any, Literal

from detrec import _native
from detrec._batch import Origin, description_of, own_class_ids, to_image_id, to_numpy
from detrec._errors import InvalidArgumentError


def coco_results(
    dataset: Any,
    batch: Any,
    boxes: Iterable[Any],
    scores: Iterable[Any],
    labels: Iterable[Any],
    *,
    relative_to: Literal["batch", "picture"] = "batch",
) -> list[dict[str, Any]]:
    """COCO's result dicts, in the source's pixels and with its ids for pictures and classes.

    Args:
        dataset: What `load` gave with `boxes`, or a class of `detrec.torch`.
        batch: One of its batches, in any style.
        boxes: An array or a tensor for each picture, in the batch's form. They are cut to the source.
        labels: Numbered as the batch's own are.
        relative_to: What relative boxes are fractions of. DETR predicts fractions of the picture, without its padding.
    """
    origin = Origin.of(batch, description_of(dataset))
    arrays, form = origin.arrays, origin.description.get("boxes")
    if form is None:
        raise InvalidArgumentError("coco_results needs a load with `boxes`")
    class_ids = own_class_ids(origin.description, stacklevel=2) if origin.source_labels is None else None

    results = []
    for row, (corners, own_scores, categories) in origin.predictions(boxes, scores, labels).items():
        if not arrays["valid"][row]:
            continue
        size = origin.unit(row, relative_to)
        transform = to_numpy(arrays["transform"][row]).ravel().tolist()
        _native.boxes_to_source(corners, form, size, transform, arrays["source_size"][row].tolist())
        corners[:, 2:] -= corners[:, :2]
        if class_ids is not None:
            classes = origin.classes_of(categories)
            if len(strays := categories[(classes < 0) | (classes >= len(class_ids))]):
                raise InvalidArgumentError(f"the label {strays[0]} is none of the {len(class_ids)} classes")
            categories = class_ids[classes]
        image_id = to_image_id(arrays["source_id"][row])
        results += [
            {"image_id": image_id, "category_id": category, "bbox": box, "score": score}
            for category, box, score in zip(categories.tolist(), corners.tolist(), own_scores.tolist(), strict=True)
        ]
    return results
