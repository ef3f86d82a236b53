"""Looking at detection records and datasets, as `detrec show`, `detrec report` and `detrec anchors` do.

`path` is records, a dataset or a config, or a list of those, which is read as one set. `split` picks one split, and
`exif="ignore"` takes images as they are stored. `progress` is called with the bytes that are done, and their total.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from detrec import _native
from detrec._arguments import at_least, positive_or_default, to_plain
from detrec._errors import InvalidArgumentError
from detrec._paths import Path, Paths, to_paths
from detrec._reading import Exif, Progress, to_reading, to_result
from detrec._show_batch import show_batch


def show(
    path: Paths | Mapping[str, Any] | list[Any],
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
    augment: bool | str | Mapping[str, Any] | None = None,
    size: Sequence[int] | None = None,
    predictions: Iterable[Mapping[str, Any]] | None = None,
    relative_to: Literal["batch", "picture"] = "batch",
    dataset: Any = None,
    split: str | None = None,
    label_map: Path | None = None,
    exif: Exif = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Draws frames with their boxes into a PNG file, and returns what `detrec show --json` prints.

    It takes the first `count` frames (12 by default) after `skip`, or random ones with `shuffle` or a `seed`. `ids` and
    `classes` narrow the choice. `targets` also draws the cells and anchors of the stored target maps. With `augment`
    they are drawn as `load` gives them at `size`.

    In place of a path it takes a batch, in any style. `predictions` then has a dict of `boxes`, `scores` and `labels`
    for each picture, in the batch's form, with `relative_to` as in `coco_results`. `dataset` is the load that made it,
    for a batch of a load without `boxes`.
    """
    layout = positive_or_default("columns", columns), positive_or_default("width", width)
    if isinstance(path, Mapping) or hasattr(path, "_origin"):
        if targets or count or skip or shuffle or seed is not None or ids or classes or augment or size:
            raise InvalidArgumentError("a batch is drawn whole and as it is, so it takes only `columns` and `width`")
        return show_batch(path, output, predictions, relative_to, dataset, *layout)
    if predictions is not None or dataset is not None:
        raise InvalidArgumentError("`predictions` and `dataset` are for a batch, not a path")
    recipe = None if not augment else augment if isinstance(augment, str) else json.dumps(augment, default=to_plain)
    text = _native.show(
        os.fsencode(output),
        to_reading(
            path,
            split=split,
            label_map=label_map,
            exif=exif,
            max_record_bytes=max_record_bytes,
            max_image_pixels=max_image_pixels,
            progress=progress,
        ),
        positive_or_default("count", count),
        at_least(0, "skip", skip),
        shuffle or seed is not None,
        at_least(0, "seed", seed or 0),
        to_paths(ids),
        to_paths(classes),
        *layout,
        targets,
        recipe,
        _to_size(size),
    )
    return to_result(text)


def report(
    path: Paths,
    output: Path,
    *,
    near_duplicates: bool = False,
    fail_on: Literal["problem", "warning"] | None = None,
    size: Sequence[int] | None = None,
    fit: str | None = None,
    split: str | None = None,
    label_map: Path | None = None,
    exif: Exif = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Writes one HTML page of findings, charts and thumbnails, and returns what `detrec report --json` prints.

    `near_duplicates` decodes every image, to find those that look the same. With `fail_on`, a finding that is at least
    so grave raises DataError once the page is written. `size` and `fit` are as for `anchors`.
    """
    text = _native.report(
        os.fsencode(output),
        to_reading(
            path,
            split=split,
            label_map=label_map,
            exif=exif,
            max_record_bytes=max_record_bytes,
            max_image_pixels=max_image_pixels,
            progress=progress,
        ),
        _to_size(size),
        fit or "",
        near_duplicates,
        fail_on,
    )
    return to_result(text)


def anchors(
    path: Paths,
    count: int | None = None,
    *,
    size: Sequence[int] | None = None,
    fit: str | None = None,
    strides: Iterable[int] = (),
    seed: int = 0,
    split: str | None = None,
    label_map: Path | None = None,
    exif: Exif = None,
    max_record_bytes: int | None = None,
    max_image_pixels: int | None = None,
    progress: Progress = None,
) -> dict[str, Any]:
    """Fits `count` anchors to the boxes, and returns what `detrec anchors --json` prints.

    `size` is the model's input as (height, width): by default the stored size, else 640 by 640. `fit` is how frames get
    to it: "letterbox", "crop" or "stretch". `count` and `strides` default to those of the present anchors.
    """
    text = _native.anchors(
        to_reading(
            path,
            split=split,
            label_map=label_map,
            exif=exif,
            max_record_bytes=max_record_bytes,
            max_image_pixels=max_image_pixels,
            progress=progress,
        ),
        positive_or_default("count", count),
        _to_size(size),
        fit or "",
        tuple(at_least(1, "a stride", stride) for stride in strides),
        at_least(0, "seed", seed),
    )
    return to_result(text)


def _to_size(size: Sequence[int] | None) -> tuple[int, int]:
    if size is None:
        return 0, 0
    try:
        height, width = size
    except (TypeError, ValueError):
        raise InvalidArgumentError(f"size must be (height, width), not {size!r}") from None
    return at_least(1, "the height", height), at_least(1, "the width", width)
