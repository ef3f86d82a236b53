"""`detrec.load` for PyTorch. Tensors share the batches' memory, and strings come as lists of bytes.

All three classes take `load`'s arguments. `channels_first` defaults to true, and `rank` and `world_size` to those of
torch.distributed at the time when a pass starts.
"""

from __future__ import annotations

import functools
import itertools
import traceback
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
import torch
import torch.distributed
import torch.utils.data

import detrec
from detrec._arguments import at_least
from detrec._paths import Paths, starting_in

__all__ = ["IterableDataset", "Loader", "MapDataset", "to_tensors"]

_WHOLE = {"rank": 0, "world_size": 1}
_OF_SAMPLERS = {"shuffle", "epochs", "rank", "world_size"}
# A DataLoader's worker reads a few batches ahead, even of a pass that nobody reads.
_BATCHES_OF_A_PEEK = 8


def to_tensors(batch: Mapping[str, Any]) -> dict[str, Any]:
    """A batch's arrays as tensors, without a copy. Strings become lists, and a Ragged stays as it is."""
    return {key: _to_tensor(value) for key, value in batch.items()}


def _to_tensor(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    return value.tolist() if value.dtype.hasobject else torch.from_numpy(value)


def _distributed_share() -> dict[str, int] | None:
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        return None
    return {"rank": torch.distributed.get_rank(), "world_size": torch.distributed.get_world_size()}


def _is_called_by_accelerate() -> bool:
    """A DataLoader that Accelerate has prepared deals the batches out itself, which shows in no other way."""
    return any(frame.f_globals.get("__name__") == "accelerate.data_loader" for frame, _ in traceback.walk_stack(None))


class _Share:
    """A load whose rank follows torch.distributed, which launchers often set up after the loaders are made."""

    batches: detrec.Batches
    """What `load` gave, with the classes, strides and anchors."""

    def __init__(self, path: Paths, batch_size: int, options: dict[str, Any]) -> None:
        defaults: dict[str, Any] = {"channels_first": True, **(_distributed_share() or {})}
        self.batches = detrec.load(path, batch_size, **(defaults | options))
        self._given_share = {key: options[key] for key in _WHOLE if key in options}

    def _find_rank(self) -> detrec.Batches:
        share = _distributed_share()
        if share and _is_called_by_accelerate():
            self._given_share = _WHOLE | self._given_share
        # A spawned worker has no process group, and was given its rank's share.
        if share or not torch.utils.data.get_worker_info():
            self.batches = self.batches._for_rank(**((share or _WHOLE) | self._given_share))
        return self.batches

    def __len__(self) -> int:
        return len(self._find_rank())


class Loader(_Share):
    """Stands in for a DataLoader, and runs in this process on detrec's threads. Each pass is a new epoch."""

    def __init__(self, path: Paths, batch_size: int, **options: Any) -> None:
        super().__init__(path, batch_size, options)
        self.batch_size = batch_size
        self._path, self._options = path, options
        self._latest: detrec.Iterator | None = None
        self._is_under_way = False
        self._open_passes = 0
        self._restored: dict[str, Any] | None = None

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._is_under_way &= self._open_passes > 0
        return self._read()

    def _read(self) -> Iterator[dict[str, Any]]:
        """Nothing happens before the first batch is asked for, since trainers make iterators that they never read."""
        with iter(self._find_rank())._convert_with(to_tensors) as iterator:
            if self._restored is not None:
                iterator.load_state_dict(self._restored)
            self._latest, self._restored, self._is_under_way = iterator, None, True
            self._open_passes += 1
            try:
                yield from iterator
            finally:
                self._open_passes -= 1
        if iterator is self._latest:
            self._is_under_way = False

    @functools.cached_property
    def dataset(self) -> MapDataset:
        """The single frames of all ranks, so that `len(loader.dataset)` is what it is with a DataLoader."""
        options = {key: value for key, value in self._options.items() if key not in _OF_SAMPLERS}
        with starting_in(self.batches._recipe.directory):
            return MapDataset(self._path, **options)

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
        return vars(self) | {"_latest": None, "_is_under_way": False, "_open_passes": 0, "_restored": restored}


class _SharedEpoch(_Share):
    """DataLoader's workers read copies of a dataset, and persistent ones never get another."""

    def __init__(self, path: Paths, batch_size: int, options: dict[str, Any]) -> None:
        super().__init__(path, batch_size, options)
        self._varies = bool(options.get("shuffle") or options.get("augment"))
        shared = torch.zeros(2, dtype=torch.int64)
        shared.share_memory_()  # type: ignore[no-untyped-call, unused-ignore]
        self._epoch, self._uses = shared  # The passes or frames that were read since the epoch was set.

    def set_epoch(self, epoch: int) -> None:
        """Call it before each pass, as with a DistributedSampler: passes do not count on by themselves."""
        self._epoch.fill_(at_least(0, "the epoch", epoch))
        self._uses.zero_()

    def _warn_of_repeat(self) -> None:
        warnings.warn(
            f"epoch {int(self._epoch)} is read again, in the same order and with the same augmentation: call the "
            "dataset's set_epoch() before each pass, or use detrec.torch.Loader, which counts by itself",
            stacklevel=3,
        )


class IterableDataset(_SharedEpoch, torch.utils.data.IterableDataset[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """Whole batches, for `DataLoader(dataset, batch_size=None, num_workers=...)`.

    They are those of a Loader, in the same order, at any number of workers. A worker has one thread unless `threads`
    is given.
    """

    def __init__(self, path: Paths, batch_size: int, **options: Any) -> None:
        super().__init__(path, batch_size, options)
        self._worker_threads = options.get("threads") or 1

    def __getstate__(self) -> dict[str, Any]:
        self._find_rank()
        return self.__dict__

    def __iter__(self) -> Iterator[dict[str, Any]]:
        batches = self._find_rank()
        if worker := torch.utils.data.get_worker_info():
            batches = batches._with(worker=worker.id, worker_count=worker.num_workers, threads=self._worker_threads)
        batches.set_epoch(int(self._epoch))
        counts_uses = self._varies and not (worker and worker.id)
        if counts_uses and self._uses:
            self._warn_of_repeat()
        with iter(batches)._convert_with(to_tensors) as iterator:
            yield from itertools.islice(iterator, _BATCHES_OF_A_PEEK)
            if counts_uses:
                self._uses.fill_(1)
            yield from iterator


class MapDataset(_SharedEpoch, torch.utils.data.Dataset[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """Single frames by number. Order, ranks and batching are the sampler's business, and the epoch seeds `augment`."""

    def __init__(self, path: Paths, **options: Any) -> None:
        if refused := sorted(options.keys() & _OF_SAMPLERS):
            raise detrec.InvalidArgumentError(f"a MapDataset leaves `{refused[0]}` to the DataLoader and its sampler")
        super().__init__(path, 1, options | _WHOLE)

    def __getitem__(self, index: int) -> dict[str, Any]:
        self.batches.set_epoch(int(self._epoch))
        # A sampler may pad its share, and a script may look at a few frames first.
        if self._varies and self._uses.add_(1) == len(self.batches) * 3 // 2 + 1:
            self._warn_of_repeat()
        return {key: rows[0] for key, rows in to_tensors(self.batches[index]).items()}
