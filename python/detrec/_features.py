"""What to ask of an Example, for Dataset.parse."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from detrec._errors import InvalidArgumentError
from detrec._values import DTYPES, Shape, to_array, to_dtype, to_lengths

if TYPE_CHECKING:
    from detrec._native import Request

_VAR_LEN, _STEPS, _ALLOW_MISSING = 1, 2, 4
_LIST_KINDS: dict[np.dtype[Any], int] = {np.dtype(object): 1, np.dtype(np.float32): 2, np.dtype(np.int64): 3}


@dataclass(frozen=True)
class FixedLenFeature:
    """A list of float32, int64 or bytes that fills `shape`. `default_value` stands in for an absent feature."""

    shape: Shape
    dtype: DTypeLike
    default_value: Any = None


@dataclass(frozen=True)
class VarLenFeature:
    """A list of any length, as a 1-D array. A batch of them, or a feature list, is a Ragged."""

    dtype: DTypeLike


@dataclass(frozen=True)
class FixedLenSequenceFeature:
    """Any number of steps of `shape`. A batch that is parsed as a whole is padded with `default_value`."""

    shape: Shape
    dtype: DTypeLike
    allow_missing: bool = False
    default_value: Any = None


@dataclass(frozen=True)
class RawFeature:
    """A little-endian array of any number type in one byte string. One length in `shape` may be None."""

    shape: Shape
    dtype: DTypeLike


Feature = FixedLenFeature | VarLenFeature | FixedLenSequenceFeature | RawFeature


def _request(name: str, feature: Feature, is_list: bool) -> Request:
    if not isinstance(feature, Feature) or (is_list and isinstance(feature, FixedLenFeature)):
        kinds = "" if is_list else "FixedLenFeature, "
        raise InvalidArgumentError(
            f"feature {name!r} must be a {kinds}VarLenFeature, FixedLenSequenceFeature or RawFeature, not {feature!r}"
        )
    dtype, flags = to_dtype(feature.dtype), _STEPS if is_list else 0
    if isinstance(feature, RawFeature):
        return name, _LIST_KINDS[np.dtype(object)], DTYPES.index(dtype), to_lengths(feature.shape), flags, None
    if dtype not in _LIST_KINDS:
        raise InvalidArgumentError(
            f"feature {name!r}: a list holds float32, int64 or bytes, not {dtype}; RawFeature reads a raw array"
        )
    if isinstance(feature, VarLenFeature):
        return name, _LIST_KINDS[dtype], DTYPES.index(dtype), (), flags | _VAR_LEN, None
    shape = to_lengths(feature.shape)
    default = None if feature.default_value is None else to_array(feature.default_value, dtype)
    if isinstance(feature, FixedLenSequenceFeature):
        flags |= _ALLOW_MISSING if feature.allow_missing else 0
        shape = shape if is_list else (-1, *shape)
    elif min(shape, default=0) < 0:
        raise InvalidArgumentError(f"feature {name!r}: a FixedLenFeature needs all of its shape; see VarLenFeature")
    return name, _LIST_KINDS[dtype], DTYPES.index(dtype), shape, flags, default


def to_requests(features: Mapping[str, Feature], lists: Mapping[str, Feature]) -> tuple[Request, ...]:
    return (
        *(_request(name, feature, False) for name, feature in features.items()),
        *(_request(name, feature, True) for name, feature in lists.items()),
    )
