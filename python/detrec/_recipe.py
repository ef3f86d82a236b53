"""Pickling. A dataset lives in the library, so what is pickled is the call that made it."""

import contextlib
import functools
import inspect
import os
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

from detrec import _seed
from detrec._arguments import to_paths

P = ParamSpec("P")
T = TypeVar("T")
_PATH_PARAMETERS = {"path", "paths", "path_or_glob", "filenames", "file_pattern", "label_map"}


class Recipe(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    seeds: _seed.State
    """The global seed before the call, from which its shuffles drew."""
    directory: str | None = None
    """The working folder then, where its relative paths start."""

    @classmethod
    def of(cls, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Self:
        return cls(function, args, kwargs, _seed.snapshot(), _working_folder())

    def find(self, paths: Any) -> Any:
        """Paths that were given to the call, for use in the present working folder."""
        # Another machine may have the files in another folder.
        if not self.directory or self.directory == _working_folder() or not os.path.isdir(self.directory):
            return paths
        if isinstance(paths, str | bytes | os.PathLike):
            return os.path.join(os.fsencode(self.directory), os.fsencode(paths))
        return tuple(map(self.find, to_paths(paths))) if isinstance(paths, Collection) else paths

    def follow(self) -> Any:
        call = inspect.signature(self.function).bind(*self.args, **self.kwargs)
        for name in _PATH_PARAMETERS & call.arguments.keys():
            call.arguments[name] = self.find(call.arguments[name])
        with _seed.replaced(self.seeds):
            return self.function(*call.args, **call.kwargs)


def _working_folder() -> str | None:
    with contextlib.suppress(FileNotFoundError):
        return os.getcwd()
    return None


def recorded(function: Callable[P, T]) -> Callable[P, T]:
    """Makes the dataset that a function of a module or class returns picklable."""

    @functools.wraps(function)
    def record(*args: P.args, **kwargs: P.kwargs) -> T:
        recipe = Recipe.of(record, args, kwargs)
        dataset = function(*args, **kwargs)
        if not any(dataset is given for given in (*args, *kwargs.values())):
            vars(dataset)["_recipe"] = recipe
        return dataset

    return record


def records_its_methods(cls: type[T]) -> type[T]:
    """Records each public method that is declared to return the class."""
    for name, member in list(vars(cls).items()):
        function = member.__func__ if isinstance(member, staticmethod) else member
        # What `apply` returns has a recipe already, and may be a dataset that is in use elsewhere.
        is_step = inspect.isfunction(function) and not name.startswith("_") and name != "apply"
        if is_step and function.__annotations__.get("return") == cls.__name__:
            setattr(cls, name, recorded(function) if function is member else staticmethod(recorded(function)))
    return cls
