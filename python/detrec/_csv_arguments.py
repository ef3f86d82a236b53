"""The arguments of the CSV readers, in the form that the extension takes."""

from __future__ import annotations

import codecs
import contextlib
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from detrec._arguments import at_least, positive_or_default, to_compression
from detrec._errors import InvalidArgumentError
from detrec._values import TensorSpec, to_array

if TYPE_CHECKING:
    from detrec._native import CsvOptions, TableFormat

# Where iconv spells Python's names otherwise. None needs no conversion.
_ICONV_NAMES = {
    "utf-8": None,
    "utf-8-sig": None,
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
    "utf-32-le": "utf-32le",
    "utf-32-be": "utf-32be",
    "mac-roman": "macintosh",
}


def to_texts(texts: str | bytes | Iterable[str | bytes] | None) -> tuple[bytes, ...]:
    listed = [texts] if isinstance(texts, str | bytes) else () if texts is None else texts
    return tuple(text if isinstance(text, bytes) else str(text).encode() for text in listed)


def to_byte(name: str, character: str | bytes | None) -> int:
    """0 is how the library is asked to find it."""
    if character is None:
        return 0
    encoded = character.encode() if isinstance(character, str) else character
    if len(encoded) != 1 or encoded == b"\0":
        raise InvalidArgumentError(f"{name} must be one ASCII character, not {character!r}")
    return encoded[0]


def _to_default(value: Any) -> object:
    if isinstance(value, type | np.dtype):
        return TensorSpec((), value)
    array = to_array(value)
    is_typed = any(
        isinstance(item, np.ndarray | np.generic) for item in (value if isinstance(value, list) else [value])
    )
    if is_typed or array.dtype.kind not in "if":
        return array
    # As in TensorFlow, Python's own numbers make 32-bit columns where they fit.
    narrow = array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
    return narrow if array.dtype.kind == "f" or np.array_equal(narrow, array) else array


def to_defaults(record_defaults: Iterable[Any]) -> tuple[object, ...]:
    return tuple(_to_default(value) for value in record_defaults)


def to_csv_options(
    field_delim: str | bytes,
    use_quote_delim: bool,
    na_value: str | bytes,
    select_cols: Sequence[int] | None,
    exclude_cols: Sequence[int] | None = None,
    header: bool = False,
    compression_type: str | None = None,
    max_record_bytes: int | None = None,
) -> CsvOptions:
    if select_cols is not None and exclude_cols is not None:
        raise InvalidArgumentError("give select_cols or exclude_cols, not both")
    listed = exclude_cols if select_cols is None else select_cols
    return (
        positive_or_default("max_record_bytes", max_record_bytes),
        to_texts(na_value)[0],
        np.array([] if listed is None else [operator.index(column) for column in listed], np.int64).tobytes(),
        exclude_cols is not None,
        to_byte("field_delim", field_delim),
        use_quote_delim,
        header,
        to_compression(compression_type),
    )


def to_table_format(
    separator: str | None,
    header: bool | None,
    skip_rows: int | None,
    encoding: str | None,
    quotes: bool,
    max_record_bytes: int | None,
) -> TableFormat:
    if header is not None and not isinstance(header, bool | np.bool_):
        # pandas counts lines here, and its header=0 would be taken for False.
        raise InvalidArgumentError(f"header must be True, False or None, not {header!r}; skip_rows passes over lines")
    if encoding is not None:
        with contextlib.suppress(LookupError):
            encoding = codecs.lookup(encoding).name.replace("_", "-")
        encoding = _ICONV_NAMES.get(encoding, encoding)
    return (
        positive_or_default("max_record_bytes", max_record_bytes),
        encoding,
        0 if skip_rows is None else 1 + at_least(0, "skip_rows", skip_rows),
        to_byte("separator", separator),
        0 if header is None else 1 if header else 2,
        quotes,
    )
