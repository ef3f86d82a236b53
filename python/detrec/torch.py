"""`detrec.load` for PyTorch. Tensors share the batches' memory, and strings come as lists of bytes.

All three classes take `load`'s arguments. `channels_first` defaults to true, and `rank` and `world_size` to those of
torch.distributed at the time when the object is made.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
import torch
import torch.distributed
import torch.utils.data

import detrec
from detrec._arguments import Paths, at_least

__all__ = ["IterableDataset", "Loader", "MapDataset", "to_tensors"]

_OF_SAMPLERS = {"shuffle", "epochs", "rank", "world_size"}


def to_tensors(batch: Mapping[str, Any]) -> dict[str, Any]:
    """A batch's arrays as tensors, without a copy. Strings become lists, and a Ragged stays as it is."""
    return {key: _to_tensor(value) for key, value in batch.items()}


def _to_tensor(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    return value.tolist() if value.dtype.hasobject else torch.from_numpy(value)


def _load_share(path: Paths, batch_size: int, options: dict[str, Any]) -> detrec.Batches:
    defaults: dict[str, Any] = {"channels_first": True}
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        defaults |= {"rank": torch.distributed.get_rank(), "world_size": torch.distributed.get_world_size()}
    return detrec.load(path, batch_size, **(defaults | options))


class Loader:
    """Stands in for a DataLoader, and runs in this process on detrec's threads. Each pass is a new epoch."""

    batches: detrec.Batches
    """What `load` gave, with the classes, strides and anchors."""

    def __init__(self, path: Paths, batch_size: int, **options: Any) -> None:
        self.batches = _load_share(path, batch_size, options)
        self.batch_size = batch_size
        self._path, self._options = path, options
        self._latest: detrec.Iterator | None = None
        self._is_under_way = False
        self._restored: dict[str, Any] | None = None

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        iterator = self._latest = iter(self.batches)
        if self._restored is not None:
            iterator.load_state_dict(self._restored)
        self._restored, self._is_under_way = None, True
        return self._read(iterator)

    def _read(self, iterator: detrec.Iterator) -> Iterator[dict[str, Any]]:
        with iterator:
            yield from map(to_tensors, iterator)
        if iterator is self._latest:
            self._is_under_way = False

    @functools.cached_property
    def dataset(self) -> MapDataset:
        """The single frames of all ranks, so that `len(loader.dataset)` is what it is with a DataLoader."""
        return MapDataset(self._path, **{key: value for key, value in self._options.items() if key not in _OF_SAMPLERS})

    @property
    def sampler(self) -> Self:
        """So that `loader.sampler.set_epoch(epoch)` works as with a DistributedSampler."""
        return self

    def set_epoch(self, epoch: int) -> None:
        """Names the next pass's epoch. A restored state is kept if it is from that pass, and is dropped if not."""
        self.batches.set_epoch(epoch)
        self._is_under_way = False
        if self._restored is not None and self._restored["first_epoch"] != epoch:
            self._restored = None

    @property
    def counts(self) -> dict[str, Any]:
        """What the latest pass has dropped or repaired so far."""
        return (self._latest or iter(self.batches)).counts

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch, or the start of the next pass once the loop has run to its end.

        It is the same on all ranks.
        """
        if self._restored is not None:
            return dict(self._restored)
        return (self._latest if self._latest and self._is_under_way else iter(self.batches)).state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from that place, also at another world size."""
        with iter(self.batches) as iterator:
            iterator.load_state_dict(state)
            self._restored = iterator.state_dict()

    def __getstate__(self) -> dict[str, Any]:
        restored = self.state_dict() if self._is_under_way else self._restored
        return vars(self) | {"_latest": None, "_is_under_way": False, "_restored": restored}


class _SharedEpoch:
    """DataLoader's workers read copies of a dataset, and persistent ones never get another."""

    batches: detrec.Batches
    """What `load` gave, with the classes, strides and anchors."""

    def __init__(self, batches: detrec.Batches) -> None:
        self.batches = batches
        self._epoch = torch.zeros((), dtype=torch.int64)
        self._epoch.share_memory_()  # type: ignore[no-untyped-call, unused-ignore]

    def __len__(self) -> int:
        return len(self.batches)

    def set_epoch(self, epoch: int) -> None:
        """Call it before each pass, as with a DistributedSampler: passes do not count on by themselves."""
        self._epoch.fill_(at_least(0, "the epoch", epoch))


class IterableDataset(_SharedEpoch, torch.utils.data.IterableDataset[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """Whole batches, for `DataLoader(dataset, batch_size=None, num_workers=...)`.

    They are those of a Loader, in the same order, at any number of workers. A worker has one thread unless `threads`
    is given.
    """

    def __init__(self, path: Paths, batch_size: int, **options: Any) -> None:
        super().__init__(_load_share(path, batch_size, options))
        self._worker_threads = options.get("threads") or 1

    def __iter__(self) -> Iterator[dict[str, Any]]:
        batches = self.batches
        if worker := torch.utils.data.get_worker_info():
            batches = batches._with(worker=worker.id, worker_count=worker.num_workers, threads=self._worker_threads)
        batches.set_epoch(int(self._epoch))
        return map(to_tensors, batches)


class MapDataset(_SharedEpoch, torch.utils.data.Dataset[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """Single frames by number. Order, ranks and batching are the sampler's business, and the epoch seeds `augment`."""

    def __init__(self, path: Paths, **options: Any) -> None:
        if refused := sorted(options.keys() & _OF_SAMPLERS):
            raise detrec.InvalidArgumentError(f"a MapDataset leaves `{refused[0]}` to the DataLoader and its sampler")
        super().__init__(_load_share(path, 1, options | {"rank": 0, "world_size": 1}))

    def __getitem__(self, index: int) -> dict[str, Any]:
        self.batches.set_epoch(int(self._epoch))
        return {key: rows[0] for key, rows in to_tensors(self.batches[index]).items()}
