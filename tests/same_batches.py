"""What must hold for data wherever it lies: the batches of its copy on a disk."""

import itertools

import numpy as np
from support import run, settings

import detrec

LOADS = {
    "ordered": {},
    "shuffled": {"shuffle": True, "seed": 3, "epochs": 2},
    "rank 0": {"shuffle": True, "rank": 0, "world_size": 2},
    "rank 1": {"shuffle": True, "rank": 1, "world_size": 2},
    "recipe": {"shuffle": True, "epochs": 2, "augment": "yolo", "boxes": "xyxy", "size": (64, 64), "cache": 100_000},
    "mosaic": {"shuffle": True, "augment": {"mosaic": 0.7, "flip": 0.5}},
    "balanced": {"shuffle": True, "balance": 0.5},
}


def make_sets(folder):
    """A dataset `streets`, and its builds `encoded`, `tensors` and `gzip`, each with a folder `kitti_training`."""
    run("sample", folder / "streets", "--frames", 30, "--quiet")
    small = {"shard_size": 7, "size": [64, 192], "max_boxes": 200}
    builds = {"encoded": {}, "tensors": {"layout": "tensors"}, "gzip": {"compression": "gzip"}}
    for name, values in builds.items():
        run("build", folder / "streets", "-o", folder / name, "--quiet", *settings(small | values))
    return folder


def plain(value):
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, detrec.Ragged):
        return [plain(row) for row in value]
    array = np.asarray(value)
    return array.tolist() if array.dtype == object else (array.shape, array.tobytes())


def elements(dataset, limit=None):
    return [plain(element) for element in itertools.islice(dataset, limit)]


def load(path, **options):
    return detrec.load(path, 4, **({"image": "uint8"} | options))


def check_load(copy, original, **options):
    """Also after a restore, in either direction."""
    expected = elements(load(original, **options))
    assert len(expected) >= 4 and elements(load(copy, **options)) == expected
    for first, second in [(original, copy), (copy, original)]:
        with iter(load(first, **options)) as before, iter(load(second, **options)) as after:
            elements(before, 3)
            after.load_state_dict(before.state_dict())
            assert elements(after) == expected[3:]
