import io
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import counts, image_bytes, make_kitti, noise, objects, records, tree, write

import detrec

PIXELS = noise(40, 101)


def folder_of(report, index=0):
    return Path(report["folders"][index]["path"])


def test_a_folder_a_file_and_a_dict_give_one_build(tmp_path):
    source = make_kitti(tmp_path / "data 🚗", [[("Car", 10, 10, 30, 30)]] * 3)
    out, told = tmp_path / "out", []
    settings = {"layout": "tensors", "size": np.array([32, 64])}
    report = detrec.build(source, output=out, settings=settings, progress=lambda *event: told.append(event))
    assert (report["folders"][0]["counts"]["boxes_written"], told[-1]) == (3, ("kitti_training", 3, 3))
    assert next(iter(detrec.load(folder_of(report), 3)))["image"].shape == (3, 32, 64, 3)

    as_file = write(tmp_path / "a.yaml", "output: out\ndatasets: {kitti: {path: data 🚗}}")
    for config in (as_file, {"output": out, "datasets": {"kitti": {"path": source}}}):
        assert detrec.build(config, settings=settings, splits="training")["folders"][0]["outcome"] == "current"
    with pytest.raises(detrec.ConflictError, match="layout was tensors"):
        detrec.build(as_file)
    assert detrec.build(as_file, dry_run=True)["folders"][0]["outcome"] == "dry_run"
    assert "image/encoded" in records(folder_of(detrec.build(as_file, force=True)))[0]
    with pytest.raises(detrec.InvalidArgumentError, match="did you mean 'size'"):
        detrec.build(as_file, settings={"sise": [1, 1]})
    with pytest.warns(UserWarning, match="no label has the class"):
        detrec.build(source, preset="detlec", splits=["val"], dry_run=True)


def test_own_frames_of_each_kind(tmp_path):
    jpeg = image_bytes(PIXELS, "jpeg")
    frames = [
        {
            "image": write(tmp_path / "사진.jpg", jpeg),
            "boxes": [[5, 10, 20, 30.5]],
            "classes": ["개"],
            "difficult": [True],
        },
        {"image": jpeg, "boxes": np.array([[0, 0, 50, 9]]), "classes": np.array([b"cat"]), "id": 77},
        {"image": PIXELS[:, ::-1], "split": "val"},
    ]
    with pytest.warns(UserWarning, match="frames_val has no boxes at all"):
        report = detrec.build({"output": tmp_path / "out"}, frames=iter(frames))
    from_path, from_bytes = records(folder_of(report))
    assert [folder["path"] for folder in report["folders"]] == [
        f"{tmp_path}/out/frames_{split}" for split in ("train", "val")
    ]
    assert (objects(from_path), from_path["image/object/difficult"]) == ([("개", 10, 5, 30.5, 20)], [1])
    assert (from_path["image/original_id"].decode(), from_bytes["image/original_id"]) == ("사진", b"77")
    assert from_path["image/encoded"] == from_bytes["image/encoded"] == jpeg
    assert counts(folder_of(report))["repaired"] == {"clipped": 1}
    (from_pixels,) = records(folder_of(report, 1))
    np.testing.assert_array_equal(Image.open(io.BytesIO(from_pixels["image/encoded"])), PIXELS[:, ::-1])


def test_own_frames_fill_the_dataset_without_a_path_and_are_fingerprinted(tmp_path):
    config = {"output": tmp_path, "layout": "tensors", "size": [40, 101], "datasets": {"mine": {"rename": {"a": "b"}}}}
    frame = {"image": PIXELS, "boxes": [[1, 1, 9, 9]], "classes": ["a"]}
    report = detrec.build(config, frames=[frame])
    assert (folder_of(report).name, report["folders"][0]["classes"]) == ("mine_train", ["b"])
    np.testing.assert_array_equal(records(folder_of(report))[0]["image"], PIXELS)
    with pytest.raises(detrec.ConflictError, match="image files changed"):
        detrec.build(config, frames=[frame | {"image": 255 - PIXELS}])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"image": PIXELS, "bboxes": []}, "frame 1: expected a dict"),
        ({"image": PIXELS / 255}, "frame 1: `image` must be"),
        ({"image": PIXELS, "boxes": [1, 2, 3, 4], "classes": ["a"]}, "frame 1: `boxes` must be rows"),
        ({"image": PIXELS, "boxes": [[1, 2, 3, 4]]}, "1 boxes, but `classes` has 0"),
        ({"image": PIXELS, "boxes": [[1, 2, np.nan, 4]], "classes": ["a"]}, "frame 1: box 1: an edge is not a finite"),
        ({"image": b"text"}, "frame 1: not a PNG"),
        ({"image": PIXELS, "split": "../up"}, "cannot name a folder"),
    ],
)
def test_a_bad_frame_is_named(tmp_path, frame, message):
    with pytest.raises(detrec.InvalidArgumentError, match=message):
        detrec.build(output=tmp_path, frames=[{"image": PIXELS}, frame])
    assert not list(tmp_path.iterdir())


def test_an_exception_or_ctrl_c_comes_through(tmp_path):
    def failing():
        yield {"image": PIXELS}
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        detrec.build(output=tmp_path, frames=failing())
    with pytest.raises(KeyboardInterrupt):
        detrec.build(
            output=tmp_path, frames=[{"image": PIXELS}], progress=lambda *_: os.kill(os.getpid(), signal.SIGINT)
        )
    assert not (tmp_path / "frames_train").exists()


def test_parts_and_commit(tmp_path):
    source, values = make_kitti(tmp_path / "data", [[("Car", 5, 5, 30, 30)]] * 5), {"shard_size": 2}
    detrec.build(source, output=tmp_path / "whole", settings=values)
    detrec.build(source, output=tmp_path / "parts", settings=values, part=(1, 2))
    with pytest.raises(detrec.ConflictError, match="2 of 3 shards are missing"):
        detrec.build(source, output=tmp_path / "parts", settings=values, commit=True)
    detrec.build(source, output=tmp_path / "parts", settings=values, part=(0, 2))
    detrec.build(source, output=tmp_path / "parts", settings=values, commit=True)
    assert tree(tmp_path / "parts") == tree(tmp_path / "whole")
    for bad in [(2, 2), (-1, 2), (0, 0), "0/2"]:
        with pytest.raises(detrec.InvalidArgumentError, match="part"):
            detrec.build(source, output=tmp_path / "bad", part=bad)
