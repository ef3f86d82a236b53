from __future__ import annotations

import _thread
import atexit
import contextlib
import json
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

from detrec import _errors, _native

if TYPE_CHECKING:
    from detrec._dataset import Dataset

_OF_BUILDS = {"by_class", "left_out", "unmatched"}
_live: dict[int, weakref.ref[Iterator]] = {}


class Iterator(_native.Iterator):
    """One pass over a dataset. After an error it goes on with the next element. Its threads end when it does.

    `allocate` supplies the memory of batches' arrays from 64 KiB on. Any thread calls it with a number of bytes, and it
    gives a writable buffer, such as an array of uint8, which is kept for as long as the batch's array is.
    """

    def __init__(self, dataset: Dataset, allocate: Callable[[int], Any] | None = None) -> None:
        self._dataset, self._allocate = dataset, allocate
        self._open(dataset._handle, allocate)
        _live[id(self)] = weakref.ref(self)

    next = _native.Iterator.__next__

    @property
    def counts(self) -> dict[str, Any]:
        """What was dropped so far. `skipped` counts the failed reads that were passed over.

        Frames that `load` took through the frame steps add their accounts, with the keys that detrec.json has.
        """
        counts = json.loads(self._counts())
        hidden = _OF_BUILDS if counts.get("frames_repaired") else _OF_BUILDS | {"frames_repaired"}
        return {key: count for key, count in counts.items() if key not in hidden}

    def state_dict(self) -> dict[str, Any]:
        """The place after the last element that was delivered. It is small, and JSON can hold it.

        A signal handler or another thread may ask for it while `next` is under way.
        """
        return dict(json.loads(self._save()))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Moves to that place. A `load` goes straight there, also under `map` and `prefetch`.

        Other pipelines are run from their start.

        A state from other data is an InvalidArgumentError.
        """
        try:
            text = json.dumps(dict(state))
        except (TypeError, ValueError):
            raise _errors.InvalidArgumentError(f"expected what state_dict() gave, not {state!r:.80}") from None
        self._open(self._dataset._handle, self._allocate)
        self._restore(text)

    def close(self) -> None:
        """Ends the pass early, as dropping the iterator does.

        A thread that is still in one of the pipeline's functions after two seconds is left to end by itself.
        """
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        # Now, while the dataset still holds the callables that closing may need.
        if _live and id(self) in _live:
            del _live[id(self)]
            try:
                self.close()
            except KeyboardInterrupt:
                # Python would drop it here, so it comes again a moment later.
                threading.Timer(0.01, _thread.interrupt_main).start()
            if not _live:
                _errors.forget_all()


@atexit.register
def _close_all() -> None:
    """No thread may call into an interpreter that is shutting down."""
    while _live:
        if iterator := _live.popitem()[1]():
            with contextlib.suppress(KeyboardInterrupt):  # It ends the wait for this one.
                iterator.close()
    _native.close_orphans()
