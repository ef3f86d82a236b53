"""Datasets over a folder of records, which know their own keys, types and shapes."""

from __future__ import annotations

import operator
import os
from typing import TYPE_CHECKING, Any, Literal

from detrec import _native
from detrec._arguments import Path, at_least, one_of, positive_or_default
from detrec._dataset import AUTOTUNE, Dataset
from detrec._errors import OutOfRangeError
from detrec._values import TensorSpec, make_spec

if TYPE_CHECKING:
    from detrec._native import CatalogHandle, DatasetHandle


class _Stored(Dataset):
    schema: dict[str, TensorSpec]
    """The features of one record, as they are stored."""
    classes: list[str]
    """The names of the classes, in the order of their numbers. Empty where no sidecar tells."""

    def __init__(self, catalog: CatalogHandle, handle: DatasetHandle, description: str) -> None:
        super().__init__(handle, description)
        self._catalog = catalog
        self.schema = {name: make_spec(dtype, shape) for name, dtype, shape in _native.catalog_schema(catalog)}
        self.classes = _native.catalog_classes(catalog)


class Records(_Stored):
    """What `open` gives: a Dataset of dicts that can also be indexed."""

    def __getitem__(self, index: int) -> dict[str, Any]:
        length = self.cardinality()
        number = operator.index(index) + (length if index < 0 else 0)
        # Only damage leaves the length unknown, and the library then says what it is.
        if length >= 0 and not 0 <= number < length:
            raise OutOfRangeError(f"no record {index} among {length}")
        return _native.catalog_get(self._catalog, number)


class Batches(_Stored):
    """What `load` gives: a Dataset of batches, whose len() is their number."""

    def set_epoch(self, epoch: int) -> None:
        """Names the epoch at which the next pass starts. Otherwise passes count on."""
        _native.set_epoch(self._handle, at_least(0, "the epoch", epoch))


def _open_catalog(path: Path, check_crc: bool, max_record_bytes: int | None) -> CatalogHandle:
    return _native.open_catalog(os.fsencode(path), positive_or_default("max_record_bytes", max_record_bytes), check_crc)


def open(path: Path, *, check_crc: bool = True, max_record_bytes: int | None = None) -> Records:
    """The records of a built folder, any folder of TFRecords, a file or a glob, as dicts of arrays.

    Types and shapes come from detrec.json, else from tfr_config.txt. Without either, each feature is a 1-D array.
    """
    catalog = _open_catalog(path, check_crc, max_record_bytes)
    return Records(catalog, _native.catalog_records(catalog), f"open({os.fsdecode(path)!r})")


def load(
    path: Path,
    batch_size: int,
    *,
    shuffle: bool = False,
    seed: int = 0,
    epochs: int | None = 1,
    drop_remainder: bool = False,
    image: Literal["signed", "unit", "uint8"] = "signed",
    channels_first: bool = False,
    threads: int | None = None,
    on_error: Literal["fail", "skip"] = "fail",
    check_crc: bool = True,
    max_record_bytes: int | None = None,
) -> Batches:
    """Batches for training, from whatever `open` takes: dicts of the stored features, and `valid`.

    Args:
        shuffle: Permutes all records, in an order that follows from `seed` and the epoch.
        epochs: How many each pass covers; None is endless. No batch spans two.
        image: The values of the uint8 feature "image": float32 in -1..1, float32 in 0..1, or as stored.
        channels_first: Gives that feature as (C, H, W).
        threads: Defaults to one for each core. The results do not depend on it.
        on_error: With "skip", a damaged record becomes a row of zeros whose `valid` is false, and is counted in
            `iterator.counts`.
    """
    options = (
        at_least(1, "batch_size", batch_size),
        -1 if epochs is None else at_least(1, "epochs", epochs),
        0 if threads == AUTOTUNE else positive_or_default("threads", threads),
        operator.index(seed),
        shuffle,
        drop_remainder,
        one_of("image", image, ["signed", "unit", "uint8"]),
        channels_first,
        one_of("on_error", on_error, ["fail", "skip"]) == 1,
    )
    catalog = _open_catalog(path, check_crc, max_record_bytes)
    return Batches(catalog, _native.load(catalog, *options), f"load({os.fsdecode(path)!r}, {batch_size})")
