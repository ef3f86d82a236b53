"""A zip archive is read as the folder that it would unpack to."""

import json
import multiprocessing
import os
import shutil
import struct
import warnings
import zipfile

import pytest
from same_batches import LOADS, check_load, elements, load, make_sets
from support import SANITIZED, image_bytes, noise, real_data, run, settings, tree, write

import detrec

METHODS = {"stored": zipfile.ZIP_STORED, "deflated": zipfile.ZIP_DEFLATED}


def pack(folder, path, method=zipfile.ZIP_DEFLATED, rename=str, extra=()):
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of names that come twice.
        for name, contents in [*((rename(name), data) for name, data in tree(folder).items()), *extra]:
            archive.writestr(name, contents)
    return path


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = make_sets(tmp_path_factory.mktemp("sets"))
    for name, method in METHODS.items():
        pack(folder, folder.parent / f"{folder.name}-{name}.zip", method)
    return folder


@pytest.fixture(params=METHODS)
def packed(sets, request):
    return sets.parent / f"{sets.name}-{request.param}.zip"


@pytest.fixture
def yolo(tmp_path):
    for split in ("train", "valid"):
        for number in range(3):
            write(tmp_path / f"set/{split}/images/é {number}.png", image_bytes(noise(20, 30, number)))
            write(tmp_path / f"set/{split}/labels/é {number}.txt", "0 0.5 0.5 0.25 0.25\n")
    return write(tmp_path / "set/data.yaml", "train: ../train/images\nval: ../valid/images\nnames: [cat]\n").parent


def built(source, out, *flags):
    run("build", source, "-o", out, "--quiet", *flags)
    return tree(out)


@pytest.mark.parametrize("name", LOADS)
def test_batches_of_records_equal_those_from_disk(sets, packed, name):
    check_load(packed / "encoded", sets / "encoded", **LOADS[name])


def test_batches_of_a_dataset_equal_those_from_disk(sets, packed):
    for rank in (0, 1):
        check_load(packed / "streets", sets / "streets", shuffle=True, size=(32, 96), rank=rank, world_size=2)


def test_the_other_readers(sets, packed):
    for name in ["tensors/kitti_training", "gzip/kitti_training", "e*/*/*[12].tfrecord"]:
        assert elements(detrec.open(packed / name)) == elements(detrec.open(sets / name))
        assert detrec.verify(packed / name)["faults"] == []


def test_builds_and_exports_have_the_same_bytes(sets, packed, tmp_path):
    for name in ["streets", "encoded"]:
        assert built(packed / name, tmp_path / f"{name}-a") == built(sets / name, tmp_path / f"{name}-b")
    run("export", packed / "streets", "-o", tmp_path / "linked", "--to", "yolo", "--link")
    run("export", sets / "streets", "-o", tmp_path / "copied", "--to", "yolo")
    pictures = tree(tmp_path / "linked/images")
    assert len(pictures) == 30 and pictures == tree(tmp_path / "copied/images")
    assert tree(tmp_path / "linked/labels") == tree(tmp_path / "copied/labels")


@pytest.mark.parametrize(
    "rename",
    [str, "./{}".format, "/{}".format, "My set/{}".format, lambda name: name.replace("/", "\\")],
    ids=["plain", "dot", "slash", "wrapped", "backslashes"],
)
def test_archives_as_tools_write_them(yolo, tmp_path, rename):
    extra = [("__MACOSX/train/labels/._é 0.txt", b"\0\5"), ("empty/", b""), (".DS_Store", b"")]
    archive = pack(yolo, tmp_path / "Set.ZIP", rename=rename, extra=extra)
    for split in ("train", "val"):
        options = {"split": split, "size": (20, 30), "boxes": "xyxy"}
        assert elements(load(archive, **options)) == elements(load(yolo, **options))


def test_the_last_byte_of_a_letter_is_no_backslash(yolo, tmp_path):
    archive = pack(yolo, tmp_path / "set.zip", rename=lambda name: name.replace("é 1", "XXXX").replace("é", "e"))
    archive.write_bytes(archive.read_bytes().replace(b"XXXX", "性能".encode("shift-jis")))
    assert sum(batch["num_boxes"].sum() for batch in load(archive, split="train", size=(8, 8))) == 3


def test_a_bad_archive_beside_other_data_does_not_matter(sets, yolo, tmp_path):
    for folder in (yolo, shutil.copytree(sets / "encoded/kitti_training", tmp_path / "built")):
        write(folder / "downloads.tfrecord.zip", b"PK\3\4 cut short")
        assert detrec.verify(folder)["faults"] == []


