"""Describing, checking, indexing and salvaging records, as the commands of the same names do.

`path` is a built folder, any folder of TFRecords, a folder of splits, a file or a pattern. `progress` is called with
the bytes that are done, and their total.
"""

import json
import os
from typing import Any

from detrec import _native
from detrec._arguments import Path, positive_or_default
from detrec._errors import InvalidArgumentError
from detrec._reading import Progress, Reading, to_reading

_INFO, _VERIFY, _INDEX, _REPAIR = range(4)


def info(
    path: Path, *, label_map: Path | None = None, max_record_bytes: int | None = None, progress: Progress = None
) -> dict[str, Any]:
    """Returns what `detrec info --json` prints: the records' number, schema, sizes, classes and accounts."""
    return _check(_INFO, path, to_reading(label_map, max_record_bytes, None, progress))


def verify(
    path: Path,
    *,
    decode: bool = True,
    label_map: Path | None = None,
    threads: int | None = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Checks checksums, sidecars, images and boxes, and returns what `detrec verify --json` prints.

    Faults raise nothing: `ok` is then false, and `faults` has the `file`, `record`, `offset`, `kind` and `message` of
    each. With `decode=False` only the headers of images are read.
    """
    reading = to_reading(label_map, max_record_bytes, max_image_pixels, progress)
    return _check(_VERIFY, path, reading, threads=positive_or_default("threads", threads), decode=decode)


def index(path: Path, *, max_record_bytes: int | None = None, progress: Progress = None) -> dict[str, Any]:
    """Writes DALI's index for each file, into index/ beside it, and returns what `detrec index --json` prints."""
    return _check(_INDEX, path, to_reading(None, max_record_bytes, None, progress))


def repair(
    path: Path, output: Path, *, force: bool = False, max_record_bytes: int | None = None, progress: Progress = None
) -> dict[str, Any]:
    """Copies the intact records of one file to `output`, and returns what `detrec repair --json` prints.

    `lost` has the `start`, `end` and `cause` of each range of bytes that was left out. `force` replaces an output that
    exists, but never the input.
    """
    if not os.fspath(output):
        raise InvalidArgumentError("repair needs the name of a file to write")
    return _check(_REPAIR, path, to_reading(None, max_record_bytes, None, progress), output=output, force=force)


def _check(
    job: int,
    path: Path,
    reading: Reading,
    *,
    output: Path = "",
    threads: int = 0,
    decode: bool = True,
    force: bool = False,
) -> dict[str, Any]:
    text = _native.check(job, os.fsencode(path), os.fsencode(output), reading, threads, not decode, force)
    return dict(json.loads(text))
