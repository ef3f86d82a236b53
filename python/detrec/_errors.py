"""The exceptions, and how one that a callable raised finds its way through the pipeline to the reader."""

import itertools
import re


class Error(Exception):
    """The base of all of detrec's errors."""


class InvalidArgumentError(Error, ValueError):
    """A bad argument, option or config."""


class DataError(InvalidArgumentError):
    """Content that cannot be used, such as an Example that lacks a feature."""


class DataLossError(Error):
    """Damaged records: a wrong checksum, a cut file, or shards that disagree with their sidecar."""


class FileError(Error, OSError):
    """The system failed to read or write."""


class NotFoundError(FileError, FileNotFoundError):
    """No such file or folder."""


class ConflictError(FileError, FileExistsError):
    """The output exists and is stale, foreign or in use."""


class FileChangedError(FileError, DataLossError):
    """A file is no longer the one that was opened or planned with. Nothing skips this."""


class MissingObjectError(NotFoundError):
    """There is nothing at that URL. Nothing skips this."""


class AccessDeniedError(FileError, PermissionError):
    """A server refuses access, or the credentials cannot be had. Nothing skips this."""


class ServerError(FileError, ConnectionError):
    """A server cannot be reached or trusted, keeps failing, or breaks the protocol. Nothing skips this."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class CancelledError(Error):
    """The work was interrupted, and cannot go on."""


class OutOfRangeError(Error, IndexError):
    """There is no record with that number."""


class UnknownLengthError(Error, TypeError):
    """The dataset is endless, or only reading it would tell its length."""


_CANCELLED, _CALLBACK = 8, 10
# These stay what they are when a function in the pipeline raises them.
_NEVER_SKIPPED: dict[int, type[Error]] = {
    11: FileChangedError,
    12: MissingObjectError,
    13: AccessDeniedError,
    14: ServerError,
}
_BY_STATUS: dict[int, type[Error]] = {
    2: InvalidArgumentError,
    3: DataError,
    4: DataLossError,
    5: NotFoundError,
    6: FileError,
    7: OutOfMemoryError,
    _CANCELLED: CancelledError,
    9: ConflictError,
    **_NEVER_SKIPPED,
}

# The library carries a failure as a status and a message, so the message holds a number for the exception. Those read
# ahead by an iterator that is then dropped are never claimed, hence the bound.
_MAX_UNDER_WAY = 1024
_under_way: dict[int, BaseException] = {}
_numbers = itertools.count()


def remember(exception: BaseException) -> tuple[int, bytes]:
    if isinstance(exception, StopIteration):
        # As it is, it would end the reader's loop in silence.
        cause, exception = exception, RuntimeError("a function in the pipeline raised StopIteration")
        exception.__cause__ = cause
    number = next(_numbers)
    _under_way[number] = exception
    _under_way.pop(number - _MAX_UNDER_WAY, None)
    status = _CALLBACK if isinstance(exception, Exception) else _CANCELLED
    status = next((kept for kept, kind in _NEVER_SKIPPED.items() if isinstance(exception, kind)), status)
    return status, f"{type(exception).__name__} in a function of the pipeline (#{number})".encode()


def forget_all() -> None:
    _under_way.clear()


def make_error(status: int, message: bytes) -> BaseException:
    numbered = re.search(rb"\(#(\d+)\)$", message) if status in (_CALLBACK, _CANCELLED, *_NEVER_SKIPPED) else None
    original = _under_way.pop(int(numbered[1]), None) if numbered else None
    return _BY_STATUS.get(status, Error)(message.decode(errors="replace")) if original is None else original
