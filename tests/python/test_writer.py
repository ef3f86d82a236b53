import json

import numpy as np
import pytest

import detrec


def record(number):
    return {
        "image": np.full((2, 3), number, np.uint8),
        "half": np.full(2, number, np.float16),
        "empty": np.zeros((0, 4), np.float32),
        "count": np.int32(number),
        "flag": number % 2 == 0,
        "id": number,
        "score": number / 4,
        "name": f"n{number}",
        "words": [["a", "b" * number]],
    }


@pytest.mark.parametrize("compression", [None, "GZIP", "ZLIB"])
def test_a_folder_restores_types_and_shapes(tmp_path, compression):
    with detrec.TFRecordWriter(tmp_path / "set", compression, shard_size=3) as writer:
        for number in range(6):
            writer.write(record(number))
        assert not (tmp_path / "set").exists()
    assert [shard["records"] for shard in json.loads((tmp_path / "set/detrec.json").read_text())["shards"]] == [3, 3]
    assert [path.name for path in tmp_path.iterdir()] == ["set"]
    dataset = detrec.open(tmp_path / "set")
    for got in (list(dataset)[5], dataset[5], dataset[-1], list(dataset.batch(4).unbatch())[5]):
        assert (got.pop("name"), got.pop("words").tolist()) == (b"n5", [[b"a", b"bbbbb"]])
        for key, value in got.items():
            wanted = np.asarray(record(5)[key], np.float32 if key == "score" else None)
            np.testing.assert_array_equal(value, wanted, strict=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda r: r | {"image": np.zeros((3, 2), np.uint8)},
            r"record 1: 'image' is uint8 \[3, 2\], but was uint8 \[2, 3\]",
        ),
        (lambda r: r | {"id": 1.5}, "'id' is float32"),
        (lambda r: r | {"more": 1}, "'more' was not in the first"),
        (lambda r: {"id": 1}, "'image' is missing"),
        (lambda r: r | {"id": None}, "'id': cannot make an array"),
        (lambda r: b"bytes", "dict of arrays"),
    ],
)
def test_a_record_that_differs_is_refused_and_nothing_else_is_lost(tmp_path, change, message):
    with detrec.TFRecordWriter(tmp_path / "set") as writer:
        writer.write(record(0))
        with pytest.raises(detrec.InvalidArgumentError, match=message):
            writer.write(change(record(1)))
        writer.write(record(2))
    assert [row["id"] for row in detrec.open(tmp_path / "set")] == [0, 2]


def test_a_file_takes_bytes_and_flat_lists(tmp_path):
    with detrec.TFRecordWriter(tmp_path / "no_extension") as writer:
        for payload in (b"a", bytearray(b""), "é"):
            writer.write(payload)
    assert list(detrec.TFRecordDataset(tmp_path / "no_extension")) == [b"a", b"", "é".encode()]
    with detrec.TFRecordWriter(tmp_path / "a.tfrecord") as writer:
        writer.write(record(1))
        with pytest.raises(detrec.InvalidArgumentError, match="does not fit"):
            writer.write({"big": np.uint64(2**63)})
    (got,) = detrec.open(tmp_path / "a.tfrecord")
    assert (got["image"].tolist(), got["image"].dtype, got["half"].dtype) == ([1] * 6, np.int64, np.float32)
    writer.close()
    with pytest.raises(detrec.InvalidArgumentError, match="closed"):
        writer.write(b"")


@pytest.mark.parametrize("name", ["a.tfrecord", "folder"])
def test_an_unfinished_writer_leaves_nothing(tmp_path, name):
    with pytest.raises(KeyError), detrec.TFRecordWriter(tmp_path / name) as writer:
        writer.write(record(1))
        raise KeyError
    with pytest.warns(UserWarning, match="never closed"):
        detrec.TFRecordWriter(tmp_path / name).write(record(1))
    assert list(tmp_path.iterdir()) == []


def test_only_an_empty_folder_is_written_over(tmp_path):
    detrec.TFRecordWriter(tmp_path).close()
    assert list(detrec.load(tmp_path, 2, epochs=None)) == []
    with pytest.raises(FileExistsError, match="not an empty folder"):
        detrec.TFRecordWriter(tmp_path)
