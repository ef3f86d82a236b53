"""What the Python baselines for building share."""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any, TypeVar

import cv2
import harness
import tensorflow as tf

Frame = TypeVar("Frame")
POOL = "A tuned Python pool"


def write_synced(records: Iterable[bytes], shard: Path) -> None:
    with tf.io.TFRecordWriter(str(shard)) as writer:
        for record in records:
            writer.write(record)
    with shard.open("rb") as written:
        os.fsync(written.fileno())


def timed(out: Path, work: Callable[[], object]) -> float:
    harness.clear(out)
    out.mkdir()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def start_worker(started: Any) -> None:
    cv2.setNumThreads(1)
    started.wait()


@contextmanager
def pools() -> Iterator[list[Pool]]:
    """One with a process for each core and one with a process more, once they have done their imports."""
    context = multiprocessing.get_context("spawn")
    sizes = harness.CORES, harness.CORES + 1
    started = context.Barrier(sum(sizes) + 1)
    with ExitStack() as stack:
        made = [stack.enter_context(context.Pool(size, start_worker, [started])) for size in sizes]
        started.wait()
        yield made


def time_pool(
    pool: Pool,
    write_shard: Callable[[list[Frame], Path], None],
    list_frames: Callable[[], list[Frame]],
    shard_frames: int,
    out: Path,
) -> float:
    """Workers write small shards of their own, so no pixel crosses a pipe and syncs overlap with other work."""

    def work() -> None:
        frames = list_frames()
        starts = range(0, len(frames), shard_frames)
        tasks = [(frames[start : start + shard_frames], out / f"{start:06}.tfrecord") for start in starts]
        pool.starmap(write_shard, tasks, chunksize=1)

    return timed(out, work)


def record_pairs(ours: Path, theirs: Path, count: int, only_ours: Iterable[str] = ()) -> Iterator[tuple[Any, Any]]:
    """The features of the first records of two folders, side by side, once their keys are seen to agree."""
    shards = [sorted(map(str, folder.glob("*.tfrecord"))) for folder in (ours, theirs)]
    readers = [tf.data.TFRecordDataset(files).as_numpy_iterator() for files in shards]
    for _ in range(count):
        first, second = (tf.train.Example.FromString(next(reader)).features.feature for reader in readers)
        assert set(first) == set(second) | set(only_ours)
        yield first, second


def medians(rates: Mapping[str, list[float]]) -> dict[str, float]:
    """Keeps only the better of the pools, whose names start with POOL."""
    found: dict[str, float] = {}
    for way, rounds in rates.items():
        name = POOL if way.startswith(POOL) else way
        found[name] = max(found.get(name, 0), statistics.median(rounds))
    return found
