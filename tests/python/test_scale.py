"""Many shards and many stages, within few open files and few threads."""

import os
import resource

import numpy as np
import pytest

import detrec

SHARDS, EACH = 300, 4


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("shards")
    with detrec.TFRecordWriter(root / "all.tfrecord") as writer:
        for number in range(SHARDS * EACH):
            writer.write({"id": 1000 + number})
    records = (root / "all.tfrecord").read_bytes()
    (root / "all.tfrecord").unlink()
    size = len(records) // SHARDS
    for shard in range(SHARDS):
        (root / f"{shard:03}.tfrecord").write_bytes(records[shard * size : (shard + 1) * size])
    return root


def count_of(what):
    return len(os.listdir(f"/proc/self/{what}"))


def test_shuffled_loads_keep_to_a_part_of_the_open_files(folder):
    limits, before = resource.getrlimit(resource.RLIMIT_NOFILE), count_of("fd")
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        loads = [detrec.load(folder, 100, shuffle=True, seed=seed, threads=4) for seed in range(6)]
        steps = [(count_of("fd"), [batch["id"] for batch in batches]) for batches in zip(*loads, strict=True)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert 64 <= max(count for count, _ in steps) <= 64 + 2 * 6 * 4
    for ids in zip(*(ids for _, ids in steps), strict=True):
        assert sorted(np.concatenate(ids).ravel()) == list(range(1000, 1000 + SHARDS * EACH))
    assert count_of("fd") == before


def test_batches_by_number_follow_the_epoch(folder):
    batches = detrec.load(folder, 500, shuffle=True)
    for epoch in 0, 1, 1, 0:
        batches.set_epoch(epoch)
        single = [batches[i]["id"].tolist() for i in range(len(batches))]
        assert single == [batch["id"].tolist() for batch in batches]


def test_nested_parses_share_their_threads(folder):
    def parse(path):
        records = detrec.TFRecordDataset(path).batch(1)
        return records.parse({"id": detrec.FixedLenFeature([], np.int64)}, num_parallel_calls=16)

    before = count_of("task")
    batches = iter(detrec.Dataset.list_files(str(folder / "*"), shuffle=False).interleave(parse, 16))
    assert [next(batches)["id"][0] for _ in range(16)] == list(range(1000, 1000 + 16 * EACH, EACH))
    assert 16 < count_of("task") - before < 100
