"""COCO to records with a PNG for each mask: detrec against a pool with pycocotools, and its memory on a large file."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import build_coco as coco
import build_peers as peers
import cv2
import harness
import numpy as np
import tensorflow as tf
from pycocotools import mask as coco_mask

FRAMES = harness.scaled(5000)
FASTEST_PNG = [
    *(cv2.IMWRITE_PNG_COMPRESSION, 1),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE),
]
MASK = "image/object/mask"

Frame = tuple[coco.Frame, list[Any]]


def list_frames(source: Path) -> list[Frame]:
    document = json.loads((source / coco.ANNOTATIONS).read_bytes())
    shapes = defaultdict(list)
    for annotation in document["annotations"]:
        shapes[annotation["image_id"]].append(annotation["segmentation"])
    return [(frame, shapes[frame[1]["id"]]) for frame in coco.frames_of(document, source)]


def to_png(shape: Any, height: int, width: int) -> bytes:
    runs = coco_mask.frPyObjects(shape, height, width)
    columns = coco_mask.decode(coco_mask.merge(runs) if isinstance(runs, list) else runs)
    return bytes(cv2.imencode(".png", cv2.transpose(columns.T), FASTEST_PNG)[1].tobytes())


def make_record(frame: Frame) -> bytes:
    """Two Examples one after the other are read as one."""
    boxes, shapes = frame
    masks = tf.train.Example()
    pngs = [to_png(shape, boxes[1]["height"], boxes[1]["width"]) for shape in shapes]
    masks.features.feature[MASK].bytes_list.value.extend(pngs)
    return coco.make_record(boxes) + bytes(masks.SerializeToString())


def write_shard(frames: list[Frame], shard: Path) -> None:
    peers.write_synced(map(make_record, frames), shard)


def check_same_masks(ours: Path, theirs: Path) -> None:
    only_ours = {f"image/object/{key}" for key in ("outline/rings", "outline/points", "outline/xy", "runs")}
    for pair in peers.record_pairs(ours, theirs, 50, only_ours):
        for files in zip(*(features[MASK].bytes_list.value for features in pair), strict=True):
            assert np.array_equal(
                *(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED) for file in files)
            )


def build(source: Path, out: Path) -> harness.Usage:
    harness.clear(out)
    return harness.run_detrec("build", source, "-o", out, "--set", "keep=[masks]")


def main(scratch: Path) -> None:
    source, ours, theirs = coco.repeat_coco(scratch / "coco", FRAMES), scratch / "ours", scratch / "theirs"
    rates = defaultdict(list)
    with peers.pools() as pools:
        for _ in range(harness.ROUNDS):
            rates["`detrec build`"].append(FRAMES / build(source, ours).seconds)
            for number, pool in enumerate(pools):
                seconds = peers.time_pool(
                    pool, write_shard, lambda: list_frames(source), coco.POOL_SHARD_FRAMES, theirs
                )
                rates[f"{peers.POOL} {number}"].append(FRAMES / seconds)
            check_same_masks(ours / "coco_train2017", theirs)
    found = peers.medians(rates)
    harness.table([f"Building {FRAMES:,} frames with masks", "Frames/s"], found.items())
    sizes = [sum(file.stat().st_size for file in each.rglob("*") if file.is_file()) / 1e6 for each in (ours, theirs)]
    print(f"detrec wrote {sizes[0]:,.0f} MB, and the pool {sizes[1]:,.0f} MB.\n")
    harness.verdict("against the pool", found["`detrec build`"] / found[peers.POOL], 4)
    usage = build(coco.repeat_coco(scratch / "large", file_bytes=coco.LARGE_FILE_BYTES), ours)
    title = f"peak memory in building all of {coco.LARGE_FILE_BYTES // 10**6} MB of JSON"
    harness.verdict(title, usage.peak_mb, 250, " MB", at_most=True)


if __name__ == "__main__":
    with harness.scratch_folder() as folder:
        main(folder)
