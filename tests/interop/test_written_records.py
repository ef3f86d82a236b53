"""TensorFlow reads what TFRecordWriter wrote, and parses it to the same values."""

import json

import numpy as np
import pytest
import tensorflow as tf

import detrec


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_a_file_of_dicts(tmp_path, compression):
    path = str(tmp_path / "a.tfrecord")
    with detrec.TFRecordWriter(path, compression) as writer:
        for number in range(7):
            writer.write(
                {"id": -number, "grid": np.eye(2) * number, "name": f"n{number}", "tags": np.arange(number % 3)}
            )

    def features(api):
        return {
            "id": api.FixedLenFeature([], "int64"),
            "grid": api.FixedLenFeature([2, 2], "float32"),
            "name": api.FixedLenFeature([], "string"),
            "absent": api.FixedLenFeature([], "float32", 0.5),
            "tags": api.FixedLenSequenceFeature([], "int64", True, -1),
        }

    theirs = tf.io.parse_example(list(tf.data.TFRecordDataset(path, compression)), features(tf.io))
    (ours,) = detrec.TFRecordDataset(path).batch(7).parse(features(detrec))
    assert theirs["id"].numpy().tolist() == [-number for number in range(7)]
    for name, tensor in theirs.items():
        np.testing.assert_array_equal(ours[name], tensor.numpy(), strict=True)


def test_a_folder_through_its_tfr_config(tmp_path):
    arrays = {
        "image": np.arange(60, dtype=np.uint8).reshape(5, 4, 3),
        "boxes": np.random.default_rng(0).random((5, 2, 5)),
    }
    with detrec.TFRecordWriter(tmp_path, shard_size=2) as writer:
        for row in detrec.Dataset.from_tensor_slices(arrays):
            writer.write(row)
    config = json.loads((tmp_path / "tfr_config.txt").read_text())
    records = list(tf.data.TFRecordDataset(sorted(map(str, tmp_path.glob("*.tfrecord")))))
    assert len(records) == config["length"] == 5
    for name, array in arrays.items():
        raw = tf.io.parse_example(records, {name: tf.io.FixedLenFeature([], tf.string)})[name]
        decoded = tf.reshape(tf.io.decode_raw(raw, config[name]["decode_type"][3:]), [5, *config[name]["shape"]])
        np.testing.assert_array_equal(decoded.numpy(), array, strict=True)


def test_batches_of_sequence_examples():
    def serialise(steps):
        message = tf.train.SequenceExample()
        features = message.feature_lists.feature_list["s"].feature
        for step in steps:
            features.add().int64_list.value.extend(step)
        return message.SerializeToString()

    steps = [[[1, 2], [3, 4]], [], [[5, 6]]]
    batch = detrec.Dataset.from_tensor_slices([serialise(each) for each in steps]).batch(3)
    ((_, ragged),) = batch.parse({}, {"s": detrec.VarLenFeature(np.int64)})
    ((_, padded),) = batch.parse({}, {"s": detrec.FixedLenSequenceFeature([2], np.int64)})
    theirs = tf.io.parse_sequence_example(next(iter(batch)), None, {"s": tf.io.FixedLenSequenceFeature([2], tf.int64)})
    assert ragged["s"].tolist() == steps
    assert padded["s"].tolist() == theirs[1]["s"].numpy().tolist()
