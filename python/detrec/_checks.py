"""Describing, checking, indexing and salvaging records, as the commands of the same names do.

`path` is a built folder, any folder of TFRecords, a folder of splits, a file or a pattern. `info` and `verify` also
take a dataset, a config, or a list of paths, which is read as one set. `split` picks one split, and `exif="ignore"`
takes images as they are stored. `progress` is called with the bytes that are done, and their total.
"""

import os
from typing import Any

from detrec import _native
from detrec._arguments import positive_or_default
from detrec._errors import InvalidArgumentError
from detrec._paths import Path, Paths
from detrec._reading import Exif, Progress, Reading, to_reading, to_result

_INFO, _VERIFY, _INDEX, _REPAIR = range(4)


def info(
    path: Paths,
    *,
    split: str | None = None,
    label_map: Path | None = None,
    exif: Exif = None,
    max_record_bytes: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Returns what `detrec info --json` prints: the records' number, schema, sizes, classes and accounts."""
    reading = to_reading(
        path, split=split, label_map=label_map, exif=exif, max_record_bytes=max_record_bytes, progress=progress
    )
    return to_result(_check(_INFO, reading))


def verify(
    path: Paths,
    *,
    decode: bool = True,
    split: str | None = None,
    label_map: Path | None = None,
    exif: Exif = None,
    threads: int | None = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Checks checksums, sidecars, images and boxes, and returns what `detrec verify --json` prints.

    Faults raise nothing: `ok` is then false, and `faults` has the `file`, `record`, `offset`, `kind` and `message` of
    each. With `decode=False` only the headers of images are read.
    """
    reading = to_reading(
        path,
        split=split,
        label_map=label_map,
        exif=exif,
        max_record_bytes=max_record_bytes,
        max_image_pixels=max_image_pixels,
        progress=progress,
    )
    return to_result(_check(_VERIFY, reading, threads=positive_or_default("threads", threads), decode=decode))


def index(path: Path, *, max_record_bytes: int | None = None, progress: Progress = None) -> dict[str, Any]:
    """Writes DALI's index for each file, into index/ beside it, and returns what `detrec index --json` prints."""
    reading = to_reading(os.fspath(path), max_record_bytes=max_record_bytes, progress=progress)
    return to_result(_check(_INDEX, reading))


def repair(
    path: Path, output: Path, *, force: bool = False, max_record_bytes: int | None = None, progress: Progress = None
) -> dict[str, Any]:
    """Copies the intact records of one file to `output`, and returns what `detrec repair --json` prints.

    `lost` has the `start`, `end` and `cause` of each range of bytes that was left out. `force` replaces an output that
    exists, but never the input.
    """
    if not os.fspath(output):
        raise InvalidArgumentError("repair needs the name of a file to write")
    reading = to_reading(os.fspath(path), max_record_bytes=max_record_bytes, progress=progress)
    return to_result(_check(_REPAIR, reading, output=output, force=force))


def _check(
    job: int, reading: Reading, *, output: Path = "", threads: int = 0, decode: bool = True, force: bool = False
) -> str:
    return _native.check(job, os.fsencode(output), reading, threads, not decode, force)
