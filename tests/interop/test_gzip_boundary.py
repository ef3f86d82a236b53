"""TensorFlow reads all of our gzip shards, and verify knows which files of others it cuts short."""

import pytest
import tensorflow as tf
from gzip_members import by_another_writer, by_build, by_repair, near_the_boundary

import detrec


def is_read_whole(path):
    return len(list(tf.data.TFRecordDataset(str(path), "GZIP"))) == 2


@pytest.mark.parametrize("write", [by_build, by_repair])
def test_our_shards_are_read_whole(tmp_path, write):
    assert all(is_read_whole(path) for path, _ in near_the_boundary(write, tmp_path))


def test_verify_agrees_with_tensorflow(tmp_path):
    paths = [path for path, _ in near_the_boundary(by_another_writer, tmp_path)]
    verdicts = [is_read_whole(path) for path in paths]
    assert [detrec.verify(path)["ok"] for path in paths] == verdicts and set(verdicts) == {True, False}
