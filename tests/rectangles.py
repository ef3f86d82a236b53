"""Frames of coloured rectangles on black, so that the pixels tell where each box should be."""

import numpy as np
from support import build, image_bytes, kitti_row, write

CLASSES = ["Car", "Van", "Truck"]
"""Red, green and blue."""


def paint(number):
    """A picture, and its boxes as (class, left, top, right, bottom). Each has a third of the width to itself."""
    random = np.random.default_rng(number)
    height, third = random.integers(50, 90), random.integers(24, 40)
    pixels, boxes = np.zeros((height, 3 * third, 3), np.uint8), []
    for column, kind in enumerate(random.permutation(3)[: number % 4]):
        left, right = column * third + random.integers(2, 7), (column + 1) * third - random.integers(2, 7)
        top, bottom = random.integers(2, 20), height - random.integers(2, 15)
        pixels[top:bottom, left:right, kind] = 255
        boxes.append((kind, left, top, right, bottom))
    return pixels, boxes


def make(root, count, **values):
    """Builds frames 0 to `count`, whose ids are their numbers, and gives the folder."""
    for number in range(count):
        pixels, boxes = paint(number)
        write(root / f"source/training/image_2/{number:06}.png", image_bytes(pixels))
        rows = [kitti_row(CLASSES[kind], *edges) for kind, *edges in boxes]
        write(root / f"source/training/label_2/{number:06}.txt", "".join(rows))
    return build(root / "source", root / "out", classes=CLASSES, **values)


def ids(batches):
    return [int(name) for batch in batches for name, ok in zip(batch["frame_id"], batch["valid"], strict=True) if ok]


def assert_same(found, wanted):
    """For sequences of batches."""
    found, wanted = list(found), list(wanted)
    assert len(found) == len(wanted)
    for first, second in zip(found, wanted, strict=True):
        assert list(first) == list(second)
        for key in first:
            for part in ["values", "row_splits"] if hasattr(first[key], "row_splits") else [None]:
                pair = [getattr(batch[key], part) if part else batch[key] for batch in (first, second)]
                np.testing.assert_array_equal(*pair, err_msg=key)
