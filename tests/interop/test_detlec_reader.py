"""TensorFlow reads our tensors folders as detlec's reader does: guided by tfr_config.txt alone."""

import hashlib
import json

import numpy as np
import pytest
import tensorflow as tf
from support import build, real_data, records

TYPES = {f"tf.{name}": tf.as_dtype(name) for name in ("string", "uint8", "int32", "float32")}


def read_like_detlec(folder, compression):
    config = json.loads((folder / "tfr_config.txt").read_text())
    entries = {name: entry for name, entry in config.items() if isinstance(entry, dict)}

    def parse(record):
        spec = {name: tf.io.FixedLenFeature((), TYPES[entry["parse_type"]]) for name, entry in entries.items()}
        raw = tf.io.parse_single_example(record, spec)
        arrays = {
            name: tf.reshape(tf.io.decode_raw(raw[name], TYPES[e["decode_type"]]), e["shape"])
            for name, e in entries.items()
        }
        return arrays | {"image": tf.image.convert_image_dtype(arrays["image"], tf.float32) * 2 - 1}

    files = sorted(map(str, folder.glob("*.tfrecord")))
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    dataset = tf.data.TFRecordDataset(files, compression).map(parse).with_options(options)
    return list(dataset.as_numpy_iterator()), config["length"]


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_tensorflow_reads_our_kitti(tmp_path, compression):
    source, flags = real_data("data/kitti/object"), ("--preset", "detlec", "--split", "val")
    folder = build(source, tmp_path / "a", *flags, shard_size=10, compression=compression)
    read, length = read_like_detlec(folder, "GZIP" if compression == "gzip" else None)
    golden = json.loads(real_data("golden/detlec-kitti.json").read_text())["frames"].values()
    assert len(read) == length == 24
    for theirs, ours, frame in zip(read, records(build(source, tmp_path / "b", *flags)), golden, strict=True):
        assert hashlib.sha256(theirs["image"].tobytes()).hexdigest() == frame["image_float_sha256"]
        for name in ("bboxes", "feature_s", "feature_m", "feature_l", "num_boxes", "to_source"):
            np.testing.assert_array_equal(theirs[name], ours[name])
