"""Datasets that read files from start to end."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from detrec import _native
from detrec._arguments import Paths, positive_or_default, to_compression, to_paths
from detrec._dataset import Dataset
from detrec._recipe import Recipe

if TYPE_CHECKING:
    from detrec._native import DatasetHandle


def _read(
    filenames: Paths | Dataset, reader: Callable[[tuple[bytes, ...]], DatasetHandle], num_parallel_reads: int | None
) -> Dataset:
    cycle = 1 if num_parallel_reads is None else num_parallel_reads
    if isinstance(filenames, Dataset):
        made_here = Recipe.of(_read, (), {})

        @functools.cache  # So that later passes get the file that the first one found.
        def read(paths: tuple[bytes, ...]) -> Dataset:
            return Dataset(reader(to_paths(made_here.find(paths))), "read()")

        return filenames.interleave(lambda path: read(to_paths(path)), cycle, 1, num_parallel_reads, name="read()")
    paths = to_paths(filenames)
    described = repr(os.fsdecode(paths[0])) if len(paths) == 1 else f"{len(paths)} files"
    if num_parallel_reads is None or not paths:
        return Dataset(reader(paths), f"read({described})")
    # Now, so that each reader keeps the file that is there now.
    readers = [Dataset(reader((path,)), "read()") for path in paths]
    numbers = Dataset.range(len(paths), name=f"files({described})")
    return numbers.interleave(lambda number: readers[number], cycle, 1, num_parallel_reads, name="read()")


class TFRecordDataset(Dataset):
    """The records of files, as bytes.

    The compression is detected unless it is named. With `num_parallel_reads`, that many files take turns, a record
    each. `buffer_size` is accepted and not used.
    """

    def __init__(
        self,
        filenames: Paths | Dataset,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
        *,
        check_crc: bool = True,
        max_record_bytes: int | None = None,
    ) -> None:
        options = to_compression(compression_type), positive_or_default("max_record_bytes", max_record_bytes), check_crc
        source = _read(filenames, lambda paths: _native.tfrecords(paths, *options), num_parallel_reads)
        super().__init__(source._handle, name or source._description, source)


class TextLineDataset(Dataset):
    """The lines of files, as bytes, without their LF or CRLF and without a leading BOM.

    gzip is detected. The other arguments are those of TFRecordDataset.
    """

    def __init__(
        self,
        filenames: Paths | Dataset,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
        *,
        max_line_bytes: int | None = None,
    ) -> None:
        options = to_compression(compression_type), positive_or_default("max_line_bytes", max_line_bytes)
        source = _read(filenames, lambda paths: _native.text_lines(paths, *options), num_parallel_reads)
        super().__init__(source._handle, name or source._description, source)
