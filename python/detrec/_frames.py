"""The frames that a caller gives to `build`, as the extension takes them."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from detrec._errors import InvalidArgumentError

_PATH, _FILE_BYTES, _PIXELS = range(3)
_OUTLINE, _MASK, _KEYPOINTS, _CORNERS, _NUMBERS, _WHOLE_NUMBERS = range(6)
_FRAME_KEYS = (
    *("image", "boxes", "classes", "crowd", "difficult", "id", "split"),
    *("outlines", "masks", "keypoints", "keypoint_names", "oriented", "attributes"),
)


def _to_native_image(image: Any) -> tuple[int, bytes, int, int]:
    if isinstance(image, str | os.PathLike):
        return _PATH, os.fsencode(image), 0, 0
    if isinstance(image, bytes | bytearray | memoryview):
        return _FILE_BYTES, bytes(image), 0, 0
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise ValueError(
            f"`image` must be a path, bytes, or uint8 (height, width, 3), not {pixels.dtype} {pixels.shape}"
        )
    return _PIXELS, pixels.tobytes(), pixels.shape[0], pixels.shape[1]


def _to_native_boxes(frame: Mapping[str, Any]) -> tuple[tuple[Any, ...], ...]:
    boxes = np.asarray(frame.get("boxes", ()), np.float64)
    if boxes.size and boxes.shape[1:] != (4,):
        raise ValueError(f"`boxes` must be rows of (top, left, bottom, right), not of shape {boxes.shape}")
    columns = {key: np.ravel(frame.get(key, [False] * len(boxes))).tolist() for key in ("crowd", "difficult")}
    columns["classes"] = np.ravel(frame.get("classes", ())).tolist()
    for key, column in columns.items():
        if len(column) != len(boxes):
            raise ValueError(f"there are {len(boxes)} boxes, but `{key}` has {len(column)} values")
    names = map(_to_text, columns["classes"])
    return tuple(
        (*box, *rest) for box, *rest in zip(boxes.tolist(), names, columns["crowd"], columns["difficult"], strict=True)
    )


def _to_text(value: object) -> str | None:
    return None if value is None else value.decode() if isinstance(value, bytes) else str(value)


def _entries(column: Any, key: str, box_count: int) -> Iterator[tuple[int, Any]]:
    if column is not None and len(column) != box_count:
        raise ValueError(f"there are {box_count} boxes, but `{key}` has {len(column)} entries")
    return ((box, entry) for box, entry in enumerate(() if column is None else column) if entry is not None)


def _to_points(entry: Any, key: str, width: int) -> bytes:
    points = np.asarray(entry, np.float64)
    if points.ndim != 1 and points.shape[1:] != (width,):
        raise ValueError(f"`{key}` needs rows of {width} numbers, not the shape {points.shape}")
    return points.tobytes()


def _to_native_shapes(frame: Mapping[str, Any], box_count: int) -> Iterator[tuple[Any, ...]]:
    for box, rings in _entries(frame.get("outlines"), "outlines", box_count):
        for ring in rings:
            if np.size(ring) < 6:
                raise ValueError("`outlines` needs a list of rings for each box, and three points or more in a ring")
            yield _OUTLINE, box, None, _to_points(ring, "outlines", 2), 0, 0
    for box, entry in _entries(frame.get("masks"), "masks", box_count):
        mask = np.asarray(entry)
        if mask.ndim != 2 or (mask.dtype.kind not in "biu" and not np.isin(mask, (0, 1)).all()):
            raise ValueError(f"a mask must be (height, width) of zeros and ones, not {mask.dtype} {mask.shape}")
        yield _MASK, box, None, (mask != 0).tobytes(), *mask.shape
    for kind, key, width in (_KEYPOINTS, "keypoints", 3), (_CORNERS, "oriented", 2):
        for box, entry in _entries(frame.get(key), key, box_count):
            yield kind, box, None, _to_points(entry, key, width), 0, 0
    for name, column in dict(frame.get("attributes") or {}).items():
        for box, entry in _entries(column, name, box_count):
            values = np.asarray(entry)
            kind = _WHOLE_NUMBERS if values.dtype.kind in "biu" else _NUMBERS
            yield kind, box, _to_text(name), values.astype(np.float64).tobytes(), 0, 0


def to_native_frame(number: int, frame: Mapping[str, Any]) -> tuple[Any, ...]:
    if not isinstance(frame, Mapping) or "image" not in frame or not set(frame) <= set(_FRAME_KEYS):
        found = list(frame) if isinstance(frame, Mapping) else type(frame).__name__
        raise InvalidArgumentError(
            f"frame {number}: expected a dict with `image`, and keys among {_FRAME_KEYS}; got {found}"
        )
    try:
        boxes, names = _to_native_boxes(frame), frame.get("keypoint_names")
        if isinstance(names, str):
            raise TypeError("`keypoint_names` needs a list of names")
        return (
            _to_text(frame.get("id")),
            _to_text(frame.get("split")),
            *_to_native_image(frame["image"]),
            boxes,
            tuple(_to_native_shapes(frame, len(boxes))),
            tuple(str(_to_text(name)).encode() for name in (() if names is None else names)),
        )
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"frame {number}: {error}") from error
