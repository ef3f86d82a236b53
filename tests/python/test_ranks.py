"""Who reads which record, and in which process."""

import copy
import itertools
import multiprocessing
import operator
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import rectangles
from support import SANITIZED, write

import detrec


def numbered(folder, count, compression=None, shard_size=100):
    with detrec.TFRecordWriter(folder, compression, shard_size=shard_size) as writer:
        for number in range(count):
            writer.write({"frame_id": number})
    return folder


@pytest.mark.parametrize("compression", [None, "GZIP"])
@pytest.mark.parametrize(("count", "world_size", "batch_size"), [(5, 2, 2), (37, 3, 4), (8, 4, 1), (2, 5, 3)])
def test_each_record_once_and_equal_steps(tmp_path, count, world_size, batch_size, compression):
    folder = numbered(tmp_path / "set", count, compression)
    order = rectangles.ids(detrec.load(folder, 1, shuffle=True))
    for drop_remainder in (False, True):
        options = {"shuffle": True, "world_size": world_size, "drop_remainder": drop_remainder}
        datasets = [detrec.load(folder, batch_size, rank=rank, **options) for rank in range(world_size)]
        iterators = list(map(iter, datasets))
        steps = list(zip(*iterators, strict=True))
        kept = count - count % (world_size * batch_size) * drop_remainder
        assert sorted(rectangles.ids(itertools.chain(*steps))) == sorted(order[:kept])
        assert {len(dataset) for dataset in datasets} == {len(steps)}
        assert all(len({len(batch["valid"]) for batch in step}) == 1 for step in steps)
        assert all(iterator.counts == {"skipped": 0} for iterator in iterators)


def test_a_filler_frame_is_zeros(tmp_path):
    iterator = iter(detrec.load(rectangles.make(tmp_path, 3), 2, size=(32, 32), targets=True, rank=1, world_size=2))
    (batch,) = iterator
    assert batch["frame_id"].tolist() == [b"000001", b""] and not any(np.any(rows[1]) for rows in batch.values())
    assert (iterator.counts["skipped"], iterator.counts["frames_read"]) == (0, 1)


def test_the_shuffle_is_global(tmp_path):
    order = rectangles.ids(detrec.load(numbered(tmp_path / "set", 2000), 100, shuffle=True))
    assert len({number // 100 for number in order[:100]}) > 17 and abs(np.corrcoef(order, range(2000))[0, 1]) < 0.1


@pytest.mark.parametrize("compression", [None, "GZIP"])
def test_a_batch_by_its_number(tmp_path, compression):
    dataset = detrec.load(numbered(tmp_path / "set", 11, compression, 4), 2, shuffle=True, epochs=2, world_size=2)
    dataset.set_epoch(3)
    rectangles.assert_same([dataset[index] for index in range(-6, 0)], dataset)
    for index in (6, -7):
        with pytest.raises(IndexError, match="among 6"):
            dataset[index]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer holds on to freed memory")
@pytest.mark.parametrize(("compression", "most_mb"), [(None, 150), ("GZIP", 700)])
def test_a_shuffle_of_two_gigabytes_needs_little_memory(tmp_path, compression, most_mb):
    # Small records come first, so that they mislead a buffer that goes by the first sizes.
    for name, count, size in (("a", 1100, 1), ("b", 4, 1 << 20)):
        with detrec.TFRecordWriter(tmp_path / f"{name}.tfrecord", compression) as writer:
            for _ in range(count):
                writer.write({"data": bytes(size)})
    for number in range(511):
        (tmp_path / f"b{number}.tfrecord").symlink_to("b.tfrecord")
    code = """
import detrec, sys
assert sum(len(batch["data"]) for batch in detrec.load(sys.argv[1], 2, shuffle=True, threads=2)) == 1100 + 2048
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", code, tmp_path])) < most_mb * 1000


def test_pipelines_pickle(tmp_path):
    folder = numbered(tmp_path / "set", 9)
    detrec.set_seed(3)
    numbers = detrec.Dataset.range(9)
    features = {"frame_id": detrec.FixedLenFeature([], np.int64)}
    datasets = [
        numbers.shuffle(9).map(operator.neg).batch(2),
        detrec.Dataset.zip({"a": detrec.Dataset.zip(numbers), "b": detrec.Dataset.from_tensor_slices([4, 5])}),
        detrec.TFRecordDataset(detrec.Dataset.list_files(folder / "*.tfrecord")).parse(features),
        detrec.open(folder).apply(lambda records: records.skip(2)),
        detrec.load(folder, 2, shuffle=True).take(3),
        detrec.csv(write(tmp_path / "table.csv", "a,b\n1,x\n2,y\n")).batch(2),
    ]
    detrec.set_seed(None)
    for dataset in datasets:
        twin = pickle.loads(pickle.dumps(dataset))
        assert type(twin) is type(dataset) and repr(list(twin)) == repr(list(dataset))
    with pytest.raises((pickle.PicklingError, AttributeError), match="lambda"):
        pickle.dumps(numbers.map(lambda number: number))


def test_a_copy_of_a_load_keeps_its_epoch_and_then_counts_alone(tmp_path):
    dataset = detrec.load(numbered(tmp_path / "set", 9), 2, shuffle=True)
    first, twin = rectangles.ids(dataset), copy.deepcopy(dataset)
    assert rectangles.ids(twin) == rectangles.ids(dataset) != first


@pytest.fixture
def augmented(tmp_path):
    return detrec.load(rectangles.make(tmp_path, 12), 2, size=(32, 32), shuffle=True, augment=True)


def test_a_load_survives_spawn(augmented):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        rectangles.assert_same(pool.apply(list, [augmented]), augmented)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own locks do not survive a fork beside busy threads")
def test_read_a_batch_then_fork_and_read_on_in_the_child(augmented, tmp_path):
    iterator = iter(augmented)
    next(iterator)
    if (child := os.fork()) == 0:
        try:
            (tmp_path / "read").write_bytes(pickle.dumps([*iterator, *augmented]))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    rectangles.assert_same(pickle.loads((tmp_path / "read").read_bytes()), [*iterator, *augmented])
