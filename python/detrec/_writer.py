from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from detrec import _native
from detrec._arguments import positive_or_default, to_compression
from detrec._errors import InvalidArgumentError
from detrec._paths import Path, to_absolute
from detrec._values import to_array

if TYPE_CHECKING:
    from detrec._native import WriterHandle


def _to_feature(key: str, value: Any, keep_type: bool) -> NDArray[Any]:
    try:
        array = to_array(value)
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{key!r}: {error}") from None
    if array.dtype.hasobject or (keep_type and (hasattr(value, "dtype") or array.dtype != np.float64)):
        return array
    if array.dtype.kind == "f":
        return array.astype(np.float32, copy=False)
    if array.dtype == np.uint64 and (array >> np.uint64(63)).any():
        raise InvalidArgumentError(f"{key!r}: a value does not fit the int64 of an Example")
    return array.astype(np.int64, copy=False)


class TFRecordWriter:
    """Writes records to a file, or dicts of arrays to a folder of shards. Nothing appears until it is closed.

    A file takes bytes, or dicts, whose values become an Example's flat lists of int64, float32 or bytes. A folder takes
    dicts with the same keys, types and shapes throughout, and its sidecars let `detrec.open` restore them.

    `path` is a folder if it is one already or ends in a slash, if `shard_size` is given, or if it has no extension and
    the first record is a dict.

    Args:
        options: The compression, "GZIP" or "ZLIB".
        shard_size: The most records in a shard. By default a shard ends at about 256 MB.
    """

    def __init__(self, path: Path, options: str | None = None, *, shard_size: int | None = None) -> None:
        self._handle: WriterHandle | None = None
        self._closed = False
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._path = to_absolute(path)
        self._compression = to_compression(options)
        self._shard_size = positive_or_default("shard_size", shard_size)
        self._is_folder = shard_size is not None or os.fsencode(path).endswith(b"/") or os.path.isdir(path)
        if self._is_folder or os.path.splitext(self._path)[1]:
            self._open()

    def _open(self) -> WriterHandle:
        if self._closed:
            raise InvalidArgumentError("the writer is closed")
        if self._handle is None:
            # Once it is open, the library refuses.
            if self._process != os.getpid():
                raise InvalidArgumentError(f"{os.fsdecode(self._path)}: this writer belongs to the parent process")
            self._handle = _native.open_writer(self._path, self._compression, self._is_folder, self._shard_size)
        return self._handle

    def write(self, record: bytes | bytearray | memoryview | str | Mapping[str, Any]) -> None:
        """A record that is refused leaves the writer usable."""
        with self._lock:
            if isinstance(record, Mapping):
                self._is_folder |= self._handle is None
                features = {key: _to_feature(key, value, self._is_folder) for key, value in record.items()}
                _native.write_record(self._open(), features)
            else:
                payload = bytes(record) if isinstance(record, bytearray | memoryview) else record
                _native.write_record(self._open(), payload.encode() if isinstance(payload, str) else payload)

    def _finish(self, commit: bool) -> None:
        with self._lock:
            handle = self._open() if commit and not self._closed else self._handle
            self._closed = True
            if handle is not None:
                _native.close_writer(handle, commit)

    def close(self) -> None:
        """Puts the file or folder in place, whole."""
        self._finish(commit=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        """After an exception, what was written is discarded."""
        self._finish(commit=kind is None)

    def __del__(self) -> None:
        if self._handle is not None and not self._closed and self._process == os.getpid():
            warnings.warn(f"{self._path!r} was not written: its TFRecordWriter was never closed", stacklevel=1)
