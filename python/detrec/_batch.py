"""Batches that remember how they were made, so that `show` and `coco_results` can read them."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detrec._arguments import one_of
from detrec._errors import InvalidArgumentError


class Batch(dict[str, Any]):
    """What a load with `boxes` gives: a dict of arrays."""

    _description: Mapping[str, Any]

    @classmethod
    def _of(cls, description: Mapping[str, Any], arrays: Mapping[str, Any]) -> Batch:
        batch = cls(arrays)
        batch._description = description
        return batch


def to_numpy(value: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A copy, also of a tensor that is on a GPU or has a gradient."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() else value).numpy()
    return np.array(value, dtype, order="C")


def description_of(dataset: Any) -> Mapping[str, Any]:
    description: Mapping[str, Any] | None = getattr(getattr(dataset, "batches", dataset), "_facts", None)
    if description is None:
        raise InvalidArgumentError(f"expected what `load` itself gave, or a class of detrec.torch, not {dataset!r:.80}")
    return description


def _to_labels(value: Any) -> NDArray[np.int64]:
    labels = to_numpy(value, np.float64)
    if not (labels == labels.round()).all():
        raise InvalidArgumentError("labels must be whole numbers; are they in the place of the scores?")
    return labels.astype(np.int64)


def own_class_ids(description: Mapping[str, Any], stacklevel: int) -> NDArray[np.int64]:
    if "class_ids" not in description:
        raise InvalidArgumentError(
            "these records name no classes, so their own numbers are unknown; give a `label_map`"
        )
    if warning := description.get("class_ids_warning"):
        warnings.warn(warning, stacklevel=stacklevel + 1)
    return np.array(description["class_ids"], np.int64)


@dataclass(frozen=True)
class Origin:
    """The load's own arrays behind a batch, and how a style has changed its rows and labels."""

    arrays: Mapping[str, Any]
    description: Mapping[str, Any]
    rows: Sequence[int]
    first_label: int = 0
    source_labels: NDArray[np.int64] | None = None
    """Unless None, the label of each class, in place of counting on from the first."""

    @classmethod
    def of(cls, batch: Any, description: Mapping[str, Any]) -> Origin:
        """`description` serves a batch that has lost its own, or never had one."""
        if isinstance(origin := getattr(batch, "_origin", None), Origin):
            return origin
        if not isinstance(batch, Mapping) or "valid" not in batch:
            raise InvalidArgumentError(
                f"expected a batch as detrec gave it, and not a copy of its parts: {batch!r:.60}"
            )
        return cls(batch, getattr(batch, "_description", description), range(len(batch["valid"])))

    def labels_of(self, classes: NDArray[np.int64]) -> NDArray[np.int64]:
        return classes + self.first_label if self.source_labels is None else self.source_labels[classes]

    def classes_of(self, labels: NDArray[np.int64]) -> NDArray[np.int64]:
        """-1 for a label that no class has."""
        if self.source_labels is None:
            return labels - self.first_label
        classes = {label: number for number, label in enumerate(self.source_labels.tolist())}
        return np.array([classes.get(label, -1) for label in labels.tolist()], np.int64)

    def predictions(
        self, boxes: Iterable[Any], scores: Iterable[Any], labels: Iterable[Any]
    ) -> dict[int, tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int64]]]:
        """Checked copies of what was found in each picture, by the load's row."""
        lists = [list(boxes), list(scores), list(labels)]
        if any(len(each) != len(self.rows) for each in lists):
            lengths = ", ".join(str(len(each)) for each in lists)
            raise InvalidArgumentError(f"the batch has {len(self.rows)} pictures, but there are lists of {lengths}")
        found = {}
        for row, own_boxes, own_scores, own_labels in zip(self.rows, *lists, strict=True):
            found[row] = (
                to_numpy(own_boxes, np.float32),
                to_numpy(own_scores, np.float32),
                _to_labels(own_labels),
            )
            shapes, count = [each.shape for each in found[row]], found[row][1].size
            if shapes != [(count, 4), (count,), (count,)] and any(each.size for each in found[row]):
                raise InvalidArgumentError(
                    f"expected boxes [N, 4], scores [N] and labels [N] for a picture, not {shapes}"
                )
            found[row] = found[row][0].reshape(count, 4), found[row][1].reshape(count), found[row][2].reshape(count)
        return found

    def unit(self, row: int, relative_to: str) -> tuple[int, int]:
        """The height and width that the numbers of a predicted box are multiplied by."""
        of_picture = one_of("relative_to", relative_to, ["batch", "picture"]) == 1
        if not self.description.get("boxes", "rel_").startswith("rel_"):
            return 1, 1
        if not of_picture:
            return self.image_size()
        if "image_size" not in self.arrays:
            raise InvalidArgumentError("relative_to='picture' needs a load with `boxes`")
        height, width = self.arrays["image_size"][row].tolist()
        if height and self.description["centres"] and (height, width) != self.image_size():
            raise InvalidArgumentError("relative_to='picture' needs the picture at the top left: use fit='pad'")
        return height, width

    def image_size(self) -> tuple[int, int]:
        if "image" not in self.arrays and "size" in self.description:
            height, width = self.description["size"]
            return height, width
        if "image" not in self.arrays:
            raise InvalidArgumentError("the batch has no `image`")
        shape = self.arrays["image"].shape
        return (shape[2], shape[3]) if self.description.get("channels_first", shape[3] != 3) else (shape[1], shape[2])


def to_image_id(source_id: bytes) -> int | str:
    """COCO's ids are numbers."""
    return int(source_id) if source_id.isdigit() and len(source_id) < 19 else source_id.decode(errors="replace")
