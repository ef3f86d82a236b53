import gzip
import shutil

import pytest
from support import build, counts, make_kitti, manifest, notes, objects, real_data, records, refusal, run, write

SHARD = "kitti00_shard_00000.tfrecord"


@pytest.fixture
def built(tmp_path):
    frames = [[("Car", 10, 10, 30, 30), ("Van", 40, 5, 50, 20)], [], [("Van", 1, 2, 3, 4)]]
    return build(make_kitti(tmp_path / "data", frames), tmp_path / "first")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_records_come_through_whole(tmp_path, built, pack):
    write(tmp_path / "records/val-00000-of-00001.tfrecord", pack((built / SHARD).read_bytes()))
    folder = build(tmp_path / "records", tmp_path / "out")
    assert folder.name == "tfrecord_val"
    for before, after in zip(records(built), records(folder), strict=True):
        assert after == before | {"image/source_id": after["image/source_id"]}


def test_remap_and_resize(tmp_path, built):
    folder = build(built, tmp_path / "out", size=[20, 50], **{"datasets.tfrecord.rename": {"van": "Car"}})
    assert manifest(folder)["classes"] == ["Car"]
    assert objects(records(folder)[0]) == [("Car", 5, 5, 15, 15), ("Car", 20, 2.5, 25, 10)]


def test_a_damaged_record_is_named_or_skipped(tmp_path, built):
    damaged = bytearray((built / SHARD).read_bytes())
    damaged[len(damaged) // 2] ^= 1
    write(tmp_path / "records/train.record", bytes(damaged))
    assert "train.record: record 1 at offset" in refusal(tmp_path / "records", tmp_path / "out")
    folder = build(tmp_path / "records", tmp_path / "out", on_error="skip")
    assert (counts(folder)["frames_written"], notes(folder)[0]["file"]) == (2, "train.record")


def test_a_git_lfs_pointer_is_called_what_it_is(tmp_path):
    write(tmp_path / "records/train.tfrecord", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    assert "this is a Git LFS pointer" in refusal(tmp_path / "records", tmp_path / "out")


def test_label_maps_as_people_write_them(tmp_path, built):
    text = "# c\nitem: { id: 7, name: '/m/01' display_name: \"Van\" keypoints { id: 1 } ids: [1, 2] }\n"
    text += "item <name: 'C\\141r'; id: 3>\nitem {id: 9 name: 'it\\'s'}"
    write(tmp_path / "records/map.pbtxt", text)
    shutil.copy(built / SHARD, tmp_path / "records")
    folder = build(tmp_path / "records", tmp_path / "out", ids="source")
    assert (manifest(folder)["classes"], records(folder)[0]["image/object/class/label"]) == (
        ["Car", "Van", "it's"],
        [3, 7],
    )
    write(tmp_path / "records/map.pbtxt", "item {\n id: 1\n name: 'Car")
    assert "map.pbtxt:3: a string has no closing quote" in refusal(tmp_path / "records", tmp_path / "again")


@pytest.mark.parametrize(
    ("name", "count", "first"), [("kitti", 2, "car"), ("pascal", 20, "aeroplane"), ("mscoco", 80, "person")]
)
def test_real_label_maps(tmp_path, built, name, count, first):
    write(tmp_path / "records/map.pbtxt", real_data(f"data/tfrecord/label_maps/{name}_label_map.pbtxt").read_bytes())
    shutil.copy(built / SHARD, tmp_path / "records")
    said = run("build", tmp_path / "records", "-o", tmp_path / "out").stderr
    classes = manifest(tmp_path / "out/tfrecord_kitti00")["classes"]
    assert (classes[0], len(classes)) == (first, count)
    assert "in the label map" in said  # The records were written for another one.
