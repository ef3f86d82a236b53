"""Pickling. A dataset lives in the library, so what is pickled is the call that made it."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

from detrec import _paths, _seed

P = ParamSpec("P")
T = TypeVar("T")


_OF_PATHS = {"path", "paths", "filenames", "file_pattern", "label_map"}


@functools.cache
def _first_parameter(function: Callable[..., Any]) -> str:
    named = function.__init__ if isinstance(function, type) else function  # type: ignore[misc]
    return next((name for name in inspect.signature(named).parameters if name != "self"), "")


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
        # No pickle may hold a URL's password or signed query.
        first = _first_parameter(function)
        if first in _OF_PATHS:
            args = (*_paths.without_secrets(args[:1]), *args[1:])
            kwargs = {
                name: _paths.without_secrets(each) if name in _OF_PATHS else each for name, each in kwargs.items()
            }
        return cls(function, args, kwargs, _seed.snapshot(), _paths.start())

    def follow(self) -> Any:
        with _seed.replaced(self.seeds), _paths.starting_in(self.directory):
            return self.function(*self.args, **self.kwargs)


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
