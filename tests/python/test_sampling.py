"""`weights` and `balance`: how often each frame comes, on all ranks and after a restore."""

from collections import Counter

import numpy as np
import pytest
from painted import rows
from rectangles import assert_same
from support import noise

import detrec

OPTIONS = {"size": (16, 16), "boxes": "xyxy", "image": "uint8"}


def make(root, name, classes, **settings):
    frames = [
        {"id": f"{name}{number}", "image": noise(16, 16, number), "classes": own, "boxes": [(2, 2, 12, 12)] * len(own)}
        for number, own in enumerate(classes)
    ]
    detrec.build(frames=frames, output=root / name, settings=settings)
    return root / name / "frames_train"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("sets")
    tailed = [["common"]] * 70 + [[]] * 19 + [["common", "some"]] * 9 + [["rare", "some"]] * 2
    return [make(root, "a", tailed, shard_size=30), make(root, "b", [["other"]] * 7), make(root, "c", [["other"]] * 13)]


def ids(batches):
    return [frame["frame_id"].decode() for frame in rows(batches) if frame["valid"]]


def test_each_path_has_its_share_of_every_epoch(folders):
    ds = detrec.load(folders, 8, weights=[1, 2.5, 0.5], shuffle=True, **OPTIONS)
    epochs = [ids(ds) for _ in range(40)]
    assert len(ds) == 15 and epochs[0] != epochs[1]
    for epoch in epochs:
        shares = Counter(name[0] for name in epoch)
        assert len(epoch) == 120 and all(
            abs(shares[key] - wanted) <= 1 for key, wanted in zip("abc", (30, 75, 15), strict=True)
        )
        assert {count for name, count in Counter(epoch).items() if name[0] == "b"} <= {10, 11}
    assert len({name for epoch in epochs for name in epoch}) == 120
    assert {name[0] for name in epochs[0][:30]} == set("abc")


def test_a_path_of_weight_zero_is_no_mosaics_partner_either(folders):
    for augment in {"mosaic": 1}, "yolo":
        ds = detrec.load(folders[:2], 8, weights=[0, 1], augment=augment, **OPTIONS)
        assert {ds.classes[label] for frame in rows(ds) for label in frame["labels"]} == {"other"}


def test_weights_mix_any_records(tmp_path):
    for name, count in ("a", 8), ("b", 2):
        with detrec.TFRecordWriter(tmp_path / f"{name}.tfrecord") as writer:
            for _ in range(count):
                writer.write({"letter": ord(name)})
    [batch] = detrec.load([tmp_path / "b.tfrecord", tmp_path / "a.tfrecord"], 10, weights=[7, 3])
    assert np.ravel(batch["letter"]).tolist() == [ord("b")] * 7 + [ord("a")] * 3


def test_pictures_come_by_their_repeat_factors(folders):
    epochs = 200
    counts = Counter(ids(detrec.load(folders[0], 64, balance=0.5, epochs=epochs, **OPTIONS | {"image": None})))
    assert all(counts[f"a{number}"] == epochs for number in range(89))
    for numbers, share in (range(89, 98), 0.11), (range(98, 100), 0.02):
        assert np.mean([counts[f"a{number}"] for number in numbers]) / epochs == pytest.approx(
            np.sqrt(0.5 / share), rel=0.02
        )


def test_each_repeat_has_its_own_augmentation(folders):
    frames = rows(detrec.load(folders[0], 8, balance=0.5, augment={"scale": (0.5, 2)}, **OPTIONS))
    assert len({frame["image"].tobytes() for frame in frames if frame["frame_id"] == b"a99"}) == 5


@pytest.mark.parametrize(
    "options", [{"weights": [1, 2, 3]}, {"balance": 0.3, "weights": [3, 1, 1]}, {"tile": {"size": (10, 10)}}], ids=str
)
def test_ranks_share_one_order_and_a_state_resumes_it(folders, options):
    options = OPTIONS | options | {"shuffle": True, "epochs": 2}
    whole = ids(detrec.load(folders, 21, **options))
    ranks = [list(detrec.load(folders, 7, rank=rank, world_size=3, **options)) for rank in range(3)]
    assert len({len(each) for each in ranks}) == 1
    assert Counter(ids(batch for each in ranks for batch in each)) == Counter(whole)
    assert ids(ranks[1][:2]) == whole[1:42:3]
    options |= {"augment": "yolo"}
    wanted = list(detrec.load(folders, 16, threads=1, **options))
    first, second = iter(detrec.load(folders, 16, **options)), iter(detrec.load(folders, 16, **options))
    assert_same([next(first) for _ in range(3)], wanted[:3])
    second.load_state_dict(first.state_dict())
    assert_same(second, wanted[3:])
    assert_same([detrec.load(folders, 16, **options)[2]], wanted[2:3])
    with pytest.raises(detrec.InvalidArgumentError, match="with another `tile`, `balance` or `weights`"):
        iter(detrec.load(folders, 16, shuffle=True, **OPTIONS)).load_state_dict(first.state_dict())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1, 2]}, "a number for each of the 3 paths"),
        ({"weights": [0, 0, 0]}, "cannot all be 0"),
        ({"weights": [1, -1, 1]}, "weights"),
        ({"balance": 2}, "balance"),
        ({"balance": 0.1, "rect": True}, "takes no `balance`"),
        ({"tile": {"overlap": 0.5}}, "it needs a `size`"),
        ({"tile": {"size": (8, 8)}, "crop": (1, 1, 1, 1)}, "takes no `crop`"),
    ],
    ids=str,
)
def test_what_cannot_be_sampled_is_refused(folders, options, message):
    with pytest.raises(detrec.InvalidArgumentError, match=message):
        detrec.load(folders, 4, **OPTIONS | options)


def test_compressed_files_are_refused(tmp_path):
    with pytest.raises(detrec.InvalidArgumentError, match="`balance` reads records at random"):
        detrec.load(make(tmp_path, "a", [["a"]], compression="gzip"), 1, balance=0.1, **OPTIONS)
