import itertools
import json
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
import rectangles
from support import make_kitti
from torch.utils.data import DataLoader

import detrec
from detrec.torch import IterableDataset, Loader, MapDataset, to_tensors

OPTIONS = {"size": (32, 32), "targets": True, "augment": True}

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return rectangles.make(tmp_path_factory.mktemp("frames"), 37)


def test_two_ddp_processes_see_each_record_once_an_epoch(folder, tmp_path):
    assert len(list(folder.glob("*.tfrecord"))) == 1
    command = [sys.executable, Path(__file__).with_name("ddp_rank.py"), folder, tmp_path / "rendezvous"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    ranks = [subprocess.Popen([*command, rank], env=environment, stdout=subprocess.PIPE, text=True) for rank in "01"]
    try:
        seen = [json.loads(rank.communicate(timeout=180)[0].splitlines()[-1]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    for way, epoch in itertools.product(["Loader", "DataLoader"], range(2)):
        first, second = (rank[way][epoch] for rank in seen)
        assert len(first) == len(second) == 7 and sorted(itertools.chain(*first, *second)) == list(range(37))
    assert seen[0]["Loader"] == seen[0]["DataLoader"] and seen[0]["Loader"][0] != seen[0]["Loader"][1]


def test_tensors_share_the_batchs_memory(folder):
    batch = detrec.load(folder, 2, **OPTIONS)[0]
    tensors = to_tensors(batch)
    assert tensors.pop("frame_id") == [b"000000", b"000001"]
    assert all(tensor.data_ptr() == batch[key].ctypes.data for key, tensor in tensors.items())


def test_eight_records_and_four_workers(tmp_path):
    folder = rectangles.make(tmp_path, 8)
    for batch_size in (1, 3):
        batches = DataLoader(IterableDataset(folder, batch_size, **OPTIONS), batch_size=None, num_workers=4)
        assert rectangles.ids(batches) == list(range(8))


@pytest.mark.parametrize(("workers", "context"), [(0, None), (3, "fork"), (1, "spawn")])
def test_a_dataloader_gives_the_batches_of_a_loader(folder, workers, context):
    loader, dataset = (kind(folder, 4, shuffle=True, **OPTIONS) for kind in (Loader, IterableDataset))
    batches = DataLoader(
        dataset, batch_size=None, num_workers=workers, multiprocessing_context=context, persistent_workers=workers > 0
    )
    for epoch in range(2):
        dataset.set_epoch(epoch)
        rectangles.assert_same(batches, loader)


def test_the_map_style_dataset(folder):
    loader, dataset = Loader(folder, 5, **OPTIONS), MapDataset(folder, **OPTIONS)
    assert len(dataset) == len(loader.dataset) == 37 and dataset[-1]["image"].shape == (3, 32, 32)
    batches = DataLoader(dataset, 5, num_workers=2, persistent_workers=True)
    for epoch in range(2):
        dataset.set_epoch(epoch)
        rectangles.assert_same(batches, loader)
    with pytest.raises(detrec.InvalidArgumentError, match="shuffle"):
        MapDataset(folder, shuffle=True, **OPTIONS)


def test_a_loader_resumes_in_and_between_epochs(folder):
    def make(state=None):
        loader = Loader(folder, 8, shuffle=True, **OPTIONS)
        if state:
            loader.load_state_dict(state)
        return loader

    epochs = [list(batches) for batches in [make()] * 3]
    loader = make()
    list(loader)
    between = loader.state_dict()
    next(iter(loader))
    within = loader.state_dict()
    assert loader.counts["frames_read"] == 8
    rectangles.assert_same(make(between), epochs[1])
    for twin in make(within), pickle.loads(pickle.dumps(loader)):
        assert twin.state_dict() == within
        rectangles.assert_same([*twin, *twin], epochs[1][1:] + epochs[2])
    for epoch, wanted in ((1, epochs[1][1:]), (2, epochs[2])):
        twin = make(within)
        twin.sampler.set_epoch(epoch)
        rectangles.assert_same(twin, wanted)


def test_workers_read_a_dataset_that_was_never_built(tmp_path):
    root = make_kitti(tmp_path, [[("Car", 10, 10, 30, 30)]] * 7)
    options = OPTIONS | {"split": "train", "shuffle": True}
    batches = DataLoader(IterableDataset(root, 2, **options), batch_size=None, num_workers=2)
    ids = rectangles.ids(batches)
    assert ids == rectangles.ids(Loader(root, 2, **options)) and sorted(ids) == list(range(7))
    assert len(MapDataset(root, size=(32, 32))) == 7


def test_an_iterator_that_is_never_read_uses_no_epoch_and_no_state(folder):
    wanted = Loader(folder, 8, shuffle=True, **OPTIONS)
    first, second = list(wanted), list(wanted)
    loader = Loader(folder, 8, shuffle=True, **OPTIONS)
    iter(loader)
    rectangles.assert_same(loader, first)
    next(iter(loader))
    resumed = Loader(folder, 8, shuffle=True, **OPTIONS)
    resumed.load_state_dict(loader.state_dict())
    iter(resumed)
    rectangles.assert_same(resumed, second[1:])

    running = iter(loader)
    next(running)
    state = loader.state_dict()
    iter(loader)
    assert loader.state_dict() == state


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: IterableDataset(folder, 4, shuffle=True, size=(8, 8)),
        lambda folder: MapDataset(folder, **OPTIONS),
    ],
    ids=["IterableDataset", "MapDataset"],
)
def test_an_epoch_that_is_repeated_is_a_warning(folder, make):
    dataset = make(folder)
    batches = DataLoader(dataset, batch_size=None)
    with warnings.catch_warnings(action="error"):
        next(iter(batches))
        for epoch in range(2):
            list(batches)
            dataset.set_epoch(epoch + 1)
        list(batches)
        plain = DataLoader(type(dataset)(folder, *[4] * isinstance(dataset, IterableDataset), size=(8, 8)), None)
        list(plain), list(plain)
    with pytest.warns(UserWarning, match="epoch 2 is read again.*set_epoch"):
        list(batches)


def test_the_rank_is_found_when_a_pass_starts_unless_it_was_given(folder, monkeypatch):
    options = {"size": (8, 8), "shuffle": True}
    loader, given = Loader(folder, 4, **options), Loader(folder, 4, rank=0, world_size=1, **options)
    dataset = IterableDataset(folder, 4, **options)
    wanted = rectangles.ids(detrec.load(folder, 4, rank=1, world_size=2, **options))
    with monkeypatch.context() as group:
        group.setattr(detrec.torch, "_distributed_share", lambda: {"rank": 1, "world_size": 2})
        assert len(loader) == 5 and rectangles.ids(loader) == wanted and len(rectangles.ids(given)) == 37
        assert rectangles.ids(DataLoader(dataset, None, num_workers=1, multiprocessing_context="spawn")) == wanted
    assert len(rectangles.ids(loader)) == 37


def test_ctrl_c_while_a_batch_becomes_tensors_loses_nothing(folder, monkeypatch):
    def interrupted(batch):
        if batch["frame_id"][0] == b"000008":
            raise KeyboardInterrupt
        return to_tensors(batch)

    loader, got = Loader(folder, 4, size=(8, 8)), []
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(detrec.torch, "to_tensors", interrupted)
        got.extend(loader)
    loader.load_state_dict(loader.state_dict())
    assert rectangles.ids([*got, *loader]) == list(range(37))
