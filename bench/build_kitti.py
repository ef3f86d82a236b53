"""Builds 1,000 real KITTI frames with the detlec preset: detrec, against the same work in Python.

The baselines use OpenCV, NumPy and TensorFlow's writer, and sync each shard as detrec does. Their imports and the start
of their processes are not timed; detrec's start-up is. Their records are compared with detrec's before any figure is
printed.
"""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import build_peers as peers
import cv2
import harness
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

FRAMES, POOL_SHARD_FRAMES = harness.scaled(1000), 50
OURS, ONE_THREAD, ONE_PROCESS = "`detrec build`", "The same on one thread", "One Python process with OpenCV"
HEIGHT, WIDTH, MAX_BOXES = 256, 832, 20
CLASSES = {"Pedestrian": 0, "Car": 1, "Van": 2, "Cyclist": 3}
MAPS = {"feature_s": 8, "feature_m": 16, "feature_l": 32}
ANCHORS = np.array([[13, 10], [30, 16], [23, 33], [61, 30], [45, 62], [119, 59], [90, 116], [198, 156], [326, 373]])
ANCHOR_FRACTIONS = ANCHORS / [375, 1242]


def read_boxes(label_file: Path, margin: int, height: int, width: int) -> NDArray[np.float32]:
    rows = []
    for fields in map(str.split, label_file.read_text().splitlines()):
        if fields[0] in CLASSES:
            left, top, right, bottom = map(float, fields[4:8])
            start, end = max(left - margin, 0), min(right - margin, width)
            if end - start >= 0.5 * (right - left):
                centre = (top + bottom) / 2 / height, (start + end) / 2 / width
                rows.append((*centre, (bottom - top) / height, (end - start) / width, CLASSES[fields[0]]))
    return np.array(rows, np.float32).reshape(-1, 5)


def target_maps(boxes: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
    maps = [np.zeros((HEIGHT // stride, WIDTH // stride, 3, 6), np.float32) for stride in MAPS.values()]
    sizes = boxes[:, None, 2:4]
    overlap = np.minimum(sizes, ANCHOR_FRACTIONS).prod(2)
    fit = overlap / (sizes.prod(2) + ANCHOR_FRACTIONS.prod(1) - overlap)
    for i in np.argsort(fit.max(1)):  # The best fit is written last, and so stays.
        anchor = int(fit[i].argmax())
        grid = maps[anchor // 3]
        cell = int(boxes[i, 0] * grid.shape[0]), int(boxes[i, 1] * grid.shape[1])
        grid[*cell, anchor % 3] = *boxes[i, :4], 1, boxes[i, 4]
    return dict(zip(MAPS, maps, strict=True))


def make_record(image_file: Path) -> bytes:
    image: Any = cv2.imread(str(image_file))
    height = image.shape[0]
    margin = (image.shape[1] - height * WIDTH // HEIGHT) // 2
    image = image[:, margin : image.shape[1] - margin]
    boxes = read_boxes(image_file.parent.parent / "label_2" / f"{image_file.stem}.txt", margin, height, image.shape[1])
    padded = np.zeros((MAX_BOXES, 5), np.float32)
    padded[: len(boxes)] = boxes
    arrays: dict[str, Any] = {
        "image": cv2.resize(image, (WIDTH, HEIGHT)),
        "bboxes": padded,
        "num_boxes": np.int32(len(boxes)),
        "to_source": np.array([height, image.shape[1], 0, margin], np.float32),
        **target_maps(boxes),
    }
    example = tf.train.Example()
    for name, array in arrays.items():
        example.features.feature[name].bytes_list.value.append(array.tobytes())
    example.features.feature["frame_id"].bytes_list.value.append(image_file.stem.encode())
    return bytes(example.SerializeToString())


def write_shard(image_files: list[Path], shard: Path) -> None:
    peers.write_synced(map(make_record, image_files), shard)


def check_same_records(ours: Path, theirs: Path) -> None:
    for first, second in peers.record_pairs(ours, theirs, 48):
        for name in first:
            a, b = first[name].bytes_list.value[0], second[name].bytes_list.value[0]
            assert a == b or (name in ("bboxes", *MAPS) and np.allclose(np.frombuffer(a, "f4"), np.frombuffer(b, "f4")))


def main() -> None:
    rates, peak_mb = defaultdict(list), 0.0
    real_images = sorted(harness.real_data("data/kitti/object/training/image_2").glob("*.png"))
    with harness.scratch_folder() as scratch, peers.pools() as pools:
        source = harness.link_kitti(scratch / "kitti", FRAMES)
        image_files = sorted((source / "training/image_2").iterdir())
        few = image_files[: FRAMES // 4]  # One process is slow, and no faster for more.
        ours, theirs = scratch / "ours", scratch / "theirs"
        command = "build", source, "-o", ours, "--preset", "detlec", "--set", "datasets.kitti.splits=null"
        for _ in range(harness.ROUNDS):
            for way, threads in {OURS: harness.CORES, ONE_THREAD: 1}.items():
                harness.clear(ours)
                usage = harness.run_detrec(*command, "--threads", threads)
                peak_mb = max(peak_mb, usage.peak_mb)
                rates[way].append(FRAMES / usage.seconds)
            rates[ONE_PROCESS].append(len(few) / peers.timed(theirs, lambda: write_shard(few, theirs / "0.tfrecord")))
            for number, pool in enumerate(pools):
                seconds = peers.time_pool(pool, write_shard, lambda: image_files, POOL_SHARD_FRAMES, theirs)
                rates[f"{peers.POOL} {number}"].append(FRAMES / seconds)
            check_same_records(ours / "kitti_training", theirs)
            size = harness.bytes_in(ours.glob("*/*.tfrecord"))
            rates["Limit: writing as many bytes"].append(FRAMES / harness.bare_write(theirs, size))
            rates["Limit: decoding the PNGs from memory"].append(harness.bare_loop("decode", *real_images))
            for work, whose in ("inflate", "detrec"), ("isal", "ISA-L"):
                rates[f"Inflating alone on one thread, by {whose}"].append(
                    harness.bare_loop(work, *real_images, threads=1)
                )
    found = peers.medians(rates)
    harness.table([f"{FRAMES:,} frames", "Frames/s"], found.items())
    harness.verdict("against the pool", found[OURS] / found[peers.POOL], 2.5)
    harness.verdict("against one Python process", found[OURS] / found[ONE_PROCESS], 4)
    harness.verdict(f"{harness.CORES} threads against one", found[OURS] / found[ONE_THREAD], 0.9 * harness.CORES)
    harness.verdict("peak memory", peak_mb, 64, " MB", at_most=True)


if __name__ == "__main__":
    main()
