from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from detrec import _native
from detrec._arguments import to_padded_shapes
from detrec._csv_arguments import to_csv_options, to_defaults
from detrec._errors import InvalidArgumentError, UnknownLengthError, make_error
from detrec._features import Feature, to_requests
from detrec._generator import Passes, signature_from
from detrec._iterator import Iterator
from detrec._paths import Paths, to_paths, without_secrets
from detrec._recipe import Recipe, records_its_methods
from detrec._seed import seeds_for
from detrec._values import to_dtype

if TYPE_CHECKING:
    from detrec._native import DatasetHandle

AUTOTUNE = -1
INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2

T = TypeVar("T")


def _spread(function: Callable[..., Any], finish: Callable[[Any], T]) -> Callable[[Any], T]:
    """The function as the extension calls it. As in tf.data, a tuple's parts are separate arguments."""
    if not callable(function):
        raise InvalidArgumentError(f"expected a function, not {function!r}")
    return lambda element: finish(function(*element) if isinstance(element, tuple) else function(element))


def _expect_dataset(value: object) -> Dataset:
    if not isinstance(value, Dataset):
        raise InvalidArgumentError(f"expected a Dataset, not {value!r:.80}")
    return value


def _threads(num_parallel_calls: int | None) -> int:
    if num_parallel_calls == 0:
        raise InvalidArgumentError("num_parallel_calls must be at least 1, AUTOTUNE or None")
    return num_parallel_calls or 0


def _name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)


