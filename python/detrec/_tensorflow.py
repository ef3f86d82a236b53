"""A dataset as a tf.data.Dataset."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from detrec._values import Ragged, TensorSpec

if TYPE_CHECKING:
    from detrec._dataset import Dataset


def _each_leaf(function: Callable[[Any], Any], element: Any) -> Any:
    if isinstance(element, dict):
        return {key: _each_leaf(function, part) for key, part in element.items()}
    return tuple(_each_leaf(function, part) for part in element) if isinstance(element, tuple) else function(element)


def _to_spec(spec: TensorSpec) -> Any:
    dtype = tf.string if spec.dtype.hasobject else tf.as_dtype(spec.dtype)
    return (
        tf.RaggedTensorSpec(spec.shape, dtype, spec.ragged_rank)
        if spec.ragged_rank
        else tf.TensorSpec(spec.shape, dtype)
    )


def _to_value(value: Any) -> Any:
    if not isinstance(value, Ragged):
        return value
    return tf.RaggedTensor.from_row_splits(_to_value(value.values), value.row_splits, validate=False)


def to_tf(dataset: Dataset) -> Any:
    def generate() -> Iterator[Any]:
        with iter(dataset) as iterator:
            for element in iterator:
                yield _each_leaf(_to_value, element)

    converted = tf.data.Dataset.from_generator(generate, output_signature=_each_leaf(_to_spec, dataset.element_spec))
    length = dataset.cardinality()
    return (
        converted
        if length == tf.data.UNKNOWN_CARDINALITY
        else converted.apply(tf.data.experimental.assert_cardinality(length))
    )
