"""Files that shrink or vanish once a build has planned with them."""

import os
import shutil
from pathlib import Path

import pytest
from support import make_kitti, tree

import detrec

CHANGES = {"shrinks": lambda path: os.truncate(path, path.stat().st_size // 2), "vanishes": os.unlink}
IMAGE_CHANGES = CHANGES | {
    "is replaced": lambda path: os.replace(shutil.copy(path.with_stem("000002"), path.parent / "new"), path)
}
LAYOUTS = {"encoded": {}, "tensors": {"layout": "tensors", "size": [32, 64]}}


def build(source, out, change=None, **settings):
    """Both folders are planned before the first is built, whose end is the moment for the change."""
    pending = [change] if change else []

    def progress(folder, done, total):
        while pending and done == total:
            pending.pop()()

    splits = {"first": {"frames": ":1"}, "rest": {"frames": "1:"}}
    config = {"datasets": {"set": {"path": str(source), "splits": splits}}}
    detrec.build(config | settings, output=out, progress=progress)


@pytest.fixture
def source(tmp_path):
    return make_kitti(tmp_path / "data", [[("Car", 10, 10, 30, 30)]] * 4)


@pytest.mark.parametrize("on_error", ["fail", "skip"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("change", IMAGE_CHANGES)
def test_an_image(tmp_path, source, change, layout, on_error):
    settings = LAYOUTS[layout] | {"on_error": on_error}
    path, out = source / "training/image_2/000003.png", tmp_path / "out"
    original = path.read_bytes()
    with pytest.raises(detrec.FileChangedError, match=r"000003\.png: .*(missing|changed)"):
        build(source, out, lambda: IMAGE_CHANGES[change](path), **settings)
    assert not (out / "set_rest").exists()
    path.write_bytes(original)
    for folder in (out, tmp_path / "clean"):
        build(source, folder, **settings)
    assert tree(out) == tree(tmp_path / "clean")


@pytest.mark.parametrize("change", CHANGES)
def test_a_label_file_has_been_read_by_then_and_the_next_build_notices(tmp_path, source, change):
    build(source, tmp_path / "clean")
    build(source, tmp_path / "out", lambda: CHANGES[change](source / "training/label_2/000003.txt"))
    assert tree(tmp_path / "out") == tree(tmp_path / "clean")
    with pytest.raises(detrec.DataError, match=r"000003\.txt"):
        build(source, tmp_path / "out")


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_of_records_is_never_skipped_over(tmp_path, source, change):
    detrec.build(source, output=tmp_path)
    (shard,) = (tmp_path / "kitti_training").glob("*.tfrecord")
    with pytest.raises(detrec.FileError, match=shard.name):
        build(shard.parent, tmp_path / "out", lambda: CHANGES[change](shard), on_error="skip")
    assert not (tmp_path / "out/set_rest").exists()


def test_a_build_never_replaces_the_images_of_supplied_frames(tmp_path, source):
    def build_with(image):
        frames = [{"image": image, "boxes": [[1, 1, 9, 9]], "classes": ["a"]}]
        return Path(detrec.build(frames=frames, output=tmp_path / "out", force=True)["folders"][0]["path"])

    image = source / "training/image_2/000000.png"
    inside = image.rename(build_with(image) / "image.png")
    with pytest.raises(detrec.InvalidArgumentError, match="its own source"):
        build_with(inside)
    assert inside.exists()
