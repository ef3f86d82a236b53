"""A dataset or a config loads as its built folder does."""

import json
import os
import pickle

import numpy as np
import pytest
from support import image_bytes, make_kitti, noise, real_data, tree, write

import detrec

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

AUGMENT = {"flip": 0.5, "scale": (0.75, 1.25), "hsv": (0.015, 0.7, 0.4), "mosaic": 0.5}
TRAINING = {"shuffle": True, "seed": 5, "epochs": 2, "augment": AUGMENT, "size": (64, 96), "image": "uint8"}
REAL_SETS = [
    "coco/cvat_10",
    "coco/train2017_50",
    "keypoints/animalpose_2",
    "kitti/object",
    "kitti/tracking",
    "masks/od_api_records",
    "obb/dota8",
    "tfrecord/od_api_raccoon",
    "tfrecord/roboflow_chess",
    "voc",
    "voc/cvat_10",
    "voc/labelimg_raccoon",
    "voc/roboflow_cells",
    "voc/voc2011_parts",
    "voc/voc2012_10",
    "yolo/coco8",
    "yolo/coco8/coco8.yaml",
    "yolo/coco8-pose",
    "yolo/coco8-seg",
    "yolo/darknet_cvat_10",
]


def assert_same(first, second):
    assert (first.classes, first.size, len(first)) == (second.classes, second.size, len(second)) and len(first) > 0
    for ours, theirs in zip(first, second, strict=True):
        assert ours.keys() == theirs.keys()
        for key in ours:
            np.testing.assert_array_equal(ours[key], theirs[key], key)


def assert_loads_as_built(path, out, **options):
    for folder in detrec.build(path, output=out)["folders"]:
        assert_same(detrec.load(path, 3, split=folder["split"], **options), detrec.load(folder["path"], 3, **options))


@pytest.fixture
def kitti(tmp_path):
    rows = [("Car", 10, 10, 30, 30), ("Van", 40.25, 5, 50, 20), ("DontCare", 1, 1, 5, 5), ("Car", 9, 9, 3, 3)]
    return make_kitti(tmp_path / "kitti", [rows[: number % 5] for number in range(11)])


def config(kitti, dataset=None, **settings):
    text = json.dumps(settings | {"datasets": {"streets": {"path": "kitti"} | (dataset or {})}})
    return write(kitti.parent / "detrec.yaml", text)


@pytest.mark.parametrize("name", REAL_SETS)
def test_real_sets(tmp_path, name):
    assert_loads_as_built(real_data("data") / name, tmp_path, **TRAINING)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"size": [32, 64], "fit": "crop"},
        {"size": [32, 64], "image_format": "jpeg", "compression": "none", "shuffle_seed": 3, "shard_size": 4},
        {"empty_frames": "skip", "classes": ["Van", "Car"]},
        {"max_boxes": 1, "overflow": "skip"},
        {"layout": "tensors", "size": [32, 64], "channels": "bgr", "targets": True},
    ],
)
def test_a_config_shapes_the_frames_as_in_a_build(tmp_path, kitti, settings):
    splits = {"train": {"frames": ":-4"}, "val": {"frames": "-4:"}}
    path = config(kitti, {"splits": splits}, **settings)
    assert_loads_as_built(path, tmp_path / "out", **TRAINING)
    if "size" in settings:
        assert_loads_as_built(path, tmp_path / "out")


