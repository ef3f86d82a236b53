"""COCO JPEGs to shuffled 416x416 float batches with YOLO targets: detrec.load against tf.data and a DataLoader.

Every way reads, decodes, letterboxes, scales to -1..1, pads the boxes and makes the three maps, and the results are
compared. The DataLoader reads the image files themselves, as is usual there, and so checks no checksum.
"""

import importlib
import json
import sys
from pathlib import Path
from typing import Any

import contest
import harness
import numpy as np

FRAMES, BATCH_SIZE, SHUFFLE_BUFFER = harness.scaled(2000), 32, 1000
SIDE, MAX_BOXES, GREY = 416, 100, 114
MAPS = {"feature_s": 52, "feature_m": 26, "feature_l": 13}
ANCHORS = np.array(
    [[13, 10], [30, 16], [23, 33], [61, 30], [45, 62], [119, 59], [90, 116], [198, 156], [326, 373]], np.float32
)
EDGES = ["ymin", "xmin", "ymax", "xmax"]
OURS = "`detrec.load`"
PEERS = {
    "A DataLoader with OpenCV, tuned": ["DataLoader, OpenCV, malloc", "DataLoader, OpenCV, floats last, malloc"],
    "tf.data, tuned": ["tf.data, parallel, malloc", "tf.data, parallel, floats last, XLA, malloc"],
}
ENTRANTS = {
    OURS: ["detrec"],
    "The same with `augment=True`, which no peer does": ["detrec, augment=True"],
    **PEERS,
    "Limit: decoding the JPEGs from memory": ["limit"],
}


def with_detrec(way: str, scratch: Path, shuffle: bool) -> Any:
    import detrec

    options: dict[str, Any] = {"augment": "augment" in way, "shuffle": shuffle}
    folder = scratch / "coco_train2017"
    return detrec.load(folder, BATCH_SIZE, size=(SIDE, SIDE), targets=True, epochs=None, drop_remainder=True, **options)


