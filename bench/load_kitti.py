"""Shuffled float32 KITTI batches through Python, checksums on: detrec.load against tf.data.

BATCH_SIZES=2 or ROUNDS=1 in the environment makes a shorter run.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import contest
import harness
import numpy as np

FRAMES, SECONDS, SHUFFLE_BUFFER = 1000, 3, 200
DETLEC = "tf.data as detlec uses it"
WAYS = [
    "detrec",
    DETLEC,
    "tf.data, batch first, parallel",
    "tf.data, batch first, parallel, XLA, malloc",
    "tf.data, batch last, parallel, XLA, malloc",
]


def with_tensorflow(way: str, folder: Path, batch_size: int, shuffle: bool = True) -> Any:
    import tensorflow as tf

    config = json.loads((folder / "tfr_config.txt").read_text())
    fields = {name: field for name, field in config.items() if isinstance(field, dict)}
    features = {name: tf.io.FixedLenFeature([], tf.string) for name in fields}

    def to_float(image: Any) -> Any:
        return tf.image.convert_image_dtype(image, tf.float32) * 2 - 1

    convert = tf.function(to_float, jit_compile=True) if "XLA" in way else to_float

    def parse(records: Any) -> dict[str, Any]:
        rows = [batch_size] * records.shape.rank
        parsed = (tf.io.parse_example if rows else tf.io.parse_single_example)(records, features)
        arrays = {
            name: tf.reshape(tf.io.decode_raw(parsed[name], field["decode_type"][3:]), rows + field["shape"])
            for name, field in fields.items()
        }
        return arrays | {"image": convert(arrays["image"])}

    files = sorted(map(str, folder.glob("*.tfrecord")))
    buffer = SHUFFLE_BUFFER if shuffle else 1
    if way == DETLEC:
        return tf.data.TFRecordDataset(files).map(parse).shuffle(buffer).repeat().batch(batch_size, drop_remainder=True)
    # A small read buffer lets the payloads go past it, which saves a copy.
    records = tf.data.TFRecordDataset(files, buffer_size=0 if "malloc" in way else None).shuffle(buffer).repeat()
    if "batch first" in way:
        batches = records.batch(batch_size, drop_remainder=True).map(parse, tf.data.AUTOTUNE)
    else:
        batches = records.map(parse, tf.data.AUTOTUNE).batch(batch_size, drop_remainder=True)
    return batches.prefetch(tf.data.AUTOTUNE)


def compete(way: str, folder: Path, batch_size: int) -> None:
    if way == "detrec":
        import detrec

        options: dict[str, Any] = {"shuffle": True, "epochs": None, "drop_remainder": True}
        contest.report(lambda: detrec.load(folder, batch_size, **options), batch_size, SECONDS)
    else:
        import tensorflow  # noqa: F401 (before the clock starts)

        contest.report(lambda: with_tensorflow(way, folder, batch_size), batch_size, SECONDS)


def check_same_batches(folder: Path) -> None:
    import detrec

    ours = next(iter(detrec.load(folder, 2)))
    for way in WAYS[1:]:
        for name, theirs in next(iter(with_tensorflow(way, folder, 2, shuffle=False))).items():
            # XLA fuses the multiply and the add, which moves the last bit.
            np.testing.assert_allclose(theirs, ours[name], rtol=0, atol=2e-7 if "XLA" in way else 0)


def main() -> None:
    rounds = int(os.environ.get("ROUNDS", 3))
    with harness.scratch_folder() as scratch:
        source = harness.link_kitti(scratch / "kitti", FRAMES)
        harness.run_detrec("build", source, "-o", scratch, "--preset", "detlec", "--set", "datasets.kitti.splits=null")
        folder = scratch / "kitti_training"
        check_same_batches(folder)
        for batch_size in os.environ.get("BATCH_SIZES", "2 32").split():
            print(f"\nLoading KITTI in batches of {batch_size} on {harness.CORES} cores, median of {rounds} rounds")
            results = contest.run(__file__, WAYS, rounds, folder, batch_size)
            ours = results["detrec"]
            harness.verdict("against detlec's reader", ours.records_per_second / results[DETLEC].records_per_second, 8)
            harness.verdict("against the best tf.data", ours.records_per_second / contest.best_peer(results), 3)
            harness.verdict("peak memory", ours.peak_mb, 350, " MB", at_most=True)
            harness.verdict("first batch", ours.first_batch_ms, 100, " ms", at_most=True)


if __name__ == "__main__":
    compete(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])) if sys.argv[1:] else main()
