"""COCO: planning a large file against pycocotools, building against a Python pool, and growth with the frames.

The data is the 50 real images with their real annotations, repeated under new ids, with links for the image files.
"""

import io
import itertools
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import build_peers as peers
import harness
import numpy as np
import tensorflow as tf
from PIL import Image

LARGE_FILE_BYTES, FRAMES, POOL_SHARD_FRAMES = harness.scaled(450_000_000), harness.scaled(10_000), 250
ANNOTATIONS = "annotations/instances_train2017.json"
PYCOCOTOOLS = """
import sys, time
from pycocotools.coco import COCO
start = time.perf_counter()
COCO(sys.argv[1])
print(time.perf_counter() - start)
"""

Frame = tuple[str, dict[str, Any], list[tuple[list[float], float, int, str, int]]]


def repeat_coco(root: Path, frames: int = 0, file_bytes: int = 0) -> Path:
    """A set of `frames` frames, or of as many as make an annotation file of `file_bytes`."""
    real = harness.real_data("data/coco/train2017_50")
    document = json.loads((real / ANNOTATIONS).read_text())
    by_image = defaultdict(list)
    for annotation in document["annotations"]:
        by_image[annotation["image_id"]].append(annotation)
    for folder in ("annotations", "train2017"):
        (root / folder).mkdir(parents=True)
    images, annotation_ids = [], itertools.count(1)
    with (root / ANNOTATIONS).open("w") as out:
        out.write('{"annotations": [')
        for number, image in enumerate(itertools.cycle(document["images"]), 1):
            if number > frames and out.tell() >= file_bytes:
                break
            images.append(image | {"id": number, "file_name": f"{number:012}.jpg"})
            (root / "train2017" / images[-1]["file_name"]).symlink_to(real / "train2017" / image["file_name"])
            for annotation, new_id in zip(by_image[image["id"]], annotation_ids, strict=False):
                out.write("," * (new_id > 1) + json.dumps(annotation | {"image_id": number, "id": new_id}))
        out.write(f'], "images": {json.dumps(images)}, "categories": {json.dumps(document["categories"])}}}')
    return root


def list_frames(source: Path) -> list[Frame]:
    return frames_of(json.loads((source / ANNOTATIONS).read_bytes()), source)


def frames_of(document: dict[str, Any], source: Path) -> list[Frame]:
    """Leaves the polygons behind, so that little has to be sent to the workers."""
    ordered = sorted(document["categories"], key=lambda category: category["id"])
    classes = {category["id"]: (label, category["name"]) for label, category in enumerate(ordered, 1)}
    objects = defaultdict(list)
    for a in document["annotations"]:
        objects[a["image_id"]].append((a["bbox"], a["area"], *classes[a["category_id"]], a["iscrowd"]))
    return [(f"{source}/train2017/{image['file_name']}", image, objects[image["id"]]) for image in document["images"]]


def make_record(frame: Frame) -> bytes:
    """Reads the size from the header, as detrec does, but checks less of the image's wholeness: only its last bytes."""
    path, image, objects = frame
    with open(path, "rb") as file:
        encoded = file.read()
    width, height = Image.open(io.BytesIO(encoded)).size
    assert (width, height) == (image["width"], image["height"]) and encoded.endswith(b"\xff\xd9")
    example = tf.train.Example()
    feature = example.features.feature
    texts = {"format": "jpeg", "filename": image["file_name"], "source_id": image["id"], "original_id": image["id"]}
    for key, text in texts.items():
        feature[f"image/{key}"].bytes_list.value.append(str(text).encode())
    feature["image/encoded"].bytes_list.value.append(encoded)
    feature["image/height"].int64_list.value.append(height)
    feature["image/width"].int64_list.value.append(width)
    boxes, areas, labels, names, crowds = zip(*objects, strict=True) if objects else [()] * 5
    feature["image/object/bbox/xmin"].float_list.value.extend([box[0] / width for box in boxes])
    feature["image/object/bbox/ymin"].float_list.value.extend([box[1] / height for box in boxes])
    feature["image/object/bbox/xmax"].float_list.value.extend([min((box[0] + box[2]) / width, 1) for box in boxes])
    feature["image/object/bbox/ymax"].float_list.value.extend([min((box[1] + box[3]) / height, 1) for box in boxes])
    feature["image/object/area"].float_list.value.extend(areas)
    feature["image/object/class/label"].int64_list.value.extend(labels)
    feature["image/object/class/text"].bytes_list.value.extend([name.encode() for name in names])
    feature["image/object/is_crowd"].int64_list.value.extend(crowds)
    feature["image/object/difficult"].int64_list.value.extend([0] * len(boxes))
    return bytes(example.SerializeToString())