def with_tensorflow(way: str, scratch: Path, shuffle: bool) -> Any:
    import tensorflow as tf

    features = {"image/encoded": tf.io.FixedLenFeature([], tf.string)}
    for key in [f"bbox/{edge}" for edge in EDGES] + ["class/label", "is_crowd"]:
        kind = tf.float32 if "bbox" in key else tf.int64
        features[f"image/object/{key}"] = tf.io.FixedLenSequenceFeature([], kind, allow_missing=True)

    def to_float(image: Any) -> Any:
        return tf.cast(image, tf.float32) * (2 / 255) - 1

    def make_maps(rows: Any) -> dict[str, Any]:
        common = tf.reduce_prod(tf.minimum(rows[:, None, 2:4] * SIDE, ANCHORS), -1)
        fits = common / (rows[:, 2:3] * rows[:, 3:4] * SIDE**2 + ANCHORS.prod(1) - common)
        best = tf.argmax(fits, 1, tf.int32)
        slots = tf.concat([rows[:, :4], tf.ones_like(rows[:, :1]), rows[:, 4:]], 1)
        maps = {}
        for level, (name, cells) in enumerate(MAPS.items()):
            places = tf.concat([tf.minimum(tf.cast(rows[:, :2] * cells, tf.int32), cells - 1), best[:, None] % 3], 1)
            mine = tf.where(best // 3 == level)[:, 0]
            empty = tf.zeros([cells, cells, 3, 6])
            maps[name] = tf.tensor_scatter_nd_update(empty, tf.gather(places, mine), tf.gather(slots, mine))
        return maps

    def make_frame(record: Any) -> dict[str, Any]:
        parsed = tf.io.parse_single_example(record, features)
        image = tf.io.decode_jpeg(parsed["image/encoded"], 3, dct_method="INTEGER_ACCURATE")
        source = tf.shape(image)[:2]
        size = (2 * source * SIDE + tf.reduce_max(source)) // (2 * tf.reduce_max(source))
        near = (SIDE - size) // 2
        margins = tf.concat([tf.stack([near, SIDE - size - near], 1), [[0, 0]]], 0)
        image = tf.image.resize(image, size)
        image = tf.pad(tf.cast(image, tf.uint8) if "floats last" in way else image, margins, constant_values=GREY)
        edges = tf.stack([parsed[f"image/object/bbox/{edge}"] for edge in EDGES], 1)
        edges = (edges * tf.cast(tf.tile(size, [2]), tf.float32) + tf.cast(tf.tile(near, [2]), tf.float32)) / SIDE
        classes = tf.cast(parsed["image/object/class/label"] - 1, tf.float32)[:, None]
        rows = tf.concat([(edges[:, :2] + edges[:, 2:]) / 2, edges[:, 2:] - edges[:, :2], classes], 1)
        rows = tf.gather(rows, tf.where(parsed["image/object/is_crowd"] == 0)[:MAX_BOXES, 0])
        image = tf.ensure_shape(image if "floats last" in way else to_float(image), [SIDE, SIDE, 3])
        return {"image": image, "bboxes": tf.pad(rows, [[0, MAX_BOXES - tf.shape(rows)[0]], [0, 0]])} | make_maps(rows)

    records = tf.data.TFRecordDataset(sorted(map(str, scratch.glob("coco_train2017/*.tfrecord"))))
    frames = records.shuffle(SHUFFLE_BUFFER if shuffle else 1).repeat().map(make_frame, tf.data.AUTOTUNE)
    batches = frames.batch(BATCH_SIZE, drop_remainder=True)
    if "floats last" in way:
        convert = tf.function(to_float, jit_compile=True)
        batches = batches.map(lambda batch: batch | {"image": convert(batch["image"])}, tf.data.AUTOTUNE)
    return batches.prefetch(tf.data.AUTOTUNE)


def numpy_maps(rows: Any) -> dict[str, Any]:
    common = np.minimum(rows[:, None, 2:4] * SIDE, ANCHORS).prod(-1)
    best = (common / (rows[:, 2:3] * rows[:, 3:4] * SIDE**2 + ANCHORS.prod(1) - common)).argmax(1)
    slots = np.insert(rows, 4, 1, axis=1)
    maps = {}
    for level, (name, cells) in enumerate(MAPS.items()):
        mine = best // 3 == level
        y, x = np.minimum((rows[mine, :2] * cells).astype(int), cells - 1).T
        maps[name] = np.zeros((cells, cells, 3, 6), np.float32)
        maps[name][y, x, best[mine] % 3] = slots[mine]
    return maps


def opencv_floats(image: Any) -> Any:
    """In one pass, where NumPy and PyTorch take three."""
    import cv2

    return cv2.addWeighted(image, 2 / 255, image, 0, -1, dtype=cv2.CV_32F)


class OpenCvFrames:
    """The labels are in memory already. With `floats_last`, the workers send bytes, which are a quarter of the size."""

    def __init__(self, scratch: Path, floats_last: bool) -> None:
        frames = json.loads((scratch / "frames.json").read_text())
        self.frames = [(path, np.array(boxes, np.float32).reshape(-1, 5)) for path, boxes in frames]
        self.floats_last = floats_last

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> dict[str, Any]:
        import cv2

        path, boxes = self.frames[index]
        image: Any = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        source = np.array(image.shape[:2])
        size = (2 * source * SIDE + source.max()) // (2 * source.max())
        near, far = (SIDE - size) // 2, (SIDE - size + 1) // 2
        image = cv2.resize(image, (size[1], size[0]))
        image = cv2.copyMakeBorder(image, near[0], far[0], near[1], far[1], cv2.BORDER_CONSTANT, value=(GREY,) * 3)
        if not self.floats_last:
            image = opencv_floats(image)
        rows = np.zeros((MAX_BOXES, 5), np.float32)
        rows[: len(boxes)] = boxes * [*size / source / SIDE, *size / source / SIDE, 1] + [*near / SIDE, 0, 0, 0]
        return {"image": image, "bboxes": rows} | numpy_maps(rows[: len(boxes)])


def with_torch(way: str, scratch: Path, shuffle: bool) -> Any:
    import cv2
    import torch

    cv2.setNumThreads(0)
    torch.set_num_threads(1)
    frames: Any = OpenCvFrames(scratch, "floats last" in way)
    sampler = torch.utils.data.RandomSampler(frames, num_samples=100 * FRAMES) if shuffle else None
    for batch in torch.utils.data.DataLoader(frames, BATCH_SIZE, sampler=sampler, num_workers=harness.CORES):
        if frames.floats_last:
            floats = opencv_floats(batch["image"].numpy().reshape(-1, SIDE * 3))
            batch["image"] = torch.from_numpy(floats).view(-1, SIDE, SIDE, 3)
        yield batch


def batches_of(way: str, scratch: Path, shuffle: bool = True) -> Any:
    make = with_detrec if "detrec" in way else with_tensorflow if "tf.data" in way else with_torch
    return make(way, scratch, shuffle)


def check_same_batch(way: str, scratch: Path) -> None:
    """The peers round the pixels differently, and may keep the other of two boxes that want one slot."""
    if "augment" in way:
        return
    theirs = {key: np.asarray(rows) for key, rows in next(iter(batches_of(way, scratch, shuffle=False))).items()}
    ours = next(iter(batches_of("detrec", scratch, shuffle=False)))
    np.testing.assert_allclose(theirs["image"], ours["image"], rtol=0, atol=0.03)
    np.testing.assert_allclose(theirs["bboxes"], ours["bboxes"], rtol=0, atol=1e-5)
    for name in MAPS:
        assert (np.abs(theirs[name] - ours[name]) > 1e-5).any(-1).sum() < ours[name][..., 4].sum() / 5


def compete(way: str, scratch: Path) -> None:
    if way == "limit":
        images = harness.real_data("data/coco/train2017_50/train2017").glob("*.jpg")
        contest.finish(contest.Result(harness.bare_loop("decode", *images)))
    importlib.import_module("detrec" if "detrec" in way else "tensorflow" if "tf.data" in way else "torch")
    contest.report(lambda: batches_of(way, scratch), BATCH_SIZE, lambda: check_same_batch(way, scratch))


def main() -> None:
    from build_coco import list_frames, repeat_coco

    with harness.scratch_folder() as scratch:
        source = repeat_coco(scratch / "coco", FRAMES)
        harness.run_detrec("build", source, "-o", scratch)
        frames = [
            (path, [(y + h / 2, x + w / 2, h, w, label - 1) for (x, y, w, h), _, label, _, crowd in boxes if not crowd])
            for path, _, boxes in list_frames(source)
        ]
        (scratch / "frames.json").write_text(json.dumps(frames))
        results = contest.run(__file__, ENTRANTS, scratch)
    contest.show([f"{FRAMES:,} frames in batches of {BATCH_SIZE}", "Frames/s"], results)
    harness.verdict("against the better peer", results[OURS].rate / max(results[peer].rate for peer in PEERS), 1.5)


if __name__ == "__main__":
    compete(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
