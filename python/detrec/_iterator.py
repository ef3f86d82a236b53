from __future__ import annotations

import atexit
import weakref
from typing import TYPE_CHECKING, Any, Self

from detrec import _errors, _native

if TYPE_CHECKING:
    from detrec._dataset import Dataset

_live: dict[int, weakref.ref[Iterator]] = {}


class Iterator:
    """One pass over a dataset. After an error it goes on with the next element. Its threads end when it does."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._handle = _native.open_iterator(dataset._handle)
        _live[id(self)] = weakref.ref(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return _native.next_element(self._handle)

    next = __next__

    @property
    def counts(self) -> dict[str, int]:
        """What was dropped so far. `skipped` counts the failed reads that were passed over."""
        return {"skipped": _native.skipped(self._handle)}

    def close(self) -> None:
        """Ends the pass early, as dropping the iterator does."""
        _native.close_iterator(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        # Now, while the dataset still holds the callables that closing may need.
        if _live and id(self) in _live:
            del _live[id(self)]
            self.close()
            if not _live:
                _errors.forget_all()


@atexit.register
def _close_all() -> None:
    """No thread may call into an interpreter that is shutting down."""
    while _live:
        if iterator := _live.popitem()[1]():
            iterator.close()
    _native.close_orphans()
