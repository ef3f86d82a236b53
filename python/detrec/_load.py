"""Datasets over a folder of records, which know their own keys, types and shapes."""

from __future__ import annotations

import functools
import json
import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from detrec import _native
from detrec._arguments import at_least, one_of, positive_or_default, to_plain
from detrec._batch import Batch
from detrec._dataset import AUTOTUNE, Dataset
from detrec._errors import FileChangedError, OutOfRangeError
from detrec._iterator import Iterator
from detrec._paths import Path, Paths, to_path, to_paths, without_secrets
from detrec._recipe import recorded
from detrec._values import TensorSpec, make_spec

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from detrec._native import CatalogHandle, DatasetHandle

_IMAGE_VALUES = ["signed", "unit", "uint8"]
Augment = bool | str | Mapping[str, Any] | None


class _Stored(Dataset):
    schema: dict[str, TensorSpec]
    """The features of one record, as they are stored."""
    classes: list[str]
    """The names of the classes, in the order of their numbers. Empty where no sidecar tells."""

    def __init__(self, handle: DatasetHandle, description: str, schema: list[tuple[str, int, tuple[int, ...]]]) -> None:
        super().__init__(handle, description)
        self.schema = {name: make_spec(dtype, shape) for name, dtype, shape in schema}

    def _number(self, index: int, what: str) -> int:
        length = self.cardinality()
        number = operator.index(index) + (max(length, 0) if index < 0 else 0)
        # Where damage leaves the length unknown, the library says what that damage is.
        if number < 0 or 0 <= length <= number:
            raise OutOfRangeError(f"no {what} {index}" + (f" among {length}" if length >= 0 else ""))
        return number


