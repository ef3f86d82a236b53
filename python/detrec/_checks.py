"""Describing, checking, indexing and salvaging records, as the commands of the same names do.

`path` is a built folder, any folder of TFRecords, a file or a pattern. `progress` is called with the bytes that are
done, and their total.
"""

import json
import os
from collections.abc import Callable
from typing import Any

from detrec import _native
from detrec._arguments import Path, positive_or_default
from detrec._errors import InvalidArgumentError

_INFO, _VERIFY, _INDEX, _REPAIR = range(4)
_Progress = Callable[[int, int], object] | None


def info(
    path: Path, *, label_map: Path | None = None, max_record_bytes: int | None = None, progress: _Progress = None
) -> dict[str, Any]:
    """Returns what `detrec info --json` prints: the records' number, schema, sizes, classes and accounts."""
    return _check(_INFO, path, max_record_bytes, progress, label_map=label_map)


def verify(
    path: Path,
    *,
    decode: bool = True,
    label_map: Path | None = None,
    threads: int | None = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: _Progress = None,
) -> dict[str, Any]:
    """Checks checksums, sidecars, images and boxes, and returns what `detrec verify --json` prints.

    Faults raise nothing: `ok` is then false, and `faults` has the `file`, `record`, `offset`, `kind` and `message` of
    each. With `decode=False` only the headers of images are read.
    """
    return _check(
        _VERIFY,
        path,
        max_record_bytes,
        progress,
        label_map=label_map,
        max_image_pixels=max_image_pixels,
        threads=threads,
        decode=decode,
    )


def index(path: Path, *, max_record_bytes: int | None = None, progress: _Progress = None) -> dict[str, Any]:
    """Writes DALI's index for each file, into index/ beside it, and returns what `detrec index --json` prints."""
    return _check(_INDEX, path, max_record_bytes, progress)


def repair(
    path: Path, output: Path, *, force: bool = False, max_record_bytes: int | None = None, progress: _Progress = None
) -> dict[str, Any]:
    """Copies the intact records of one file to `output`, and returns what `detrec repair --json` prints.

    `lost` has the `start`, `end` and `cause` of each range of bytes that was left out. `force` replaces an output that
    exists, but never the input.
    """
    if not os.fspath(output):
        raise InvalidArgumentError("repair needs the name of a file to write")
    return _check(_REPAIR, path, max_record_bytes, progress, output=output, force=force)


def _check(
    job: int,
    path: Path,
    max_record_bytes: int | None,
    progress: _Progress,
    *,
    output: Path = "",
    label_map: Path | None = None,
    max_image_pixels: int | None = None,
    threads: int | None = None,
    decode: bool = True,
    force: bool = False,
) -> dict[str, Any]:
    limits = (
        positive_or_default("max_record_bytes", max_record_bytes),
        positive_or_default("max_image_pixels", max_image_pixels),
        positive_or_default("threads", threads),
    )
    paths = os.fsencode(path), os.fsencode(output), os.fsencode(label_map or "")
    return dict(json.loads(_native.check(job, *paths, limits, not decode, force, progress)))
