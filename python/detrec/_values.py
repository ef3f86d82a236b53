"""The values that flow through a pipeline, and their types."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from detrec._errors import InvalidArgumentError

Shape = int | Iterable[int | None] | None

# By dr_dtype. Byte strings are objects.
DTYPES: tuple[np.dtype[Any], ...] = tuple(
    np.dtype(code) for code in ("O", "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
)


def to_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        found = np.dtype("O" if isinstance(dtype, str) and dtype == "string" else dtype)
    except TypeError:
        raise InvalidArgumentError(f"{dtype!r} is not a NumPy dtype") from None
    found = DTYPES[0] if found.kind in "SUT" else found.newbyteorder("=")
    if found not in DTYPES:
        raise InvalidArgumentError(f"a pipeline holds numbers, bools and strings, not {found}")
    return found


def to_lengths(shape: Shape) -> tuple[int, ...]:
    """With -1 for a length that varies."""
    lengths = shape if isinstance(shape, Iterable) else [shape]
    return tuple(-1 if length is None else operator.index(length) for length in lengths)


@dataclass(frozen=True, init=False, repr=False)
class TensorSpec:
    """The shape and dtype of one array in an element. None is a length that may vary, and bytes have dtype object."""

    shape: tuple[int | None, ...]
    dtype: np.dtype[Any]
    ragged_rank: int
    """Above 0 the value is a Ragged, and this many axes after the first differ from row to row."""

    def __init__(self, shape: Shape, dtype: DTypeLike = np.float32, ragged_rank: int = 0) -> None:
        object.__setattr__(self, "shape", tuple(None if length == -1 else length for length in to_lengths(shape)))
        object.__setattr__(self, "dtype", to_dtype(dtype))
        object.__setattr__(self, "ragged_rank", ragged_rank)

    def __repr__(self) -> str:
        ragged = f", ragged_rank={self.ragged_rank}" if self.ragged_rank else ""
        return f"TensorSpec(shape={self.shape}, dtype={'bytes' if self.dtype.hasobject else self.dtype}{ragged})"


@dataclass(frozen=True, eq=False, repr=False)
class Ragged:
    """Rows of differing lengths. Row i is `values[row_splits[i]:row_splits[i + 1]]`."""

    values: NDArray[Any] | Ragged
    row_splits: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __getitem__(self, index: int) -> NDArray[Any] | Ragged:
        row = range(len(self))[index]
        return _rows(self.values, self.row_splits[row], self.row_splits[row + 1])

    def __iter__(self) -> Iterator[NDArray[Any] | Ragged]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"Ragged(values={self.values!r}, row_splits={self.row_splits!r})"

    def row_lengths(self) -> NDArray[np.int64]:
        return np.diff(self.row_splits)

    def tolist(self) -> list[Any]:
        return [row.tolist() for row in self]

    def to_dense(self, default_value: Any = None) -> NDArray[Any]:
        """Pads every row on the right to the longest, with zeros or empty strings unless told otherwise."""
        values = self.values.to_dense(default_value) if isinstance(self.values, Ragged) else self.values
        if default_value is None:
            default_value = b"" if values.dtype.hasobject else 0
        lengths = self.row_lengths()
        dense = np.full((len(self), lengths.max(initial=0), *values.shape[1:]), default_value, values.dtype)
        dense[np.arange(dense.shape[1]) < lengths[:, None]] = values
        return dense


def _rows(values: NDArray[Any] | Ragged, start: int, stop: int) -> NDArray[Any] | Ragged:
    if not isinstance(values, Ragged):
        return values[start:stop]
    splits = values.row_splits[start : stop + 1]
    return Ragged(_rows(values.values, splits[0], splits[-1]), splits - splits[0])


def _to_bytes(item: object) -> bytes:
    if isinstance(item, str | os.PathLike):
        return os.fspath(item).encode(errors="surrogateescape")
    if isinstance(item, bytes | bytearray | memoryview):
        return bytes(item)
    raise InvalidArgumentError(f"cannot make an array of numbers or of strings with {item!r:.80} in it")


def to_array(value: Any, dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    """A contiguous array of one of DTYPES."""
    try:
        array = np.asarray(bytes(value) if isinstance(value, bytearray | memoryview) else value, dtype)
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidArgumentError(f"cannot make an array of {value!r:.80}: {error}") from None
    found = to_dtype(array.dtype)
    if not found.hasobject:
        return np.require(array, found, ("C", "A"))
    # From the value again, since NumPy's own string types drop trailing NULs.
    items = np.asarray(bytes(value) if isinstance(value, bytearray | memoryview) else value, object)
    return np.array([_to_bytes(item) for item in items.flat], object).reshape(items.shape)


# The extension calls the rest.


def simplify(value: Any, allow_specs: bool) -> object:
    if allow_specs and isinstance(value, TensorSpec):
        if value.ragged_rank:
            rows = value.shape[0]
            values = TensorSpec((None, *value.shape[2:]), value.dtype, value.ragged_rank - 1)
            return "ragged", values, TensorSpec([None if rows is None else rows + 1], np.int64)
        return "spec", DTYPES.index(value.dtype), to_lengths(value.shape)
    if isinstance(value, Ragged):
        return (
            "ragged",
            value.values if isinstance(value.values, Ragged) else to_array(value.values),
            to_array(value.row_splits),
        )
    return dict(value) if isinstance(value, Mapping) else to_array(value)


def make_spec(dtype: int, shape: tuple[int, ...]) -> TensorSpec:
    return TensorSpec(shape, DTYPES[dtype])


def make_ragged(values: Any, splits: Any) -> Ragged | TensorSpec:
    if not isinstance(values, TensorSpec):
        return Ragged(values, splits.copy())  # The library trusts its own splits, so nobody may write to those.
    rows = None if splits.shape[0] is None else splits.shape[0] - 1
    return TensorSpec((rows, *values.shape), values.dtype, values.ragged_rank + 1)
