"""Batches reach TensorFlow and Keras whole."""

import pytest
import rectangles
import tensorflow as tf

import detrec


@pytest.fixture
def ds(tmp_path):
    return detrec.load(rectangles.make(tmp_path, 8), 3, size=(32, 32), targets=True, epochs=None)


def test_batches_pass_to_tf_data(ds):
    signature = {key: tf.TensorSpec(spec.shape, spec.dtype) for key, spec in ds.element_spec.items()}
    wanted = [ds[index] for index in range(4)]
    batches = tf.data.Dataset.from_generator(ds.as_numpy_iterator, output_signature=signature)
    rectangles.assert_same(batches.take(4).as_numpy_iterator(), wanted)


def test_batches_pass_to_keras(ds):
    tf.keras.utils.set_random_seed(0)
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input((32, 32, 3)), layers.GlobalAveragePooling2D(), layers.Dense(1)])
    model.compile(tf.keras.optimizers.SGD(0.05), "mse")
    done = model.fit(((b["image"], b["num_boxes"]) for b in ds), steps_per_epoch=3, epochs=5, shuffle=False, verbose=0)
    assert done.history["loss"][-1] < done.history["loss"][0]
