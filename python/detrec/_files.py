"""Datasets that read files from start to end."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from detrec import _native, _paths
from detrec._arguments import positive_or_default, to_compression
from detrec._dataset import Dataset
from detrec._paths import Paths, to_paths

if TYPE_CHECKING:
    from detrec._native import DatasetHandle

_MOST_KEPT_FILES = 10_000  # Each takes 3 KB.


def _read(
    filenames: Paths | Dataset, reader: Callable[[tuple[bytes, ...]], DatasetHandle], num_parallel_reads: int | None
) -> Dataset:
    cycle = 1 if num_parallel_reads is None else num_parallel_reads
    if isinstance(filenames, Dataset):
        start = _paths.start()
        kept: dict[tuple[bytes, ...], Dataset] = {}  # So that later passes get the file that the first one found.

        def read(path: Paths) -> Dataset:
            names = to_paths(path)
            with _paths.starting_in(start):
                records = kept[names] if names in kept else Dataset(reader(to_paths(names)), "read()")
            return kept.setdefault(names, records) if len(kept) < _MOST_KEPT_FILES else records

        return filenames.interleave(read, cycle, 1, num_parallel_reads, name="read()")
    paths = to_paths(filenames)
    described = repr(os.fsdecode(paths[0])) if len(paths) == 1 else f"{len(paths)} files"
    if num_parallel_reads is None or not paths:
        return Dataset(reader(paths), f"read({described})")
    # Now, so that each reader keeps the file that is there now.
    readers = _native.open_together(paths, lambda: [Dataset(reader((path,)), "read()") for path in paths])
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
