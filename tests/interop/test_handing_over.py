"""Batches reach TensorFlow and Keras whole."""

import pytest
import rectangles
import tensorflow as tf

import detrec


@pytest.fixture
def ds(tmp_path):
    return detrec.load(rectangles.make(tmp_path, 8), 3, size=(32, 32), targets=True, epochs=None)


def test_batches_pass_to_tf_data(ds):
    wanted, batches = [ds[index] for index in range(4)], ds.to_tf()
    assert batches.cardinality() == tf.data.INFINITE_CARDINALITY
    rectangles.assert_same(batches.take(4).as_numpy_iterator(), wanted)


def test_lists_of_boxes_are_ragged_and_each_pass_is_an_epoch(tmp_path):
    folder = rectangles.make(tmp_path, 8)
    ds, wanted = (detrec.load(folder, 3, size="source", boxes="yxyx", shuffle=True) for _ in range(2))
    batches = ds.to_tf()
    assert len(batches) == 3 and batches.element_spec["boxes"].shape.as_list() == [None, None, 4]
    for _ in range(2):
        rectangles.assert_same(list(batches), wanted)


def test_any_pipeline_passes_to_tf_data():
    pairs = detrec.Dataset.range(5).enumerate().filter(lambda _, number: number % 2 == 0).to_tf()
    assert pairs.cardinality() == tf.data.UNKNOWN_CARDINALITY
    assert list(pairs.as_numpy_iterator()) == [(0, 0), (2, 2), (4, 4)]


def test_batches_pass_to_keras(ds):
    tf.keras.utils.set_random_seed(0)
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input((32, 32, 3)), layers.GlobalAveragePooling2D(), layers.Dense(1)])
    model.compile(tf.keras.optimizers.SGD(0.05), "mse")
    done = model.fit(
        ds.to_tf().map(lambda batch: (batch["image"], batch["num_boxes"])),
        steps_per_epoch=3,
        epochs=5,
        shuffle=False,
        verbose=0,
    )
    assert done.history["loss"][-1] < done.history["loss"][0]
