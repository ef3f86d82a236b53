"""detrec.ultralytics under the real trainer."""

import json
import shutil

import numpy as np
import pytest
import torch
from support import build, real_data, run
from ultralytics import YOLO
from ultralytics.cfg import get_cfg
from ultralytics.data import build_yolo_dataset
from ultralytics.data.utils import check_det_dataset
from yolo_folders import write_yolo

import detrec
from detrec.torch import Loader
from detrec.ultralytics import DetectionTrainer, DetectionValidator

TRAIN, VAL = 20, 6
OPTIONS = {"epochs": 2, "close_mosaic": 1, "imgsz": 160, "batch": 8, "amp": False, "plots": False, "device": "cpu"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, splits = tmp_path_factory.mktemp("scenes"), {}
    for seed, (split, count) in enumerate({"train": TRAIN, "val": VAL}.items()):
        run("sample", root / split, "--frames", count, "--seed", seed)
        splits[split] = root / split, root / split / "training/image_2"
    return write_yolo(root / "yolo", splits)


def train(data, folder, model="yolo11n.yaml", **changes):
    """Gives the trainer, and for each epoch the batches that it took."""
    model, epochs = YOLO(model), []

    def watch(trainer):
        prepare = trainer.preprocess_batch
        trainer.preprocess_batch = lambda batch: epochs[-1].append(batch) or prepare(batch)

    model.add_callback("on_train_start", watch)
    model.add_callback("on_train_epoch_start", lambda trainer: epochs.append([]))
    model.train(data=str(data), trainer=DetectionTrainer, project=folder, **(OPTIONS | changes))
    return model.trainer, epochs


def names_in(batches):
    return [name for batch in batches for name in batch["im_file"]]


def test_two_epochs_with_the_mosaic_closed_in_the_second(data, tmp_path):
    trainer, (first, second) = train(data, tmp_path, plots=True, save_json=True, mixup=0.2, degrees=3.0, cache="ram")
    assert len(set(names_in(first))) == TRAIN and sorted(names_in(first)) == sorted(names_in(second))
    assert names_in(first) != names_in(second)
    is_mosaic = [
        torch.cat([batch._origin.arrays["transform"][:, 0, 0].isnan() for batch in each]) for each in (first, second)
    ]
    assert is_mosaic[0].all() and not is_mosaic[1].any()
    assert trainer.validator.seen == VAL and "metrics/mAP50(B)" in trainer.metrics and trainer.loss.isfinite()
    assert {"labels.jpg", "train_batch0.jpg", "val_batch0_labels.jpg"} <= {
        file.name for file in trainer.save_dir.iterdir()
    }


@pytest.mark.parametrize("through_yaml", [False, True])
def test_built_folders_give_the_same_batches(data, tmp_path, through_yaml):
    build(data, built := tmp_path / "out")
    if through_yaml:
        described = json.loads(data.read_text()) | {"path": str(built), "train": "yolo_train", "val": "yolo_val"}
        (built := tmp_path / "built.yaml").write_text(json.dumps(described))
    (_, [found]), (_, [wanted]) = (train(each, tmp_path, epochs=1, close_mosaic=0) for each in (built, data))
    for key in ("img", "bboxes", "cls"):
        torch.testing.assert_close([batch[key] for batch in found], [batch[key] for batch in wanted])


def test_a_resumed_run_goes_on_with_the_next_epoch(data, tmp_path):
    class Stop(Exception):
        pass

    def stop(trainer):
        raise Stop

    model = YOLO("yolo11n.yaml")
    model.add_callback("on_model_save", stop)
    with pytest.raises(Stop):
        model.train(data=str(data), trainer=DetectionTrainer, project=tmp_path, **OPTIONS)
    _, [resumed] = train(data, tmp_path, model.trainer.last, resume=True)
    _, (_, wanted) = train(data, tmp_path)
    torch.testing.assert_close([batch["img"] for batch in resumed], [batch["img"] for batch in wanted])


def test_single_cls_makes_all_objects_one_class(data, tmp_path):
    _, [batches] = train(data, tmp_path, epochs=1, single_cls=True)
    assert torch.cat([batch["cls"] for batch in batches]).unique().tolist() == [0]


@pytest.mark.parametrize(
    "change",
    [{"cutmix": 0.1}, {"copy_paste": 0.1}, {"rect": True}, {"fraction": 0.5}, {"classes": [0]}, {"cache": "disk"}],
    ids=str,
)
def test_a_hyper_parameter_that_cannot_be_honoured_is_refused(data, tmp_path, change):
    with pytest.raises(detrec.InvalidArgumentError, match=f"cannot honour {next(iter(change))}="):
        train(data, tmp_path, **change)


def test_built_folders_must_have_the_classes_that_the_yaml_names(data, tmp_path):
    build(data, tmp_path / "out")
    names = json.loads(data.read_text())["names"][::-1]
    described = {"path": str(tmp_path / "out"), "train": "yolo_train", "val": "yolo_val", "names": names}
    (tmp_path / "other.yaml").write_text(json.dumps(described))
    with pytest.raises(detrec.InvalidArgumentError, match="its class 0 is"):
        train(tmp_path / "other.yaml", tmp_path)


def validation_loader(data, folder, kind=DetectionTrainer):
    trainer = kind(overrides=OPTIONS | {"model": "yolo11n.yaml", "data": str(data), "project": str(folder)})
    trainer.stride = 32
    return trainer.get_dataloader(trainer.data["val"], 4, -1, "val")


@pytest.mark.parametrize(
    "names",
    ["nc: 20", f"names: {['same'] * 20}", f"names: { {n: f'c{n}' for n in range(19, -1, -1)} }"],
    ids=["nc", "repeats", "unsorted"],
)
def test_a_yaml_means_what_it_means_to_ultralytics(data, tmp_path, monkeypatch, names):
    """Its `path` is found among Ultralytics' datasets, although other pictures lie beside it."""
    monkeypatch.setattr("ultralytics.data.utils.DATASETS_DIR", data.parent.parent)
    for folder in ("images", "labels"):
        shutil.copytree(data.parent / folder / "train", tmp_path / folder / "val")
    (tmp_path / "own.yaml").write_text(
        f"# Of two datasets: a, b\npath: yolo\ntrain: images/train\nval: images/val\n{names}"
    )
    found, wanted = (list(validation_loader(each, tmp_path)) for each in (tmp_path / "own.yaml", data))
    assert len(names_in(found)) == VAL
    torch.testing.assert_close([batch["cls"] for batch in found], [batch["cls"] for batch in wanted])


def test_what_is_left_out_is_told(data, tmp_path):
    class Lenient(DetectionTrainer):
        on_error = "skip"

    root = shutil.copytree(data.parent, tmp_path / "set")
    (root / "data.yaml").write_text(json.dumps(json.loads(data.read_text()) | {"path": str(root)}))
    (root / "labels/val/0_000000.txt").write_text("0 0.5 0.5 0 0.1\n0 0.9 0.5 0.6 0.2\n")
    with pytest.warns(UserWarning, match="'dropped': {'no_area': 1}, 'repaired': {'clipped': "):
        assert len(validation_loader(root / "data.yaml", tmp_path).dataset) == VAL
    image = root / "images/val/0_000001.png"
    image.write_bytes(image.read_bytes()[:-100])
    with pytest.raises(detrec.DataError, match=image.name):
        list(validation_loader(root / "data.yaml", tmp_path))
    with pytest.warns(UserWarning, match=r"skipped \(1\)"):
        assert len(names_in(validation_loader(root / "data.yaml", tmp_path, Lenient))) == VAL - 1


@pytest.mark.parametrize("rect", [True, False])
def test_the_validator_sees_in_built_folders_what_the_stock_one_sees_in_their_source(data, tmp_path, rect):
    build(data, tmp_path / "out")
    described = json.loads(data.read_text()) | {"path": str(tmp_path / "out"), "train": "yolo_train", "val": "yolo_val"}
    (tmp_path / "built.yaml").write_text(json.dumps(described))
    options = {"imgsz": 160, "rect": rect, "plots": False, "project": tmp_path, "device": "cpu"}
    found = YOLO("yolo11n.yaml").val(DetectionValidator, data=tmp_path / "built.yaml", **options)
    wanted = YOLO("yolo11n.yaml").val(data=data, **options)
    assert found.nt_per_class.tolist() == wanted.nt_per_class.tolist() and found.nt_per_class.sum() > 0


def test_the_validator_refuses_classes_that_the_model_lacks(data, tmp_path):
    described = json.loads(data.read_text()) | {"names": [f"c{number}" for number in range(81)]}
    (tmp_path / "more.yaml").write_text(json.dumps(described))
    with pytest.raises(detrec.InvalidArgumentError, match="fewer classes than the 81"):
        YOLO("yolo11n.yaml").val(DetectionValidator, data=tmp_path / "more.yaml", project=tmp_path, device="cpu")


@pytest.mark.parametrize("side", [640, 416])
def test_validation_batches_are_those_of_ultralytics(tmp_path, side):
    coco = real_data("data/coco/train2017_50")
    data = write_yolo(tmp_path, {"train": (coco, coco / "train2017")})
    described = check_det_dataset(data, autodownload=False)
    dataset = build_yolo_dataset(get_cfg(overrides={"imgsz": side}), described["val"], 8, described, "val", rect=True)
    theirs = [dataset[index] for index in range(len(dataset))]
    by_name, compared = {each["im_file"].rsplit("/", 1)[1]: each for each in theirs}, 0
    for number, batch in enumerate(Loader(data, 8, split="train", style="ultralytics", size=(side, side), rect=True)):
        assert batch["img"].shape[1:] == theirs[8 * number]["img"].shape
        for row, name in enumerate(batch["im_file"]):
            wanted, own = by_name[name], batch["batch_idx"] == row
            # Pictures of one shape may be in another order, and so in a batch of another size.
            if wanted["img"].shape != batch["img"].shape[1:]:
                continue
            assert torch.equal(batch["img"][row], wanted["img"]) and torch.equal(batch["cls"][own], wanted["cls"])
            torch.testing.assert_close(batch["bboxes"][own], wanted["bboxes"])
            np.testing.assert_allclose(batch["ratio_pad"][row], wanted["ratio_pad"], rtol=1e-6)
            assert batch["ori_shape"][row] == tuple(wanted["ori_shape"])
            compared += 1
    assert compared >= 40