class Records(_Stored):
    """What `open` gives: a Dataset of dicts that can also be indexed."""

    def __init__(self, catalog: CatalogHandle, handle: DatasetHandle, description: str) -> None:
        super().__init__(handle, description, _native.catalog_schema(catalog))
        self._catalog = catalog
        self.classes = _native.catalog_classes(catalog)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return _native.catalog_get(self._catalog, self._number(index, "record"))

    def __getstate__(self) -> dict[str, Any]:
        return {"classes": self.classes, "length": self.cardinality()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state != self.__getstate__():
            raise FileChangedError(f"{self._description}: the data has changed since it was opened; open it again")


class Batches(_Stored):
    """What `load` gives: a Dataset of batches, whose len() is their number."""

    size: tuple[int, int] | None
    """The images' height and width, where they are frames and all batches have the same."""
    class_ids: list[int]
    """For each class, the number that the source gives it, such as COCO's."""
    keypoint_names: list[str]
    """With `keypoints` among the fields, their names. Empty where the data gives none."""
    strides: list[int]
    """One for each target map, from the finest. Empty without maps, or where no sidecar tells."""
    anchors: NDArray[np.float32]
    """[maps, anchors in a cell, 2]: heights and widths in the batches' pixels."""

    def __init__(self, catalog: DatasetHandle | None, options: dict[str, Any], description: str) -> None:
        """`catalog` is a load that has the records open already, if there is one."""
        handle = _native.load(**options) if catalog is None else _native.load(opened=catalog, **options)
        super().__init__(handle, description, _native.load_schema(handle))
        self._options = options
        self._augment: str | None = None  # Once it has been set anew.
        described = self._facts = self._describe() | {"channels_first": bool(options["channels_first"])}
        self.class_ids = described.get("class_ids", [])
        self.classes = described.get("classes", [])
        self.keypoint_names = described.get("shapes", {}).get("keypoint_names", [])
        self.size = tuple(described["size"]) if "size" in described else None
        self.strides = described.get("strides", [])
        shape = (len(self.strides), -1 if self.strides else 0, 2)
        self.anchors = np.array(described.get("anchors", []), np.float32).reshape(shape)

    def _describe(self) -> Any:
        return json.loads(_native.describe_load(self._handle))

    def _with(self, **changes: int) -> Batches:
        """The same records under other options, without opening them again."""
        other = Batches(self._handle, self._options | changes, self._description)
        other._augment = self._augment
        return other

    def _for_rank(self, rank: int, world_size: int) -> Batches:
        """That share of the same records, which goes on with the same epoch."""
        share = {"rank": rank, "world_size": world_size}
        if share.items() <= self._options.items():
            return self
        other = self._with(**share)
        other._recipe = self._recipe._replace(kwargs=self._recipe.kwargs | share)
        other.set_epoch(self._describe()["next_epoch"])
        return other

    def _warn(self, stacklevel: int) -> None:
        while text := _native.take_load_warning(self._handle):
            warnings.warn(text, stacklevel=stacklevel + 1)

    def set_epoch(self, epoch: int) -> None:
        """Names the epoch at which the next pass starts. Otherwise passes count on."""
        _native.set_epoch(self._handle, at_least(0, "the epoch", epoch))

    def set_augment(self, augment: Augment) -> None:
        """Changes `augment` from the next pass on, as in closing the mosaic for the last epochs."""
        self._set_augment(json.dumps(augment, default=to_plain))

    def _set_augment(self, text: str) -> None:
        _native.set_augment(self._handle, text)
        self._augment = text

    def __iter__(self) -> Iterator:
        iterator = Iterator(self)
        return iterator._convert_with(functools.partial(Batch._of, self._facts)) if "boxes" in self._facts else iterator

    def __getitem__(self, index: int) -> dict[str, Any]:
        """That batch of the next pass, made on this thread. No epoch is used up."""
        batch = _native.load_get(self._handle, self._number(index, "batch"))
        self._warn(stacklevel=2)
        return Batch._of(self._facts, batch) if "boxes" in self._facts else batch

    def _fingerprint(self) -> str:
        with iter(self) as iterator:
            return str(iterator.state_dict()["data"])

    def __getstate__(self) -> dict[str, Any]:
        return {"next_epoch": self._describe()["next_epoch"], "data": self._fingerprint(), "augment": self._augment}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The files were opened again, perhaps in a DataLoader's worker, and must be those that were pickled."""
        if "data" in state and state["data"] != self._fingerprint():
            raise FileChangedError(f"{self._description}: the data has changed since it was loaded; load it again")
        self.set_epoch(state["next_epoch"])
        if state.get("augment"):
            self._set_augment(state["augment"])


@recorded
def open(path: Path, *, check_crc: bool = True, max_record_bytes: int | None = None) -> Records:
    """The records of a built folder, any folder of TFRecords, a file or a glob, as dicts of arrays.

    Types and shapes come from detrec.json, else from tfr_config.txt. Without either, each feature is a 1-D array.
    """
    limit = positive_or_default("max_record_bytes", max_record_bytes)
    catalog = _native.open_catalog(to_path(path), limit, check_crc)
    return Records(catalog, _native.catalog_records(catalog), f"open({os.fsdecode(without_secrets(path))!r})")


def _frame_settings(**settings: object) -> str:
    given = {key: value for key, value in settings.items() if value is not None}
    return json.dumps(given, default=to_plain)


@recorded
def load(
    path: Paths,
    batch_size: int,
    *,
    split: str | None = None,
    shuffle: bool = False,
    seed: int = 0,
    epochs: int | None = 1,
    drop_remainder: bool = False,
    image: Literal["signed", "unit", "uint8"] | None = "signed",
    channels_first: bool = False,
    augment: Augment = None,
    boxes: str | None = None,
    fields: Sequence[str] | None = None,
    mask_stride: int | None = None,
    flip_idx: Sequence[int] | None = None,
    crowds: Literal["drop", "keep"] | None = None,
    normalize: Literal["imagenet", False] | Sequence[Sequence[float]] | None = None,
    fill: int | Sequence[int] | None = None,
    rect: bool | Mapping[str, float] = False,
    cache: int | None = None,
    weights: Sequence[float] | None = None,
    balance: float | None = None,
    tile: Mapping[str, Any] | None = None,
    rank: int = 0,
    world_size: int = 1,
    threads: int | None = None,
    on_error: Literal["fail", "skip"] = "fail",
    check_crc: bool = True,
    max_record_bytes: int | None = None,
    size: Sequence[int] | Literal["source"] | Mapping[str, Any] | None = None,
    fit: Literal["letterbox", "crop", "stretch", "pad"] | None = None,
    crop: Sequence[int] | None = None,
    interpolation: Literal["linear", "area", "antialias"] | None = None,
    channels: Literal["rgb", "bgr"] | None = None,
    max_boxes: int | None = None,
    overflow: Literal["largest", "skip", "fail"] | None = None,
    min_visible: float | None = None,
    targets: bool | Mapping[str, Any] | None = None,
    exif: Literal["apply", "ignore"] | None = None,
    label_map: Path | None = None,
    limits: Mapping[str, int] | None = None,
) -> Batches:
    """Batches for training, from records, a dataset or a config.

    A dataset gives what its built folder would, and nothing is written. A list of paths is one set, whose classes are
    matched by name.

    Frames of either layout come with the tensors layout's keys, and other records with their own. `valid` is added,
    and is false for a row that holds no record. The arguments from `size` on are the config's keys, and default to
    what the folder was built with where it tells.

    Args:
        split: Which split to read, where a path has several.
        shuffle: Permutes all records, in an order that follows from `seed` and the epoch.
        epochs: How many each pass covers; None is endless. No batch spans two.
        image: The values of the uint8 feature "image": float32 in -1..1, float32 in 0..1, or as stored. With
            None, frames come without it, and no picture is decoded.
        channels_first: Gives that feature as (C, H, W).
        augment: A recipe ("yolo", "ssd", "rtdetr", "lsj"), or a dict with that as `recipe` and its parameters. Or True,
            or a dict with any of `flip` and `mosaic` (probabilities), `scale` (low, high) and `hsv` (three gains). The
            draws follow from `seed`, the epoch and the record.
        boxes: "xyxy", "xywh", "cxcywh" or "yxyx" in pixels, or with "rel_" in front in fractions. It gives `boxes`,
            `labels` and more as lists of any length, in place of `bboxes`.
        fields: What else to give for each object: "masks", "keypoints", "oriented", and attributes by name. Also
            "instance_map", with all of a picture's masks in one, and "rotated_boxes", with an angle.
        mask_stride: Masks have one pixel for so many of the image's, along each side.
        flip_idx: Each key point's partner in a mirror, where the data does not tell.
        crowds: With "keep", crowds stay among those, and are marked in `crowd`.
        normalize: "imagenet" or (mean, deviation), on values in 0..1.
        fill: The grey or the colour of padding. Defaults to 114, or with `normalize` to 0 afterwards.
        rect: Batches for validation as Ultralytics makes them: sorted by aspect ratio, and as small as `size` allows.
        cache: Keeps decoded pictures, up to this many bytes. It changes no result.
        weights: For a list of paths, each one's share of an epoch.
        balance: Repeats a picture whose rarest class is in less than this share of the pictures.
        tile: A dict of `size` and `overlap`. Each window of a picture is then a frame.
        size: (height, width); or "source", or a dict of `shortest`, `longest` and `multiple`, to give each picture its
            own size at the top left of its batch.
        rank: Which of `world_size` shares of the records to read. All shares have the same number of batches.
        threads: Defaults to one for each core, shared among the ranks of a host. The results do not depend on it.
        on_error: With "skip", a damaged record becomes a row of zeros whose `valid` is false, and is counted in
            `iterator.counts`.
        label_map: Names and numbers the classes of encoded records, in place of a label map beside them.
    """
    frames = _frame_settings(
        augment=None if augment is False else augment,
        boxes=boxes,
        fields=fields,
        mask_stride=mask_stride,
        flip_idx=flip_idx,
        crowds=crowds,
        normalize=None if normalize is False else normalize,
        fill=fill,
        rect=None if rect is False else rect,
        cache=cache or None,
        weights=weights,
        balance=balance or None,
        tile=tile,
        size=size,
        fit=fit,
        crop=crop,
        interpolation=interpolation,
        channels=channels,
        max_boxes=max_boxes,
        overflow=overflow,
        min_visible=min_visible,
        targets=targets,
        exif=exif,
        label_map=None if label_map is None else os.fsdecode(to_path(label_map)),
        limits=limits,
    )
    paths = to_paths(path)
    options: dict[str, Any] = {
        "paths": paths,
        "batch_size": at_least(1, "batch_size", batch_size),
        "epochs": -1 if epochs is None else at_least(1, "epochs", epochs),
        "threads": 0 if threads == AUTOTUNE else positive_or_default("threads", threads),
        "seed": operator.index(seed),
        "shuffle": shuffle,
        "drop_remainder": drop_remainder,
        "image": len(_IMAGE_VALUES) if image is None else one_of("image", image, _IMAGE_VALUES),
        "channels_first": channels_first,
        "skip_damaged": one_of("on_error", on_error, ["fail", "skip"]) == 1,
        "rank": rank,
        "world_size": at_least(1, "world_size", world_size),
        "frames": frames,
        "split": split,
        "max_record_bytes": positive_or_default("max_record_bytes", max_record_bytes),
        "skip_payload_crc": not check_crc,
    }
    names = [os.fsdecode(each) for each in paths]
    batches = Batches(None, options, f"load({names[0] if len(names) == 1 else names!r}, {batch_size})")
    batches._warn(stacklevel=3)
    return batches
