"""The arguments that `info`, `verify`, `index`, `repair`, `show`, `report` and `anchors` share."""

import os
from collections.abc import Callable

from detrec._arguments import Path, positive_or_default

Progress = Callable[[int, int], object] | None
Reading = tuple[bytes, int, int, Progress]


def to_reading(
    label_map: Path | None, max_record_bytes: int | None, max_image_pixels: int | None, progress: Progress
) -> Reading:
    return (
        os.fsencode(label_map or ""),
        positive_or_default("max_record_bytes", max_record_bytes),
        positive_or_default("max_image_pixels", max_image_pixels),
        progress,
    )
