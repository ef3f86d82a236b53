"""Looking at detection records, as `detrec show`, `detrec report` and `detrec anchors` do.

`progress` is called with the bytes that are done, and their total.
"""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

from detrec import _native
from detrec._arguments import Path, at_least, positive_or_default, to_paths
from detrec._errors import InvalidArgumentError
from detrec._reading import Progress, to_reading


def show(
    path: Path,
    output: Path,
    *,
    targets: bool = False,
    count: int | None = None,
    skip: int = 0,
    shuffle: bool = False,
    seed: int | None = None,
    ids: str | bytes | Iterable[str | bytes] = (),
    classes: str | Iterable[str] = (),
    columns: int | None = None,
    width: int | None = None,
    label_map: Path | None = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Draws frames with their boxes into a PNG file, and returns what `detrec show --json` prints.

    It takes the first `count` frames (12 by default) after `skip`, or random ones with `shuffle` or a `seed`. `ids` and
    `classes` narrow the choice. `targets` also draws the cells and anchors of the stored target maps.
    """
    text = _native.show(
        os.fsencode(path),
        os.fsencode(output),
        to_reading(label_map, max_record_bytes, max_image_pixels, progress),
        positive_or_default("count", count),
        at_least(0, "skip", skip),
        shuffle or seed is not None,
        at_least(0, "seed", seed or 0),
        to_paths(ids),
        to_paths(classes),
        positive_or_default("columns", columns),
        positive_or_default("width", width),
        targets,
    )
    return dict(json.loads(text))


def report(
    path: Path,
    output: Path,
    *,
    size: Sequence[int] | None = None,
    fit: str | None = None,
    label_map: Path | None = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Writes one HTML page of findings, charts and thumbnails, and returns what `detrec report --json` prints.

    `size` and `fit` are as for `anchors`.
    """
    text = _native.report(
        os.fsencode(path),
        os.fsencode(output),
        to_reading(label_map, max_record_bytes, max_image_pixels, progress),
        _to_size(size),
        fit or "",
    )
    return dict(json.loads(text))


def anchors(
    path: Path,
    count: int | None = None,
    *,
    size: Sequence[int] | None = None,
    fit: str | None = None,
    strides: Iterable[int] = (),
    seed: int = 0,
    label_map: Path | None = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Fits `count` anchors to the boxes, and returns what `detrec anchors --json` prints.

    `size` is the model's input as (height, width): by default the stored size, else 640 by 640. `fit` is how frames get
    to it: "letterbox", "crop" or "stretch". `count` and `strides` default to those of the present anchors.
    """
    text = _native.anchors(
        os.fsencode(path),
        to_reading(label_map, max_record_bytes, max_image_pixels, progress),
        positive_or_default("count", count),
        _to_size(size),
        fit or "",
        tuple(at_least(1, "a stride", stride) for stride in strides),
        at_least(0, "seed", seed),
    )
    return dict(json.loads(text))


def _to_size(size: Sequence[int] | None) -> tuple[int, int]:
    if size is None:
        return 0, 0
    try:
        height, width = size
    except (TypeError, ValueError):
        raise InvalidArgumentError(f"size must be (height, width), not {size!r}") from None
    return at_least(1, "the height", height), at_least(1, "the width", width)
