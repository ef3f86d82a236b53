import numpy as np
import pytest

import detrec
from detrec import FixedLenFeature, FixedLenSequenceFeature, RawFeature, VarLenFeature

COUNT = 50
FEATURES = {
    "id": FixedLenFeature([], np.int64),
    "grid": FixedLenFeature([2, 2], np.float32),
    "name": FixedLenFeature([], bytes),
    "rare": FixedLenFeature([2], np.int64, [7, 8]),
    "tags": VarLenFeature(np.int64),
    "pixels": RawFeature([3], np.uint16),
}


def record(number):
    features = {"id": number, "grid": np.full(4, number / 2), "name": f"n{number}", "tags": np.arange(number % 3)}
    features["pixels"] = np.full(3, number, np.uint16).tobytes()
    # Some are large enough to travel as positions.
    return features | ({"rare": [number, 0], "unasked": [b"x" * 9] * 1000} if number % 4 == 0 else {})


@pytest.fixture(params=[None, "GZIP"])
def records(request, tmp_path):
    with detrec.TFRecordWriter(tmp_path / "a.tfrecord", request.param) as writer:
        for number in range(COUNT):
            writer.write(record(number))
    return detrec.TFRecordDataset(tmp_path / "a.tfrecord")


def as_lists(dataset):
    return [{key: value.tolist() for key, value in batch.items()} for batch in dataset]


def test_one_record(records):
    (fifth,) = records.parse(FEATURES).skip(5).take(1)
    assert fifth.pop("name") == b"n5"
    assert as_lists([fifth]) == [{"id": 5, "grid": [[2.5] * 2] * 2, "rare": [7, 8], "tags": [0, 1], "pixels": [5] * 3}]


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_every_arrangement_gives_the_same_batches(records, threads):
    def parse(dataset):
        return dataset.parse(FEATURES, num_parallel_calls=threads)

    def order(dataset):
        return dataset.shuffle(9, seed=1).repeat(2).skip(3).shard(2, 1)

    unfused = order(parse(records).filter(lambda _: True)).batch(7)
    expected = as_lists(unfused)
    assert expected[0]["tags"] == [list(range(number % 3)) for number in expected[0]["id"]]
    for dataset in (
        order(parse(records)).batch(7),
        parse(order(records)).batch(7),
        parse(order(records).batch(7)),
        parse(order(records).batch(7).prefetch(1)),
        parse(order(records).map(lambda x: x).batch(7)),
        order(parse(records).batch(4).unbatch()).batch(7),
    ):
        assert as_lists(dataset) == expected
        assert dataset.element_spec == unfused.element_spec


def test_moving_a_parse_keeps_tensorflows_second_pass(records):
    plain, moved = (
        records.shuffle(9, seed=1).map(lambda x: x).repeat(2),
        records.shuffle(9, seed=1).parse(FEATURES).repeat(2),
    )
    for _ in range(2):
        assert [x["id"] for x in moved] == [x["id"] for x in plain.parse(FEATURES)]


def test_sequences_are_padded_when_a_batch_is_parsed(records):
    feature = {"tags": FixedLenSequenceFeature([], np.int64, True, -1)}
    assert as_lists(records.batch(3).parse(feature).take(1)) == [{"tags": [[-1, -1], [0, -1], [0, 1]]}]
    assert as_lists(records.parse({"tags": FEATURES["tags"]}).padded_batch(3).take(1)) == [
        {"tags": [[0, 0], [0, 0], [0, 1]]}
    ]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ({"rare": FixedLenFeature([2], np.int64)}, r"a.tfrecord: record 1 at offset \d+: feature 'rare' is missing"),
        ({"id": FixedLenFeature([], np.float32)}, "record 0 .* is a list of int64, not of float"),
        ({"grid": FixedLenFeature([3], np.float32)}, r"has 4 values, which do not make float32 \[3\]"),
        ({"pixels": RawFeature([None], np.float32)}, r"has 6 bytes, which do not make float32 \[-1\]"),
        ({"id": FixedLenFeature([2], np.int64, 1)}, "the default is"),
        ({"id": FixedLenFeature([], np.int32)}, "RawFeature"),
        ({"id": np.int64}, "must be a FixedLenFeature"),
        ({}, "at least one"),
    ],
)
@pytest.mark.parametrize("batched", [False, True])
def test_mistakes_are_named(records, features, message, batched):
    with pytest.raises(detrec.InvalidArgumentError, match=message):
        list((records.batch(8) if batched else records).parse(features))


def test_ignoring_errors_drops_a_record_or_its_whole_batch(records):
    rare = records.parse({"rare": FixedLenFeature([2], np.int64)})
    assert [batch["rare"][:, 0].tolist() for batch in rare.ignore_errors().batch(3).take(1)] == [[0, 4, 8]]
    assert list(rare.batch(2).ignore_errors()) == []
