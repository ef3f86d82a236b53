"""Shapes painted on black, so that the pixels tell where each mask, point and corner should be."""

import numpy as np

import detrec

CLASSES = ["hook", "ring", "bar"]
"""Red, green and blue."""
POINT_NAMES = ["left_eye", "right_eye", "nose", "tail"]
KEEP = ["masks", "keypoints", "oriented", "serial"]


def inside(ring, size):
    """Which pixels have their centre inside."""
    ys, xs = np.mgrid[: size[0], : size[1]] + 0.5
    found = np.zeros(size, bool)
    for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, -1, 0), strict=True):
        if y0 != y1:
            found ^= ((y0 > ys) != (y1 > ys)) & (xs < x0 + (ys - y0) / (y1 - y0) * (x1 - x0))
    return found


def extent(mask):
    """As (top, left, bottom, right)."""
    ys, xs = np.nonzero(mask)
    return ys.min(), xs.min(), ys.max() + 1, xs.max() + 1


def turned(centre, sides, angle):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * sides / 2 @ turn + centre


def solids(number):
    """A hook in two parts as outlines, a ring with its hole as a mask, and a turned bar that has corners too."""
    random = np.random.default_rng(number)
    size = int(random.integers(190, 230)), int(random.integers(300, 340))
    shift = random.integers(0, 10, 2)
    hook = np.array([[5, 5], [110, 5], [110, 45], [50, 45], [50, 115], [5, 115]]) + shift
    foot = np.array([[5, 130], [90, 130], [90, 175], [5, 175]]) + shift
    ys, xs = np.mgrid[: size[0], : size[1]] + 0.5
    distance = np.hypot(xs - 240 - shift[0], ys - 55 - shift[1])
    bar = turned(np.array([190, 145]), np.array([120, 44]), random.uniform(-0.35, 0.35))
    masks = [inside(hook, size) | inside(foot, size), (distance < 48) & (distance > 14), inside(bar, size)]
    masks[1] &= ~masks[2]
    return {
        "image": np.stack(masks, -1).astype(np.uint8) * 255,
        "classes": CLASSES,
        "boxes": [extent(masks[0]), extent(masks[1]), (*bar.min(0)[::-1], *bar.max(0)[::-1])],
        "outlines": [[hook, foot], None, [bar]],
        "masks": [None, masks[1], None],
        "oriented": [None, None, bar],
        "attributes": {"serial": [3 * number + each for each in range(3)]},
    }


def dots(number):
    """One object whose four key points, which are also its corners, are each a blurred white dot."""
    random = np.random.default_rng(number)
    size = int(random.integers(150, 200)), int(random.integers(150, 200))
    corners = turned(np.array(size[::-1]) / 2, random.uniform(60, 90, 2), random.uniform(0, 7))
    ys, xs = np.mgrid[: size[0], : size[1]] + 0.5
    grey = sum(np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / 12) for x, y in corners)
    return {
        "image": np.repeat(np.rint(grey * 255).astype(np.uint8)[..., None], 3, -1),
        "classes": ["bar"],
        "boxes": [(*corners.min(0)[::-1], *corners.max(0)[::-1])],
        "oriented": [corners],
        "keypoints": [np.column_stack([corners, [2, 2, 1, 2]])],
        "keypoint_names": POINT_NAMES,
    }


def make(root, painter, count, **settings):
    """Builds frames 0 to `count` with all that they have, and gives the folder."""
    frames = [painter(number) for number in range(count)]
    keep = [name for name in KEEP if name in frames[0] or name in frames[0].get("attributes", {})]
    detrec.build(frames=frames, output=root, settings={"keep": keep, "classes": CLASSES} | settings)
    return root / "frames_train"


def rows(batches):
    return [{key: each[row] for key, each in batch.items()} for batch in batches for row in range(len(batch["valid"]))]