def test_a_build_does_not_replace_the_folder_of_its_archive(yolo, tmp_path):
    built(yolo, tmp_path / "out")
    archive = pack(yolo, tmp_path / "out/yolo_train/set.zip", rename="set/{}".format)
    (tmp_path / "link.zip").symlink_to(archive)
    assert (
        "its own source" in run("build", tmp_path / "link.zip/set", "-o", tmp_path / "out", "--force", status=2).stderr
    )
    assert archive.exists()


def test_many_archives_are_inflated_once(sets, tmp_path):
    folder = sets / "encoded/kitti_training"
    whole = pack(folder, tmp_path / "whole.zip").read_bytes()
    batches = load([write(tmp_path / f"{number}.zip", whole) for number in range(100)], shuffle=True, image=None)

    def bytes_written():
        with open("/proc/self/io") as counts:
            return int(counts.read().split()[3])

    before = bytes_written()
    assert len(elements(batches)) == 750 and bytes_written() - before < len(whole)


def test_init_and_split_write_configs_that_find_the_archive(yolo, tmp_path):
    pack(yolo, tmp_path / "set.zip")
    run("init", "set.zip", "-o", "configs/set.yaml", cwd=tmp_path)
    run("split", "set.zip", "-o", "parts", "--fractions", "train=0.5,val=0.5", "--ignore-duplicates", cwd=tmp_path)
    for config in ["configs/set.yaml", "parts/detrec.yaml"]:
        assert detrec.info(tmp_path / config)["length"] == 6


def test_labels_and_pictures_in_two_archives(tmp_path):
    write(tmp_path / "pictures/val2017/1.png", image_bytes(noise(8, 8)))
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]}]
    labels = {"images": [{"id": 1, "file_name": "1.png"}], "annotations": boxes, "categories": [{"id": 1, "name": "a"}]}
    write(tmp_path / "labels/annotations/instances_val2017.json", json.dumps(labels))
    for name in ["pictures", "labels"]:
        pack(tmp_path / name, tmp_path / f"{name}.zip")
    flags = settings({"datasets.coco.images": str(tmp_path / "pictures.zip/val2017")})
    built(tmp_path / "labels.zip", tmp_path / "out", *flags)
    assert next(iter(load(tmp_path / "out", size="source", boxes="xywh")))["boxes"][0].tolist() == [[1, 2, 3, 4]]


def test_tables(tmp_path):
    for number in range(2):
        write(tmp_path / f"tables/{number}.csv", "a,b\n" + f"{number},x\n" * 50_000)
    expected, archive = (
        elements(detrec.csv(tmp_path / "tables").batch(9999)),
        pack(tmp_path / "tables", tmp_path / "t.zip"),
    )
    for path in [archive, archive / "*.csv", [archive / "0.csv", archive / "1.csv"]]:
        assert elements(detrec.csv(path).batch(9999)) == expected
    assert elements(detrec.csv(write(tmp_path / "[1] a/t.zip", archive.read_bytes())).batch(9999)) == expected
    odd = pack(tmp_path / "tables", tmp_path / "odd.zip", rename="[1]{}".format)
    assert elements(detrec.csv([odd / "[1]0.csv", odd / "[1]1.csv"]).batch(9999)) == expected
    assert len(list(detrec.csv(write(tmp_path / "plain.zip", "a,b\n1,2\n")))) == 1
    with pytest.raises(detrec.InvalidArgumentError, match="only on a disk"):
        detrec.csv(archive / "**/*.csv")
    with pytest.raises(detrec.NotFoundError, match="no CSV file"):
        detrec.csv(pack(tmp_path / "tables", tmp_path / "wrapped.zip", rename="below/{}".format))


def entry_with(name, **members):
    entry = zipfile.ZipInfo(name)
    for member, value in members.items():
        setattr(entry, member, value)
    return entry


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../outside.txt", "has a '..'"),
        ("data.yaml", "two entries have that name"),
        ("train\\labels/./é 0.txt", "two entries have that name"),
        ("train", "two entries have that name"),
        ("data.yaml/below", "two entries have that name"),
        ("a/" * 65 + "b", "more than 64 folders deep"),
        ("a" * 5000, "longer than 4095 bytes"),
        (entry_with("link", external_attr=0o120777 << 16), "is a link"),
        (entry_with("other", compress_type=zipfile.ZIP_BZIP2), "method 12"),
    ],
    ids=range(9),
)
def test_an_entry_that_cannot_be_taken_is_named(yolo, tmp_path, name, cause):
    archive = pack(yolo, tmp_path / "set.zip", extra=[(name, b"text")])
    with pytest.raises(detrec.FileError, match=f"set.zip: entry '.*{cause}"):
        load(archive, split="train", size=(8, 8), on_error="skip")
    assert cause in run("build", archive, "-o", tmp_path / "out", status=1).stderr


