"""CSV files: the strict reader, the one that finds a table's form itself, and the shuffling split."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from detrec import _native
from detrec._arguments import at_least, positive_or_default
from detrec._csv_arguments import to_byte, to_csv_options, to_defaults, to_table_format, to_texts
from detrec._dataset import Dataset
from detrec._errors import AccessDeniedError, InvalidArgumentError, NotFoundError
from detrec._files import _read
from detrec._paths import Path, Paths, to_name, to_paths
from detrec._reading import to_result
from detrec._values import TensorSpec

_TABLE_ENDINGS = (b".csv", b".tsv", b".csv.gz", b".tsv.gz")


class CsvDataset(Dataset):
    """A tuple for each record of the files, by TensorFlow's rules.

    Each of `record_defaults` is a column's default, or a dtype or an empty array for a column that must not be empty.
    gzip is detected. `buffer_size` is accepted and not used.
    """

    def __init__(
        self,
        filenames: Paths | Dataset,
        record_defaults: Sequence[Any],
        compression_type: str | None = None,
        buffer_size: int | None = None,
        header: bool = False,
        field_delim: str | bytes = ",",
        use_quote_delim: bool = True,
        na_value: str | bytes = "",
        select_cols: Sequence[int] | None = None,
        exclude_cols: Sequence[int] | None = None,
        *,
        max_record_bytes: int | None = None,
    ) -> None:
        defaults = to_defaults(record_defaults)
        options = to_csv_options(
            field_delim,
            use_quote_delim,
            na_value,
            select_cols,
            exclude_cols,
            header,
            compression_type,
            max_record_bytes,
        )
        source = _read(filenames, lambda paths: _native.csv(paths, defaults, options), None)
        super().__init__(source._handle, source._description, source)


class Table(Dataset):
    """What `csv` gives: a dict for each row."""

    def __init__(self, paths: tuple[bytes, ...], *options: Any) -> None:
        described = repr(os.fsdecode(paths[0])) if len(paths) == 1 else f"{len(paths)} files"
        super().__init__(_native.table(to_paths(paths), *options), f"csv({described})")

    @property
    def dtypes(self) -> dict[str, np.dtype[Any]]:
        """The columns in order, with their types. It serves as the `dtypes` of another `csv`."""
        return {name: spec.dtype for name, spec in self.element_spec.items()}


def _is_table(path: bytes) -> bool:
    return path.lower().endswith(_TABLE_ENDINGS) and os.path.basename(path)[:1] != b"."


def _is_in_zip(path: bytes) -> bool:
    for ending in re.finditer(rb"(?i)\.zip(?=/|$)", path):
        if not os.path.isfile(archive := path[: ending.end()]):
            continue
        if archive != path:
            return True
        # The reader names the cause of a file that cannot be opened.
        with contextlib.suppress(OSError), open(archive, "rb") as file:
            return file.read(2) == b"PK"
    return False


def _matches(pattern: bytes) -> list[bytes]:
    try:
        return list(Dataset.list_files(pattern, shuffle=False))
    except InvalidArgumentError:
        return []


def _find_off_disk(path: bytes) -> list[bytes]:
    """Where nothing matches it gives the path itself, whose reader then names the cause."""
    if b"**" in path:
        raise InvalidArgumentError(f"{os.fsdecode(path)}: ** works only on a disk; write a * for each folder")
    if _native.is_url(path) and not glob.has_magic(path) and _is_table(path):
        return [path]
    found = _matches(path)
    with contextlib.suppress(AccessDeniedError):  # A server need not give listings.
        if found == [path] and (inside := _matches(os.path.join(path, b"*"))):
            return list(filter(_is_table, inside))
    return found or [path]


def _find_files(path: bytes) -> list[bytes]:
    if _native.is_url(path) or _is_in_zip(path):
        found = _find_off_disk(path)
    elif os.path.isdir(path):
        found = [os.path.join(path, name) for name in os.listdir(path) if _is_table(name)]
    else:
        found = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
    if not found:
        raise NotFoundError(f"there is no CSV file at {os.fsdecode(path)!r}")
    return sorted(found)


def _to_specs(dtypes: Any) -> object:
    if isinstance(dtypes, Mapping):
        return {name: TensorSpec((), dtype) for name, dtype in dtypes.items()}
    return None if dtypes is None else TensorSpec((), dtypes)


def csv(
    path_or_glob: Paths,
    columns: Iterable[str] | None = None,
    dtypes: Mapping[str, DTypeLike] | DTypeLike | None = None,
    *,
    header: bool | None = None,
    names: Iterable[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    na_values: Iterable[str] | None = None,
    quotes: bool = True,
    sample_rows: int | None = None,
    num_parallel_reads: int | None = None,
    max_record_bytes: int | None = None,
) -> Table:
    """The rows of a file, a folder, a pattern or a list of those, as dicts by column name.

    What is left at None is found from the start of each file, and a column gets one type across all files: int64,
    float64 or bytes. Where a file is ambiguous, a DataError names the argument that settles it.
    """
    paths = tuple(file for path in to_paths(path_or_glob) for file in _find_files(path))
    wanted = to_texts(columns)
    if columns is not None and not wanted:
        raise InvalidArgumentError("columns is empty; None reads them all")
    return Table(
        paths,
        to_table_format(separator, header, skip_rows, encoding, quotes, max_record_bytes),
        to_texts(names),
        wanted,
        _to_specs(dtypes),
        to_texts(na_values),
        na_values is not None,
        -1 if sample_rows == -1 else positive_or_default("sample_rows", sample_rows),
        to_byte("decimal", decimal),
        to_byte("thousands", thousands),
        positive_or_default("num_parallel_reads", num_parallel_reads),
    )


def split(
    path: Path,
    folder: Path,
    shards: int = 1,
    fractions: Mapping[str, float] | None = None,
    seed: int = 0,
    *,
    stratify: bool = False,
    group_by: str | None = None,
    ignore_duplicates: bool = False,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    quotes: bool = True,
    max_record_bytes: int | None = None,
) -> dict[str, int]:
    """Splits a dataset or a table as the command does, and gives each split's frames or rows.

    A dataset gives `folder`/<split>.txt and `folder`/detrec.yaml, and takes the first three keywords. A table gives
    `folder`/<split>/part-00000.csv and so on, and takes `shards` and the others.
    """
    report = _native.split(
        to_name(path),
        os.fsencode(folder),
        to_table_format(separator, header, skip_rows, encoding, quotes, max_record_bytes),
        to_texts(fractions),
        np.array(list((fractions or {}).values()), np.float64).tobytes(),
        at_least(1, "shards", shards),
        at_least(0, "seed", seed),
        stratify,
        group_by,
        ignore_duplicates,
    )
    return dict(to_result(report)["splits"])
