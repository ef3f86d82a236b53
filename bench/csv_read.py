"""20 shards of the housing table's 9 numeric columns, read to float64 columns by detrec, pyarrow and tf.data.

A timed pass goes from the paths to the last row, so detrec's guessing counts. Each way first makes one untimed pass.
"""

import os
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import contest
import harness
import numpy as np

SHARDS, COPIES, COLUMNS, BATCH_SIZE = harness.scaled(20), 5, 9, 4096
OURS = "`detrec.csv(...).batch(4096)`, guessing the types"
TARGETS = {"pyarrow, threaded": 1, "tf.data, tuned": 10}
ENTRANTS = {
    OURS: ["detrec, csv"],
    "The same on one core": ["detrec, csv, one core"],
    "The same with `shuffle(10_000)` before the batch": ["detrec, csv, rows shuffled"],
    "`detrec.CsvDataset`": ["detrec, CsvDataset"],
    "`detrec.csv`, a shard a thread through `interleave`": ["detrec, csv, a shard a thread"],
    "pyarrow, threaded": ["pyarrow, threaded dataset", "pyarrow, threaded read_csv"],
    "tf.data, tuned": [
        "tf.data, CsvDataset, a shard a thread",
        "tf.data, decode_csv, parallel",
        "tf.data, decode_csv, a shard a thread, malloc",
    ],
    "Limit: reading the files' bytes": ["limit"],
}


def detrec_batches(way: str, paths: list[str]) -> Any:
    import detrec

    if "CsvDataset" in way:
        return detrec.CsvDataset(paths, [np.float64("nan")] * COLUMNS, header=True).batch(BATCH_SIZE)
    if "a thread" in way:
        files = detrec.Dataset.from_tensor_slices(paths)
        return files.interleave(lambda path: detrec.csv(path, dtypes=float).batch(BATCH_SIZE), harness.CORES, 1, -1)
    table = detrec.csv(paths)
    return (table.shuffle(10_000, 0) if "shuffled" in way else table).batch(BATCH_SIZE)


def tensorflow_batches(way: str, paths: list[str]) -> Any:
    import tensorflow as tf

    defaults, auto = [tf.constant([np.nan], tf.float64)] * COLUMNS, tf.data.AUTOTUNE

    def lines(path: Any) -> Any:
        return tf.data.TextLineDataset(path).skip(1).batch(BATCH_SIZE)

    def decode(batch: Any) -> Any:
        return tuple(tf.io.decode_csv(batch, defaults))

    def shard(path: Any) -> Any:
        if "CsvDataset" in way:
            return tf.data.experimental.CsvDataset(path, defaults, header=True).batch(BATCH_SIZE)
        return lines(path).map(decode)

    files = tf.data.Dataset.from_tensor_slices(paths)
    if "a thread" in way:
        return files.interleave(shard, harness.CORES, 1, auto).prefetch(auto)
    return files.interleave(lines, harness.CORES, 1, auto).map(decode, auto).prefetch(auto)


def first_columns(way: str, paths: list[str]) -> Iterator[Any]:
    """The first column of each batch. All nine are parsed."""
    if "read_csv" in way:
        from pyarrow import csv

        with open(paths[0]) as first:
            types = csv.ConvertOptions(column_types=dict.fromkeys(first.readline().strip().split(","), "float64"))
        yield from (csv.read_csv(path, convert_options=types).column(0) for path in paths)
    elif way.startswith("pyarrow"):
        from pyarrow import dataset

        yield from (batch.column(0) for batch in dataset.dataset(paths, format="csv").to_batches())
    else:
        for batch in (detrec_batches if way.startswith("detrec") else tensorflow_batches)(way, paths):
            yield next(iter(batch.values())) if isinstance(batch, dict) else batch[0]


def housing_lines() -> list[str]:
    lines = harness.real_data("data/csv/housing.csv").read_text().splitlines()
    return [line.rpartition(",")[0] + "\n" for line in lines]


def compete(way: str, folder: str) -> None:
    paths = sorted(map(str, Path(folder).glob("*.csv")))
    wanted = sorted(float(line.partition(",")[0]) for line in housing_lines()[1:] * COPIES)
    if way == "limit":
        contest.finish(contest.Result(harness.bare_loop("read", *paths) * len(wanted)))
    if "one core" in way:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    # This way is so slow that a shard for each core is enough to time it.
    paths = paths[: harness.CORES] if way.startswith("tf.data") and "CsvDataset" in way else paths
    found = np.concatenate([np.asarray(column) for column in first_columns(way, paths[:2])])
    assert np.array_equal(np.sort(found), np.repeat(wanted, 2))
    rates, start = [], time.perf_counter()
    while (begin := time.perf_counter()) - start < harness.SECONDS * 2 / 3:
        rows = sum(len(column) for column in first_columns(way, paths))
        rates.append(rows / (time.perf_counter() - begin))
        assert rows == len(wanted) * len(paths)
    contest.finish(contest.Result(statistics.median(rates)))


def main() -> None:
    header, *rows = housing_lines()
    with harness.scratch_folder() as scratch:
        for shard in range(SHARDS):
            order = np.random.default_rng(shard).permutation(len(rows) * COPIES) % len(rows)
            (scratch / f"part-{shard:05}.csv").write_text(header + "".join(rows[i] for i in order))
        results = contest.run(__file__, ENTRANTS, scratch)
    contest.show([f"{SHARDS} shards of {len(rows) * COPIES:,} rows", "Rows/s"], results)
    for peer, target in TARGETS.items():
        harness.verdict(f"against {peer.partition(',')[0]}", results[OURS].rate / results[peer].rate, target)


if __name__ == "__main__":
    compete(*sys.argv[1:]) if sys.argv[1:] else main()
