"""Python generators as a source."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import Any

from detrec._errors import InvalidArgumentError
from detrec._values import TensorSpec, to_array, to_dtype


def signature_from(types: Any, shapes: Any) -> Any:
    if isinstance(types, Mapping):
        return {key: signature_from(types[key], shapes[key]) for key in types}
    if isinstance(types, tuple):
        return tuple(signature_from(*pair) for pair in zip(types, shapes, strict=True))
    return TensorSpec(shapes, types)


def _cast(value: Any, types: Any) -> Any:
    """`types` is a structure of TensorSpecs or of dtypes."""
    if isinstance(types, Mapping):
        if isinstance(value, Mapping) and value.keys() == types.keys():
            return {key: _cast(value[key], types[key]) for key in types}
    elif isinstance(types, tuple):
        if isinstance(value, tuple | list) and len(value) == len(types):
            return tuple(map(_cast, value, types))
    elif isinstance(types, TensorSpec):
        return value if types.ragged_rank else to_array(value, types.dtype)
    else:
        return to_array(value, to_dtype(types))
    raise InvalidArgumentError(f"from_generator: {value!r:.200} does not have the structure of {types!r:.200}")


class Passes:
    """Runs a generator once for each pass. They are kept here, where the garbage collector can see them."""

    def __init__(self, start: Callable[[], Iterable[Any]], types: Any) -> None:
        self._start = start
        self._types = types
        self._running: dict[int, Iterator[Any]] = {}
        self._keys = itertools.count()

    def __call__(self, action: str, key: int) -> object:
        if action == "open":
            key = next(self._keys)
            self._running[key] = iter(self._start())
            return key
        if action == "next":
            for value in itertools.islice(self._running[key], 1):
                return (value if self._types is None else _cast(value, self._types),)
        elif isinstance(finished := self._running.pop(key), Generator):
            finished.close()
        return ()