def test_nothing_is_written(tmp_path, kitti, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, before = config(kitti, output="out"), tree(tmp_path)
    assert len(list(detrec.load(path, 4, size=(8, 8)))) == 3
    assert tree(tmp_path) == before and sorted(os.listdir()) == ["detrec.yaml", "kitti"]


def test_several_splits_need_a_choice(kitti):
    path = config(kitti, {"splits": {"train": {"frames": ":-4"}, "val": {"frames": "-4:"}}})
    with pytest.raises(detrec.InvalidArgumentError, match="choose one with `split`: streets_train, streets_val"):
        detrec.load(path, 1, size=(8, 8))
    with pytest.raises(detrec.InvalidArgumentError, match="has no split 'test'"):
        detrec.load(path, 1, size=(8, 8), split="test")
    assert len(detrec.load(path, 1, size=(8, 8), split="validation")) == 4


def test_a_split_without_labels_is_read_when_asked_for(kitti):
    write(kitti / "testing/image_2/000000.png", image_bytes(noise(40, 100)))
    with pytest.warns(UserWarning, match="the split 'testing' has no labels"):
        assert len(detrec.load(kitti, 1, size=(8, 8))) == 11
    (batch,) = detrec.load(kitti, 1, size=(8, 8), split="test")
    assert batch["num_boxes"].tolist() == [0]


def test_a_folder_with_neither_records_nor_labels_says_so(tmp_path):
    with pytest.raises(detrec.NotFoundError, match=r"no TFRecord file .* and no annotations found. Looked for"):
        detrec.load(tmp_path, 1)


def test_the_counts_start_at_the_label_files(tmp_path, kitti):
    (folder,) = detrec.build(kitti, output=tmp_path / "out")["folders"]
    iterator = iter(detrec.load(kitti, 4, size=(40, 100)))
    list(iterator)
    keys = ("frames_read", "frames_written", "boxes_read", "boxes_written", "dropped")
    assert [iterator.counts[key] for key in keys] == [folder["counts"][key] for key in keys]
    assert iterator.counts["dropped"] == {"region": 4, "reversed": 2}


def test_bad_frames_are_refused_skipped_or_left_out(tmp_path, kitti):
    write(kitti / "training/label_2/000003.txt", "Car 1 2\n")
    write(kitti / "training/image_2/000005.png", b"no picture")
    with pytest.raises(detrec.DataError, match=r"000003.txt:1: .*`on_error: skip`"):
        detrec.load(kitti, 1, size=(8, 8))
    (batch,) = detrec.load(kitti, 11, size=(8, 8), on_error="skip")
    assert np.flatnonzero(~batch["valid"]).tolist() == [3, 5]
    with pytest.warns(UserWarning, match=r"left out are frames that the config drops \(2\)"):
        assert len(detrec.load(config(kitti, on_error="skip"), 1, size=(8, 8))) == 9
    assert_loads_as_built(config(kitti, on_error="skip"), tmp_path / "out", **TRAINING)


def test_a_picture_that_goes_bad_later_is_named(kitti):
    batches = detrec.load(config(kitti, on_error="skip"), 1, size=(8, 8))
    (kitti / "training/image_2/000002.png").unlink()
    with pytest.raises(detrec.FileChangedError, match=r"000002.png: the file has gone missing"):
        list(batches)


def test_ranks_states_and_pickles_work_as_on_records(tmp_path, kitti):
    (folder,) = detrec.build(kitti, output=tmp_path / "out")["folders"]
    options = TRAINING | {"rank": 1, "world_size": 2}
    assert_same(pickle.loads(pickle.dumps(detrec.load(kitti, 2, **options))), detrec.load(folder["path"], 2, **options))

    iterator = iter(detrec.load(kitti, 2, **options))
    next(iterator)
    state = iterator.state_dict()
    restored = iter(detrec.load(kitti, 2, **options))
    restored.load_state_dict(state)
    assert [batch["image"].sum() for batch in restored] == [batch["image"].sum() for batch in iterator] != []
    write(kitti / "training/label_2/000001.txt", "")
    with pytest.raises(detrec.InvalidArgumentError, match="the state is from other data"):
        iter(detrec.load(kitti, 2, **options)).load_state_dict(state)


def test_a_dataset_and_records_make_one_set(tmp_path, kitti):
    other = make_kitti(tmp_path / "other", [[("Tram", 1, 1, 9, 9), ("Van", 2, 2, 8, 8)]])
    (folder,) = detrec.build(other, output=tmp_path / "out")["folders"]
    batches = detrec.load([kitti, folder["path"]], 1, size=(40, 100))
    assert batches.classes == ["Car", "Van", "Tram"] and len(batches) == 12
    assert batches[11]["bboxes"][0, :2, 4].tolist() == [2, 1]
    (packed,) = detrec.build(other, output=tmp_path / "gzip", settings={"compression": "gzip"})["folders"]
    with pytest.raises(detrec.InvalidArgumentError, match="together with compressed records"):
        detrec.load([kitti, packed["path"]], 1, size=(8, 8))


def test_a_split_is_taken_from_every_dataset_however_each_spells_it(tmp_path, kitti):
    other = {"path": "kitti", "splits": {"train": {"frames": ":2"}, "train_extra": {"frames": "2:3"}}}
    path = write(tmp_path / "two.yaml", json.dumps({"datasets": {"a": {"path": "kitti"}, "b": other}}))
    detrec.build(path, output=tmp_path / "out")
    for source in (path, tmp_path / "out"):
        lengths = [
            len(detrec.load(source, 1, size=(8, 8), split=name)) for name in ("train", "b_train", "b_train_extra")
        ]
        assert lengths == [13, 2, 1]


def test_a_pattern_takes_datasets_and_records_alike(tmp_path):
    make_kitti(tmp_path / "sets/a", [[("Car", 1, 1, 9, 9)]] * 2)
    detrec.build(make_kitti(tmp_path / "other", [[("Tram", 1, 1, 9, 9)]]), output=tmp_path / "sets/b")
    batches = detrec.load(tmp_path / "sets/*", 1, size=(8, 8))
    assert (len(batches), batches.classes) == (3, ["Car", "Tram"])


def test_records_inside_a_dataset_are_read_with_a_warning(tmp_path, kitti):
    detrec.build(make_kitti(tmp_path / "other", [[("Tram", 1, 1, 9, 9)]]), output=kitti)
    with pytest.warns(UserWarning, match="its records are read, and not the kitti dataset beside them"):
        assert detrec.load(kitti, 1, size=(8, 8)).classes == ["Tram"]


def test_a_sheet_is_not_written_among_the_images(kitti):
    before = tree(kitti)
    for name in ("000002.png", "sheet.png"):
        with pytest.raises(detrec.InvalidArgumentError, match="would lie among the dataset's images"):
            detrec.show(kitti, kitti / "training/../training/image_2" / name)
    assert tree(kitti) == before and len(detrec.show(kitti, kitti / "sheet.png")["frames"]) == 11


def test_a_bad_frame_leaves_the_accounts_as_a_build_that_skips_it_has_them(tmp_path, kitti):
    write(kitti / "training/image_2/000003.png", b"no picture")
    (folder,) = detrec.build(kitti, output=tmp_path / "out", settings={"on_error": "skip"})["folders"]
    assert detrec.info(kitti)["splits"][0]["counts"] == folder["counts"]


@pytest.mark.parametrize("damaged", ["picture", "encoded", "tensors", "gzip"])
def test_a_refusal_gives_the_way_on(tmp_path, damaged):
    path = make_kitti(tmp_path / "data", [[("Car", 1, 1, 9, 9)]] * 2)
    file = path / "training/image_2/000001.png"
    options = {} if damaged == "tensors" else {"size": (8, 8)}
    if damaged != "picture":
        settings = {"tensors": {"layout": "tensors", "size": [40, 100]}, "gzip": {"compression": "gzip"}}.get(
            damaged, {}
        )
        detrec.build(path, output=tmp_path / "out", settings=settings)
        path = tmp_path / "out/kitti_training"
        (file,) = path.glob("*.tfrecord*")
    data = file.read_bytes()
    write(file, data[:-3000] + bytes(100) + data[-2900:])
    with pytest.raises(detrec.Error) as refusal:
        list(detrec.load(path, 2, **options))
    assert str(refusal.value).count("on_error") == 1
    (batch,) = detrec.load(path, 2, on_error="skip", **options)
    assert batch["valid"].tolist() == [True, False]
