"""Arguments as users give them, in the form that the extension takes."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from detrec._errors import InvalidArgumentError
from detrec._values import TensorSpec


def one_of(name: str, value: object, known: Sequence[str]) -> int:
    if not isinstance(value, str) or value not in known:
        raise InvalidArgumentError(f"{name} must be one of {', '.join(map(repr, known))}, not {value!r}")
    return known.index(value)


def to_compression(name: str | None) -> int:
    """A dr_compression. None leaves it to the library."""
    return 0 if name is None else 1 + one_of("the compression", name.upper() or "NONE", ["NONE", "GZIP", "ZLIB"])


def at_least(lowest: int, name: str, value: int) -> int:
    if operator.index(value) < lowest:
        raise InvalidArgumentError(f"{name} must be at least {lowest}, not {value}")
    return operator.index(value)


def positive_or_default(name: str, value: int | None) -> int:
    """0 is how the library is asked for its default."""
    return 0 if value is None else at_least(1, name, value)


def to_plain(value: object) -> object:
    """For json.dumps, when it meets a setting of a type that it does not know."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    raise InvalidArgumentError(f"{value!r:.80} cannot be a setting")


def to_padded_shapes(shapes: Any) -> Any:
    """Specs in the structure of `shapes`, where a tuple of lengths is a shape and any other tuple a structure."""
    if isinstance(shapes, Mapping):
        return {key: to_padded_shapes(part) for key, part in shapes.items()}
    if isinstance(shapes, tuple) and any(isinstance(part, Iterable) for part in shapes):
        return tuple(to_padded_shapes(part) for part in shapes)
    return TensorSpec(shapes)