@records_its_methods
class Dataset:
    """A recipe for a sequence of elements: NumPy values, and tuples and dicts of them.

    The methods have tf.data's names, arguments and order of results. `name` labels a step in the repr. Results always
    come in order, whatever `deterministic` says.
    """

    _recipe: Recipe

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        dataset = super().__new__(cls)
        dataset._recipe = Recipe.of(cls, args, kwargs)
        return dataset

    def __reduce__(self) -> tuple[Any, ...]:
        return Recipe.follow, (self._recipe,), self.__getstate__()

    def __getstate__(self) -> object:
        """What following the recipe does not bring back."""
        return None

    def __init__(self, handle: DatasetHandle, description: str, *needs: object) -> None:
        self._handle = handle
        self._description = description
        self._needs = needs  # The inputs and callables, which the extension holds only weakly.

    def _then(self, handle: DatasetHandle, step: str, name: str | None, *needs: object) -> Dataset:
        return Dataset(handle, f"{self._description[-2000:]}.{name or step}", self, *needs)

    @staticmethod
    def range(*args: int, output_type: DTypeLike = np.int64, name: str | None = None) -> Dataset:
        """range(stop) or range(start, stop[, step])."""
        if not 1 <= len(args) <= 3:
            raise InvalidArgumentError(f"range takes 1 to 3 numbers, not {len(args)}")
        start, stop, step = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        numbers = Dataset(_native.range(start, stop, step), name or f"range({', '.join(map(str, args))})")
        return numbers if to_dtype(output_type) == np.int64 else numbers.map(to_dtype(output_type).type)

    @staticmethod
    def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
        """One element, a copy of `tensors`."""
        return Dataset(_native.from_tensors(tensors), name or "from_tensors(...)")

    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """The rows of a copy of `tensors`: an array or list, or a tuple or dict of them."""
        return Dataset(_native.from_tensor_slices(tensors), name or "from_tensor_slices(...)")

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: Any = None,
        output_shapes: Any = None,
        args: Iterable[Any] | None = None,
        output_signature: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """What `generator(*args)` yields, afresh for each pass. With a signature, values are cast and checked."""
        if not callable(generator):
            raise InvalidArgumentError("from_generator takes a function that makes the generator, for each pass")
        if output_signature is None and output_types is not None and output_shapes is not None:
            output_signature = signature_from(output_types, output_shapes)
        types = output_types if output_signature is None else output_signature
        passes = Passes(functools.partial(generator, *(() if args is None else args)), types)
        description = name or f"from_generator({_name_of(generator)})"
        return Dataset(_native.from_generator(passes, output_signature), description, passes)

    @staticmethod
    def list_files(
        file_pattern: Paths, shuffle: bool | None = None, seed: int | None = None, name: str | None = None
    ) -> Dataset:
        """The paths that match, as bytes. They are shuffled unless `shuffle` is False."""
        described = name or f"list_files({without_secrets(file_pattern)!r:.200})"
        files = Dataset(_native.list_files(to_paths(file_pattern)), described)
        return files.shuffle(len(files), seed) if shuffle or shuffle is None else files

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """Elements of several datasets side by side, in the structure in which the datasets are given."""
        if datasets is None:
            datasets = args[0] if len(args) == 1 else args
        if not isinstance(datasets, Mapping | tuple | list):
            return _expect_dataset(datasets)
        keys = tuple(key.encode() for key in datasets) if isinstance(datasets, Mapping) else ()
        inputs = [Dataset.zip(part) for part in (datasets.values() if isinstance(datasets, Mapping) else datasets)]
        description = name or f"zip({', '.join(part._description for part in inputs)})"
        return Dataset(_native.zip(tuple(part._handle for part in inputs), keys), description, inputs)

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Parallel calls overlap only while they release the GIL, as NumPy and image libraries do."""
        if encoder := getattr(map_func, "_native_encoder", None):
            handle = _native.encode(self._handle, encoder(), _threads(num_parallel_calls))
            return self._then(handle, f"map({_name_of(map_func)})", name)
        call = _spread(map_func, lambda result: tuple(result) if isinstance(result, list) else result)
        handle = _native.map(self._handle, call, _threads(num_parallel_calls))
        return self._then(handle, f"map({_name_of(map_func)})", name, call)

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        call = _spread(predicate, bool)
        return self._then(_native.filter(self._handle, call), f"filter({_name_of(predicate)})", name, call)

    def interleave(
        self,
        map_func: Callable[..., Dataset],
        cycle_length: int | None = None,
        block_length: int | None = None,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Takes blocks in turn from `cycle_length` datasets. That defaults to the number of cores, so state it."""
        call = _spread(map_func, _expect_dataset)
        cycle = AUTOTUNE if cycle_length is None else cycle_length
        block = 1 if block_length is None else block_length
        handle = _native.interleave(self._handle, call, cycle, block, _threads(num_parallel_calls))
        return self._then(handle, f"interleave({_name_of(map_func)}, {cycle_length})", name, call)

    def flat_map(self, map_func: Callable[..., Dataset], name: str | None = None) -> Dataset:
        return self.interleave(map_func, 1, name=name or f"flat_map({_name_of(map_func)})")

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        return _expect_dataset(transformation_func(self))

    def parse(
        self,
        features: Mapping[str, Feature],
        sequence_features: Mapping[str, Feature] | None = None,
        num_parallel_calls: int | None = AUTOTUNE,
        name: str | None = None,
    ) -> Dataset:
        """Serialised Examples, or batches of them, to dicts; with `sequence_features`, to (context, lists).

        Next to `batch`, on either side, threads parse ahead and straight into the batches.
        """
        handle = _native.parse(
            self._handle, to_requests(features, sequence_features or {}), _threads(num_parallel_calls)
        )
        return self._then(handle, f"parse({', '.join([*features, *(sequence_features or ())]):.200})", name)

    def decode_csv(
        self,
        record_defaults: Iterable[Any],
        field_delim: str | bytes = ",",
        use_quote_delim: bool = True,
        na_value: str | bytes = "",
        select_cols: Sequence[int] | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Lines of CSV, or batches of them, to tuples of columns. The arguments are those of CsvDataset."""
        options = to_csv_options(field_delim, use_quote_delim, na_value, select_cols)
        return self._then(_native.decode_csv(self._handle, to_defaults(record_defaults), options), "decode_csv()", name)

    def take(self, count: int, name: str | None = None) -> Dataset:
        return self._then(_native.take(self._handle, count), f"take({count})", name)

    def skip(self, count: int, name: str | None = None) -> Dataset:
        return self._then(_native.skip(self._handle, count), f"skip({count})", name)

    def repeat(self, count: int | None = None, name: str | None = None) -> Dataset:
        """Without a count, for ever."""
        return self._then(_native.repeat(self._handle, -1 if count is None else count), f"repeat({count})", name)

    def shard(self, num_shards: int, index: int, name: str | None = None) -> Dataset:
        return self._then(_native.shard(self._handle, num_shards, index), f"shard({num_shards}, {index})", name)

    def enumerate(self, start: int = 0, name: str | None = None) -> Dataset:
        return self._then(_native.enumerate(self._handle, start), f"enumerate({start})", name)

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        handle = _native.concatenate(self._handle, _expect_dataset(dataset)._handle)
        return self._then(handle, f"concatenate({dataset._description})", name, dataset)

    def shuffle(
        self,
        buffer_size: int,
        seed: int | None = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """With a seed, in TensorFlow's order. Of large records in plain files the buffer holds only positions."""
        reshuffle = reshuffle_each_iteration is None or reshuffle_each_iteration
        handle = _native.shuffle(self._handle, buffer_size, *seeds_for(seed), reshuffle)
        return self._then(handle, f"shuffle({buffer_size}, seed={seed})", name)

    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """`num_parallel_calls` is accepted and not used: after `parse`, that step's threads fill the batches."""
        return self._then(_native.batch(self._handle, batch_size, drop_remainder), f"batch({batch_size})", name)

    def padded_batch(
        self,
        batch_size: int,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """Pads on the right, to `padded_shapes` or else to the longest in each batch."""
        shapes = None if padded_shapes is None else to_padded_shapes(padded_shapes)
        handle = _native.padded_batch(self._handle, batch_size, shapes, padding_values, drop_remainder)
        return self._then(handle, f"padded_batch({batch_size})", name)

    def unbatch(self, name: str | None = None) -> Dataset:
        return self._then(_native.unbatch(self._handle), "unbatch()", name)

    def cache(self, filename: str = "", name: str | None = None) -> Dataset:
        """Keeps the first complete pass in memory."""
        if filename:
            raise InvalidArgumentError("cache keeps elements in memory only; TFRecordWriter keeps them on disk")
        return self._then(_native.cache(self._handle), "cache()", name)

    def prefetch(self, buffer_size: int, name: str | None = None) -> Dataset:
        return self._then(_native.prefetch(self._handle, buffer_size), f"prefetch({buffer_size})", name)

    def ignore_errors(self, log_warning: bool = False, name: str | None = None) -> Dataset:
        """Drops each failed read. `iterator.counts` tells how many, and `log_warning` logs each."""

        def notice(status: int, message: bytes) -> None:
            error = make_error(status, message)
            if log_warning:
                logging.getLogger("detrec").warning("ignored %s: %s", type(error).__name__, error)

        return self._then(_native.ignore_errors(self._handle, notice), "ignore_errors()", name, notice)

    def cardinality(self) -> int:
        """The number of elements, INFINITE_CARDINALITY or UNKNOWN_CARDINALITY. Nothing is read."""
        return _native.cardinality(self._handle)

    @functools.cached_property
    def element_spec(self) -> Any:
        """TensorSpecs in the structure of an element. After a callable, finding them makes one element."""
        return _native.spec(self._handle)

    def __iter__(self) -> Iterator:
        return Iterator(self)

    def as_numpy_iterator(self) -> Iterator:
        """The same as iter(): elements are NumPy values already."""
        return self.__iter__()

    def to_tf(self) -> Any:
        """The same elements as a tf.data.Dataset, with their spec and their number. It needs TensorFlow."""
        from detrec._tensorflow import to_tf

        return to_tf(self)

    def __len__(self) -> int:
        length = self.cardinality()
        if length < 0:
            raise UnknownLengthError(
                "the dataset is endless" if length == INFINITE_CARDINALITY else "the dataset's length is unknown"
            )
        return length

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        length = {INFINITE_CARDINALITY: "endless", UNKNOWN_CARDINALITY: "unknown"}.get(self.cardinality())
        spec = _native.known_spec(self._handle)
        described = "" if spec is None else f", element_spec={spec!r}"
        return f"<{type(self).__name__} {self._description}, length={length or self.cardinality()}{described}>"
