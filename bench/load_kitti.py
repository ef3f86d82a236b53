"""Shuffled float32 KITTI batches through Python: detrec.load against tf.data, DALI, `tfrecord` and a bare loop.

detrec, tf.data and the bare loop check the checksums. DALI and `tfrecord` cannot.
"""

import importlib
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import contest
import harness
import numpy as np

FRAMES, SHUFFLE_BUFFER = harness.scaled(1000), 200
OURS, DETLEC, TF_DATA = "`detrec.load`", "tf.data as detlec uses it", "tf.data, tuned"
DALI, LIMIT = "DALI on the CPU, tuned", "Limit: a bare C loop that reads, checks and converts"
PACKAGE = "The `tfrecord` package, tuned (one round)"
ENTRANTS = {
    OURS: ["detrec"],
    LIMIT: ["limit"],
    DALI: ["DALI", "DALI, static, malloc", "DALI, static, deep, malloc"],
    PACKAGE: ["tfrecord, malloc", "tfrecord, DataLoader, malloc"],
    TF_DATA: ["tf.data, batch first, parallel, XLA, malloc", "tf.data, batch last, parallel, XLA, malloc"],
    DETLEC: [DETLEC],
}


def fields_of(folder: Path) -> dict[str, tuple[str, list[int]]]:
    config = json.loads((folder / "tfr_config.txt").read_text())
    return {name: (it["decode_type"][3:], it["shape"]) for name, it in config.items() if isinstance(it, dict)}


def with_detrec(way: str, folder: Path, batch_size: int, shuffle: bool) -> Any:
    import detrec

    return detrec.load(folder, batch_size, shuffle=shuffle, epochs=None, drop_remainder=True)


