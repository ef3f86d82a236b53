"""The arguments and results that `info`, `verify`, `index`, `repair`, `show`, `report` and `anchors` share."""

import json
import os
import warnings
from collections.abc import Callable
from typing import Any, Literal

from detrec._arguments import one_of, positive_or_default
from detrec._errors import InvalidArgumentError
from detrec._paths import Path, Paths, to_name, to_paths

Exif = Literal["apply", "ignore"] | None
Progress = Callable[[int, int], object] | None
Reading = tuple[tuple[bytes, ...], bytes, bytes, bool, int, int, Progress]


def to_reading(
    path: Paths,
    *,
    split: str | None = None,
    label_map: Path | None = None,
    exif: Exif = None,
    max_record_bytes: int | None,
    max_image_pixels: int | None = None,
    progress: Progress,
) -> Reading:
    paths = to_paths(path)
    if not paths:
        raise InvalidArgumentError("the list of paths is empty")
    return (
        paths,
        os.fsencode(split or ""),
        to_name(label_map or ""),
        exif is not None and one_of("exif", exif, ["apply", "ignore"]) == 1,
        positive_or_default("max_record_bytes", max_record_bytes),
        positive_or_default("max_image_pixels", max_image_pixels),
        progress,
    )


def to_result(text: str) -> dict[str, Any]:
    """Parses a JSON report, and raises its warnings in the name of whoever called our caller."""
    result = dict(json.loads(text))
    for warning in result.get("warnings", ()):
        warnings.warn(warning, stacklevel=3)
    return result
