"""Where relative paths start: in the working folder, unless a dataset that was made in another is being made again."""

import contextlib
import contextvars
import glob
import operator
import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from detrec import _native
from detrec._errors import InvalidArgumentError

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths = Path | Iterable[Path]

_start: contextvars.ContextVar[str | None] = contextvars.ContextVar("start", default=None)


def _working_folder() -> str | None:
    with contextlib.suppress(FileNotFoundError):
        return os.getcwd()
    return None


def start() -> str | None:
    return _start.get() or _working_folder()


@contextlib.contextmanager
def starting_in(folder: str | None) -> Iterator[None]:
    # Another machine may have the files in another folder.
    token = _start.set(folder if folder and folder != _working_folder() and os.path.isdir(folder) else None)
    try:
        yield
    finally:
        _start.reset(token)


def to_name(path: Path) -> bytes:
    """A path as it is given, or a URL without its secrets."""
    name = os.fsencode(path)
    if re.match(rb"(https?|s3|gs):/[^/]", name) and not os.path.lexists(name.partition(b"/")[0]):
        raise InvalidArgumentError("a URL has lost one of its two slashes, as in a pathlib.Path; give it as a str")
    return _native.hide_secrets(name)


def to_path(path: Path) -> bytes:
    """The path or pattern of something to read."""
    name, folder = to_name(path), os.fsencode(_start.get() or "")
    if _native.is_url(name):
        return name
    is_pattern = glob.escape(name) != name and not os.path.lexists(os.path.join(folder, name))
    return os.path.join(glob.escape(folder) if is_pattern else folder, name)


def to_paths(paths: Paths) -> tuple[bytes, ...]:
    if isinstance(paths, np.ndarray):
        paths = paths.ravel().tolist()
    return tuple(map(to_path, [paths] if isinstance(paths, str | bytes | os.PathLike) else paths))


def to_absolute(path: Path) -> bytes:
    """A URL stays as it is."""
    name = to_name(path)
    return name if _native.is_url(name) else os.path.abspath(name)


def without_secrets(value: Any) -> Any:
    """An argument that holds paths, with the passwords and queries of its URLs hidden."""
    if isinstance(value, str | bytes | os.PathLike):
        name = os.fsencode(value)
        hidden = _native.hide_secrets(name)
        return value if hidden == name else os.fsdecode(hidden)
    if not isinstance(value, Collection):
        return value
    given = value.ravel().tolist() if isinstance(value, np.ndarray) else list(value)
    paths = list(map(without_secrets, given))
    return value if all(map(operator.is_, paths, given)) else paths