def patch_entry(archive, name, offset, value):
    """Changes four bytes of the entry in the central directory."""
    data = bytearray(archive.read_bytes())
    struct.pack_into("<I", data, data.rindex(name.encode()) - 46 + offset, value)
    archive.write_bytes(data)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["train/images/é 1.png", "train/labels/é 1.txt"])
@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [
        (16, 1, "checksum"),
        (24, 2**32 - 2, "more than"),
        (20, 2**31, "more than"),
        (24, 5, "checksum|more than"),
        (24, 0, "checksum|more than"),
        (8, 0x801, "encrypted"),
    ],
    ids=["crc", "size", "stored size", "short", "empty", "encrypted"],
)
def test_damage_is_named_and_never_skipped(yolo, tmp_path, method, name, offset, value, cause):
    archive = pack(yolo, tmp_path / "set.zip", METHODS[method])
    patch_entry(archive, name, offset, value)
    with pytest.raises(detrec.FileError, match=f"{name}.*({cause})"):
        elements(load(archive, split="train", size=(8, 8), on_error="skip"))


def test_what_is_no_whole_archive(yolo, tmp_path):
    whole = pack(yolo, tmp_path / "set.zip").read_bytes()
    for contents, cause in [(whole[:-30], "as after a cut download"), (b"<html>", "is not a zip archive")]:
        path = write(tmp_path / "bad.zip", contents)
        assert cause in run("build", path, "-o", tmp_path / "out", status=1).stderr
    cut = write(tmp_path / "cut.zip", whole[:-30])
    for read in [lambda: detrec.open(cut / "train"), lambda: detrec.csv(cut)]:
        with pytest.raises(detrec.FileError, match="cut download"):
            read()
    with pytest.raises(detrec.FileError, match="not a whole zip archive"):
        detrec.csv(write(tmp_path / "page.zip", b"<html>") / "a.csv")


def test_other_things_may_be_called_zip(tmp_path):
    for path in [tmp_path / "records.zip", write(tmp_path / "folder.zip/other", "").parent / "a.tfrecord"]:
        with detrec.TFRecordWriter(path) as writer:
            writer.write(b"record")
        assert list(detrec.TFRecordDataset(path)) == [b"record"]


def test_nothing_is_written_into_or_over_an_archive(yolo, tmp_path):
    run("export", yolo, "-o", tmp_path / "exported", "--to", "coco")
    archive = pack(tmp_path / "exported", tmp_path / "set.zip")
    before = archive.read_bytes()
    for output in [archive, archive / "below"]:
        for command in [("build", "--force"), ("export", "--to", "coco", "--force"), ("split",)]:
            assert "zip archive" in run(command[0], yolo, "-o", output, *command[1:], status=2).stderr
    assert archive.read_bytes() == before


def test_a_replaced_archive_is_an_error(yolo, tmp_path):
    archive = pack(yolo, tmp_path / "set.zip")
    batches = load(archive, split="train", size=(8, 8), on_error="skip")
    os.replace(pack(yolo, tmp_path / "new.zip", extra=[("more", b"")]), archive)
    with pytest.raises(detrec.FileChangedError):
        elements(batches)
    assert len(elements(load(archive, split="train", size=(8, 8)))) == 1


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own locks do not survive a fork beside threads")
def test_forked_processes_read_and_inflate_side_by_side(sets, tmp_path):
    archive = pack(sets, tmp_path / "sets.zip")
    load(archive / "encoded")

    def check(name):
        assert elements(load(archive / name, shuffle=True)) == elements(load(sets / name, shuffle=True))

    names = ["encoded", "tensors", "gzip"]
    children = [multiprocessing.get_context("fork").Process(target=check, args=(name,)) for name in names]
    for child in children:
        child.start()
    check("tensors")
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0] * 3


@pytest.mark.parametrize("name", ["kitti/object", "coco", "voc", "yolo/coco8", "cvat/voc100", "labelme"])
def test_real_sets_build_the_same(tmp_path, name):
    folder = real_data(f"data/{name}")
    archive = pack(folder, tmp_path / f"{folder.name}.zip")
    flags = "--set", "on_error=skip"
    assert built(archive, tmp_path / "a", *flags) == built(folder, tmp_path / "b", *flags)