def write_shard(frames: list[Frame], shard: Path) -> None:
    peers.write_synced(map(make_record, frames), shard)


def check_same_records(ours: Path, theirs: Path) -> None:
    for first, second in peers.record_pairs(ours, theirs, 50):
        for name in first:
            if first[name].HasField("float_list"):
                assert np.allclose(first[name].float_list.value, second[name].float_list.value, atol=1e-6), name
            else:
                assert first[name] == second[name], name


def measure_planning(scratch: Path) -> None:
    source = repeat_coco(scratch / "large", file_bytes=LARGE_FILE_BYTES)
    runs = [harness.run_detrec("build", source, "-o", scratch / "none", "--dry-run") for _ in range(harness.ROUNDS)]
    loaded = subprocess.run([sys.executable, "-c", PYCOCOTOOLS, source / ANNOTATIONS], capture_output=True, check=True)
    ours, theirs = statistics.median(usage.seconds for usage in runs), float(loaded.stdout.split()[-1])
    seconds = {
        "`detrec build --dry-run`, which also reads every image's header": ours,
        "pycocotools, loading alone (one round)": theirs,
        "Limit: reading the file's bytes": 1 / harness.bare_loop("read", source / ANNOTATIONS, threads=1, seconds=2),
    }
    title = f"Planning {LARGE_FILE_BYTES // 10**6} MB of JSON with {len(os.listdir(source / 'train2017')):,} images"
    harness.table([title, "Seconds"], [(way, f"{time:.2f}") for way, time in seconds.items()])
    harness.verdict("against pycocotools", theirs / ours, 5)
    harness.verdict("peak memory", max(usage.peak_mb for usage in runs), 200, " MB", at_most=True)
    harness.clear(source)


def build(source: Path, out: Path) -> harness.Usage:
    harness.clear(out)
    return harness.run_detrec("build", source, "-o", out)


def measure_building(scratch: Path) -> None:
    source, tenth = repeat_coco(scratch / "coco", FRAMES), repeat_coco(scratch / "tenth", FRAMES // 10)
    ours, theirs = scratch / "ours", scratch / "theirs"
    small, large = [], []
    rates = defaultdict(list)
    with peers.pools() as pools:
        for _ in range(harness.ROUNDS):
            small.append(build(tenth, ours))
            large.append(build(source, ours))
            rates["`detrec build`"].append(FRAMES / large[-1].seconds)
            for number, pool in enumerate(pools):
                seconds = peers.time_pool(pool, write_shard, lambda: list_frames(source), POOL_SHARD_FRAMES, theirs)
                rates[f"{peers.POOL} {number}"].append(FRAMES / seconds)
            check_same_records(ours / "coco_train2017", theirs)
            size = harness.bytes_in(ours.glob("*/*.tfrecord"))
            rates["Limit: writing as many bytes"].append(FRAMES / harness.bare_write(theirs, size))
    found = peers.medians(rates)
    harness.table([f"Building {FRAMES:,} frames ({size / 1e9:.1f} GB)", "Frames/s"], found.items())
    harness.verdict("against the pool", found["`detrec build`"] / found[peers.POOL], 3)
    for what, name in {"seconds": "time", "cpu_seconds": "CPU time", "peak_mb": "peak memory"}.items():
        before, after = (statistics.median(getattr(usage, what) for usage in runs) for runs in (small, large))
        harness.verdict(f"{name} against a tenth of the frames", after / before, 10, at_most=True)


if __name__ == "__main__":
    with harness.scratch_folder() as folder:
        measure_planning(folder)
        measure_building(folder)