def with_tensorflow(way: str, folder: Path, batch_size: int, shuffle: bool) -> Any:
    import tensorflow as tf

    fields = fields_of(folder)
    features = {name: tf.io.FixedLenFeature([], tf.string) for name in fields}

    def to_float(image: Any) -> Any:
        return tf.image.convert_image_dtype(image, tf.float32) * 2 - 1

    convert = tf.function(to_float, jit_compile=True) if "XLA" in way else to_float

    def parse(records: Any) -> dict[str, Any]:
        rows = [batch_size] * records.shape.rank
        parsed = (tf.io.parse_example if rows else tf.io.parse_single_example)(records, features)
        arrays = {
            name: tf.reshape(tf.io.decode_raw(parsed[name], dtype), rows + shape)
            for name, (dtype, shape) in fields.items()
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


def with_dali(way: str, folder: Path, batch_size: int, shuffle: bool) -> Iterator[Any]:
    """`normalize` is faster here than `crop_mirror_normalize`, a lookup table or a cast. No output is copied."""
    from nvidia.dali import Pipeline, fn, tfrecord, types

    fields = fields_of(folder)
    dtypes = {"uint8": types.UINT8, "int32": types.INT32, "float32": types.FLOAT}
    deep = "deep" in way
    options = {"exec_dynamic": "static" not in way, "prefetch_queue_depth": 4 if deep else 2}
    with Pipeline(batch_size, harness.CORES + deep, device_id=None, **options) as pipeline:
        parsed = fn.readers.tfrecord(
            path=sorted(map(str, folder.glob("*.tfrecord"))),
            index_path=sorted(map(str, folder.glob("index/*.idx"))),
            features={name: tfrecord.FixedLenFeature((), tfrecord.string, "") for name in fields},
            random_shuffle=shuffle,
            initial_fill=SHUFFLE_BUFFER,
        )
        arrays = {
            name: fn.reinterpret(parsed[name], dtype=dtypes[dtype], shape=shape or [1])
            for name, (dtype, shape) in fields.items()
        }
        arrays["image"] = fn.normalize(arrays["image"], mean=127.5, stddev=127.5)
        pipeline.set_outputs(*arrays.values())
    while True:
        yield {name: np.asarray(rows.as_tensor()) for name, rows in zip(arrays, pipeline.run(), strict=True)}


def with_tfrecord(way: str, folder: Path, batch_size: int, shuffle: bool) -> Iterator[Any]:
    """Batches are gathered as bytes, in this process or by a worker for each core, and OpenCV makes the floats."""
    import torch
    from load_coco import opencv_floats
    from tfrecord.torch.dataset import TFRecordDataset

    fields = fields_of(folder)

    def to_arrays(record: Any) -> dict[str, Any]:
        return {name: np.frombuffer(record[name], dtype).reshape(shape) for name, (dtype, shape) in fields.items()}

    (shard,) = map(str, folder.glob("*.tfrecord"))
    # With an index it starts at a random record.
    index = str(next(folder.glob("index/*.idx"))) if shuffle else None
    records = TFRecordDataset(shard, index, dict.fromkeys(fields, "byte"), SHUFFLE_BUFFER * shuffle, to_arrays)
    endless = torch.utils.data.ChainDataset([records] * 1000)
    torch.set_num_threads(1)
    for batch in torch.utils.data.DataLoader(endless, batch_size, num_workers=harness.CORES * ("DataLoader" in way)):
        pixels = batch["image"].numpy()
        yield batch | {"image": opencv_floats(pixels.reshape(batch_size, -1)).reshape(pixels.shape)}


# By a way's first word: what to import before the clock starts, and what gives its batches.
READERS: dict[str, tuple[str, Any]] = {
    "detrec": ("detrec", with_detrec),
    "tf.data": ("tensorflow", with_tensorflow),
    "DALI": ("nvidia.dali", with_dali),
    "tfrecord": ("tfrecord.torch.dataset", with_tfrecord),
}


def reader_of(way: str) -> Any:
    module, read = READERS[way.split()[0].rstrip(",")]
    importlib.import_module(module)
    return read


def best_bare_loop(folder: Path, batch_size: int) -> float:
    """It writes two batches in turn, as a loader must. The best piece size and kind of store count."""
    import detrec

    (shard,) = folder.glob("*.tfrecord")
    record_bytes = shard.stat().st_size // FRAMES
    image = detrec.open(folder)[0]["image"].tobytes()
    with shard.open("rb") as file:
        layout = record_bytes, file.read(record_bytes).index(image), len(image), 2 * batch_size
    settings = itertools.product((128 << 10, record_bytes), (0, 1))
    best = max(settings, key=lambda tried: harness.bare_loop("load", *layout, *tried, shard, seconds=0.25))
    return harness.bare_loop("load", *layout, *best, shard, seconds=harness.SECONDS)


def check_same_batch(way: str, folder: Path) -> None:
    readers = [iter(reader_of(one)(one, folder, 2, shuffle=False)) for one in ("detrec", way)]
    ours, theirs = map(next, readers)
    for name in fields_of(folder):
        # Another order of the multiply and the add moves the last bit.
        np.testing.assert_allclose(np.squeeze(theirs[name]), ours[name], rtol=0, atol=2e-7 * (way != DETLEC))


def compete(way: str, folder: Path, batch_size: int) -> None:
    if way == "limit":
        contest.finish(contest.Result(best_bare_loop(folder, batch_size)))
    read = reader_of(way)
    contest.report(
        lambda: read(way, folder, batch_size, shuffle=True), batch_size, lambda: check_same_batch(way, folder)
    )


def main() -> None:
    with harness.scratch_folder() as scratch:
        source = harness.link_kitti(scratch / "kitti", FRAMES)
        harness.run_detrec("build", source, "-o", scratch, "--preset", "detlec", "--set", "datasets.kitti.splits=null")
        folder = scratch / "kitti_training"
        for batch_size in 2, 32:
            results = contest.run(__file__, ENTRANTS, folder, batch_size, once=[PACKAGE])
            contest.show([f"Batches of {batch_size}", "Records/s", "Peak MB", "First batch, ms"], results)
            ours = results[OURS]
            harness.verdict("share of the bare loop", 100 * ours.rate / results[LIMIT].rate, 80, "%")
            for peer, name, target in (DALI, "DALI", 2), (TF_DATA, "tuned tf.data", 3), (DETLEC, "detlec's reader", 8):
                harness.verdict(f"against {name}", ours.rate / results[peer].rate, target)
            harness.verdict("peak memory", ours.peak_mb, 350, " MB", at_most=True)
            harness.verdict("first batch", ours.first_batch_ms, 100, " ms", at_most=True)


if __name__ == "__main__":
    compete(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])) if sys.argv[1:] else main()
