"""Small Examples in batches of 4,096 through Python, checksums on: the same pipeline in detrec and in tf.data."""

import os
import sys
from typing import Any

import contest
import harness
import numpy as np

RECORDS, BATCH_SIZE = harness.scaled(1 << 18), 4096
SHAPES: dict[str, tuple[list[int], str]] = {"id": ([], "int64"), "label": ([], "int64"), "values": ([4], "float32")}
OURS, TF_DATA = "`TFRecordDataset(...).batch(4096).parse(features)`", "tf.data, tuned"
ENTRANTS = {
    OURS: ["detrec"],
    "The same on the reader's thread alone": ["detrec, one thread"],
    TF_DATA: ["tf.data", "tf.data, parallel", "tf.data, parallel, malloc"],
    "Limit: reading the file's bytes": ["limit"],
}


def pipeline(way: str, path: str) -> Any:
    if way.startswith("detrec"):
        import detrec

        ours = {name: detrec.FixedLenFeature(*form) for name, form in SHAPES.items()}
        threads = None if "one thread" in way else detrec.AUTOTUNE
        return detrec.TFRecordDataset(path).batch(BATCH_SIZE).parse(ours, num_parallel_calls=threads).repeat()
    import tensorflow as tf

    theirs = {name: tf.io.FixedLenFeature(*form) for name, form in SHAPES.items()}
    threads = tf.data.AUTOTUNE if "parallel" in way else None
    batches = tf.data.TFRecordDataset(path).batch(BATCH_SIZE).map(lambda x: tf.io.parse_example(x, theirs), threads)
    return batches.repeat().prefetch(tf.data.AUTOTUNE)


def compete(way: str, path: str) -> None:
    if way == "limit":
        contest.finish(contest.Result(harness.bare_loop("read", path) * RECORDS))
    __import__("detrec" if way.startswith("detrec") else "tensorflow")
    contest.report(lambda: pipeline(way, path), BATCH_SIZE)


def main() -> None:
    import detrec

    with harness.scratch_folder() as scratch:
        path = str(scratch / "small.tfrecord")
        with detrec.TFRecordWriter(path) as writer:
            for number, values in enumerate(np.random.default_rng(0).random((RECORDS, 4), np.float32)):
                writer.write({"id": number, "label": number % 10, "values": values})
        ours, theirs = (next(iter(pipeline(way, path))) for way in ("detrec", "tf.data"))
        assert all(np.array_equal(ours[name], theirs[name]) for name in SHAPES)
        size = os.path.getsize(path) / RECORDS - 16
        results = contest.run(__file__, ENTRANTS, path)
    contest.show([f"{size:.0f}-byte Examples", "Records/s", "Peak MB"], results)
    harness.verdict("against tf.data", results[OURS].rate / results[TF_DATA].rate, 10)


if __name__ == "__main__":
    compete(*sys.argv[1:]) if sys.argv[1:] else main()
