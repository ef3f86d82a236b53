import itertools
import json
import os
import pickle
import subprocess
import sys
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
