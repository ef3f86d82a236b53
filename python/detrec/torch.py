"""`detrec.load` for PyTorch. Tensors share the batches' memory, and strings come as lists of bytes.

All three classes take `load`'s arguments. `channels_first` defaults to true, and `rank` and `world_size` to those of
torch.distributed at the time when a pass starts.

Loader and IterableDataset also take a `style`: "torchvision", "huggingface" or "ultralytics". It sets the defaults that
the framework needs, and gives its batches. With `labels="source"` those have the source's own class numbers.
"""

from __future__ import annotations

import functools
import itertools
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np
import torch
import torch.distributed
import torch.utils.data

import detrec
from detrec._arguments import at_least, one_of
from detrec._batch import Batch, Origin, own_class_ids
from detrec._load import Augment
from detrec._paths import Paths, starting_in, without_secrets
from detrec._styles import STYLES, field_list
from detrec._tensors import to_tensor, to_tensor_rows

__all__ = ["IterableDataset", "Loader", "MapDataset", "to_tensors"]

_WHOLE = {"rank": 0, "world_size": 1}
_OF_SAMPLERS = {"shuffle", "epochs", "rank", "world_size"}
# A DataLoader's worker reads a few batches ahead, even of a pass that nobody reads.
_BATCHES_OF_A_PEEK = 8


def to_tensors(batch: Mapping[str, Any]) -> dict[str, Any]:
    """A batch's arrays as tensors, without a copy. Strings become lists.

    The objects of a load with `boxes` become a tensor for each picture. Any other Ragged stays as it is.
    """
    tensors = {key: to_tensor(value) for key, value in batch.items()}
    if not isinstance(batch, Batch):
        return tensors
    lists = {key: to_tensor_rows(rows) for key, rows in batch.items() if isinstance(rows, detrec.Ragged)}
    return Batch._of(batch._description, tensors | lists)


def _pinned_bytes(count: int) -> torch.Tensor:
    return torch.empty(count, dtype=torch.uint8, pin_memory=True)


def _can_pin() -> bool:
    try:
        _pinned_bytes(1)
    except RuntimeError:
        return False
    return True


def _convert(description: Mapping[str, Any], style: str | None, source_labels: Any, batch: Mapping[str, Any]) -> Any:
    if style is None:
        return to_tensors(Batch._of(description, batch) if "boxes" in description else batch)
    # Each rank must take its step, so a batch keeps one row even if none is valid.
    rows = np.flatnonzero(batch["valid"]).tolist() or [0]
    origin = Origin(to_tensors(dict(batch)), description, rows, STYLES[style].first_label, source_labels)
    styled = STYLES[style].convert(origin)
    styled._origin = origin
    return styled


def _with_style(options: dict[str, Any], style: str) -> dict[str, Any]:
    one_of("style", style, list(STYLES))
    fixed = {"boxes": STYLES[style].boxes, "channels_first": True}
    for key, value in fixed.items():
        if options.get(key, value) != value:
            raise detrec.InvalidArgumentError(f"the style {style!r} needs {key}={value!r}")
    for name in field_list(options):
        if name in STYLES[style].keys:
            raise detrec.InvalidArgumentError(f"the style {style!r} has its own {name!r}, so it cannot give that field")
    if options.get("image", "") is None:
        raise detrec.InvalidArgumentError("a style needs the images")
    return {"channels": "rgb", "targets": False} | STYLES[style].defaults(options) | options | fixed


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
        style, labels = options.pop("style", None), options.pop("labels", None)
        if labels is not None and (one_of("labels", labels, ["source"]) or style is None):
            raise detrec.InvalidArgumentError("`labels` needs a `style`; without one, see `batches.class_ids`")
        if "label_map" in options:
            options["label_map"] = without_secrets(options["label_map"])
        self._options = options if style is None else _with_style(options, style)
        defaults: dict[str, Any] = {"channels_first": True, **(_distributed_share() or {})}
        self.batches = detrec.load(path, batch_size, **(defaults | self._options))
        source_labels = own_class_ids(self.batches._facts, stacklevel=4) if labels else None
        self._convert: Callable[[Any], Any] = functools.partial(_convert, self.batches._facts, style, source_labels)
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
    """Stands in for a DataLoader, and runs in this process on detrec's threads. Each pass is a new epoch.

    With `pin_memory`, the threads write the images and other large arrays straight into pinned memory.
    """

    def __init__(self, path: Paths, batch_size: int, *, pin_memory: bool = False, **options: Any) -> None:
        super().__init__(path, batch_size, options)
        self.batch_size = batch_size
        self.pin_memory = pin_memory and _can_pin()
        if pin_memory and not self.pin_memory:
            warnings.warn("pin_memory is set, but there is no accelerator, so nothing is pinned", stacklevel=2)
        self._path = without_secrets(path)
        self._latest: detrec.Iterator | None = None
        self._is_under_way = False
        self._open_passes = 0
        self._restored: dict[str, Any] | None = None

    def __iter__(self) -> Iterator[Any]:
        self._is_under_way &= self._open_passes > 0
        return self._read()

    def _read(self) -> Iterator[Any]:
        """Nothing happens before the first batch is asked for, since trainers make iterators that they never read."""
        allocate = (lambda count: _pinned_bytes(count).numpy()) if self.pin_memory else None
        with detrec.Iterator(self._find_rank(), allocate)._convert_with(self._convert) as iterator:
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
            frames = MapDataset(self._path, **options)
        if self.batches._augment is not None:
            frames.batches._set_augment(self.batches._augment)
        return frames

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

    def set_augment(self, augment: Augment) -> None:
        """Changes `augment` from the next pass on."""
        self.batches.set_augment(augment)
        vars(self).pop("dataset", None)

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


class IterableDataset(_SharedEpoch, torch.utils.data.IterableDataset[Any]):  # type: ignore[misc, unused-ignore]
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

    def __iter__(self) -> Iterator[Any]:
        batches = self._find_rank()
        if worker := torch.utils.data.get_worker_info():
            batches = batches._with(worker=worker.id, worker_count=worker.num_workers, threads=self._worker_threads)
        batches.set_epoch(int(self._epoch))
        counts_uses = self._varies and not (worker and worker.id)
        if counts_uses and self._uses:
            self._warn_of_repeat()
        with iter(batches)._convert_with(self._convert) as iterator:
            yield from itertools.islice(iterator, _BATCHES_OF_A_PEEK)
            if counts_uses:
                self._uses.fill_(1)
            yield from iterator


class MapDataset(_SharedEpoch, torch.utils.data.Dataset[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """Single frames by number. Order, ranks and batching are the sampler's business, and the epoch seeds `augment`."""

    def __init__(self, path: Paths, **options: Any) -> None:
        if refused := sorted(options.keys() & _OF_SAMPLERS):
            raise detrec.InvalidArgumentError(f"a MapDataset leaves `{refused[0]}` to the DataLoader and its sampler")
        if options.get("style"):
            raise detrec.InvalidArgumentError("a style makes whole batches, so it needs a Loader or an IterableDataset")
        super().__init__(path, 1, options | _WHOLE)

    def __getitem__(self, index: int) -> dict[str, Any]:
        self.batches.set_epoch(int(self._epoch))
        # A sampler may pad its share, and a script may look at a few frames first.
        if self._varies and self._uses.add_(1) == len(self.batches) * 3 // 2 + 1:
            self._warn_of_repeat()
        return {key: rows[0] for key, rows in to_tensors(self.batches[index]).items()}
