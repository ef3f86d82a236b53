import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest
import rectangles
from support import BUILD, ROOT, SANITIZED, build, image_bytes, make_kitti, noise, real_data

import detrec

COUNT = 11


def image(number):
    return noise(40, 50, number)


def write(folder, compression=None):
    with detrec.TFRecordWriter(folder, compression, shard_size=4) as writer:
        for number in range(COUNT):
            writer.write({"image": image(number), "id": number, "name": f"n{number}"})
    return folder


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "set")


def ids(batches):
    return [int(number) for batch in batches for number in batch["id"][batch["valid"]]]


def flip_bit(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("values", ["signed", "unit", "uint8"])
def test_image_values(folder, values, channels_first):
    dataset = detrec.load(folder, 3, image=values, channels_first=channels_first, drop_remainder=True)
    stored = np.stack([image(number) for number in range(3)]).transpose(
        (0, 3, 1, 2) if channels_first else (0, 1, 2, 3)
    )
    unit = stored * np.float32(1 / 255)
    wanted = {"signed": unit * 2 - 1, "unit": unit, "uint8": stored}[values]
    np.testing.assert_array_equal(next(iter(dataset))["image"], wanted, strict=True)
    assert dataset.element_spec["image"] == detrec.TensorSpec(wanted.shape, wanted.dtype)


def test_no_batch_spans_two_epochs(folder):
    for drop_remainder, sizes in ((False, [4, 4, 3] * 2), (True, [4] * 4)):
        dataset = detrec.load(folder, 4, epochs=2, drop_remainder=drop_remainder)
        assert [len(batch["name"]) for batch in dataset] == sizes and len(dataset) == len(sizes)
    assert list(detrec.load(folder, 12, epochs=None, drop_remainder=True)) == []


@pytest.mark.parametrize("compression", [None, "GZIP"])
def test_the_order_follows_from_seed_and_epoch_alone(tmp_path, compression):
    folder = write(tmp_path / "set", compression)
    dataset = detrec.load(folder, 4, shuffle=True, threads=1)
    first, second = ids(dataset), ids(dataset)
    assert sorted(first) == sorted(second) == list(range(COUNT)) != first != second
    assert ids(detrec.load(folder, 3, shuffle=True, epochs=2, threads=4)) == first + second
    assert ids(detrec.load(folder, 4, shuffle=True, seed=1)) != first
    dataset.set_epoch(1)
    assert ids(dataset) == second


def test_a_missing_or_stale_index_is_made_in_memory(folder):
    wanted = ids(detrec.load(folder, 4, shuffle=True))
    first, second, third = sorted((folder / "index").iterdir())
    first.unlink(), second.write_text(third.read_text()), third.write_text("0 99999999999999999999 x")
    assert ids(detrec.load(folder, 4, shuffle=True)) == wanted
    assert not first.exists()


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("offset", [3000, 3], ids=["payload", "header"])
def test_damage_is_named_or_skipped_and_counted(folder, shuffle, offset):
    start = int((folder / "index/data_shard_00000.idx").read_text().split()[6])
    flip_bit(folder / "data_shard_00000.tfrecord", start + offset)
    with pytest.raises(detrec.DataLossError, match=f"00000.tfrecord: record 3 at offset {start}: corrupted"):
        ids(detrec.load(folder, 4, shuffle=shuffle))
    iterator = iter(detrec.load(folder, 4, shuffle=shuffle, on_error="skip"))
    batches = list(iterator)
    assert sorted(ids(batches)) == [0, 1, 2, *range(4, COUNT)] and iterator.counts == {"skipped": 1}
    (filler,) = (row for batch in batches for row in detrec.Dataset.from_tensor_slices(batch) if not row["valid"])
    assert not filler["image"].any() and filler["name"] == b""
    if offset > 12:
        assert len(ids(detrec.load(folder, 4, shuffle=shuffle, check_crc=False))) == COUNT


def test_a_file_that_breaks_off(folder):
    (folder / "detrec.json").unlink()
    shard = folder / "data_shard_00001.tfrecord"
    opened_before = detrec.load(folder, 4, shuffle=True)
    shard.write_bytes(shard.read_bytes()[:-7000])
    with pytest.raises(detrec.FileChangedError, match=r"00001.tfrecord"):
        list(opened_before)
    for read in (lambda: list(detrec.open(folder)), lambda: detrec.load(folder, 4)):
        with pytest.raises(detrec.DataLossError, match=r"00001.tfrecord: record [23] .* truncated"):
            read()
    for shuffle in (False, True):
        dataset = detrec.load(folder, 3, shuffle=shuffle, on_error="skip")
        assert sum(batch["valid"].sum() for batch in dataset) == 9 and len(dataset) == len(list(dataset))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(length=12), "says 12 records, but the files hold 11"),
        (
            lambda d: d["image"].update(shape=[40, 50, 4]),
            r"record 0 .* 6000 bytes, which do not make uint8 \[40, 50, 4\]",
        ),
        (lambda d: d.update(other=d["image"]), "'other' is missing"),
        (lambda d: d["image"].update(decode_type="__import__('os').abort()"), "cannot be decoded"),
    ],
)
def test_a_tfr_config_that_disagrees_is_an_error(folder, change, message):
    (folder / "detrec.json").unlink()
    edit_json(folder / "tfr_config.txt", change)
    with pytest.raises(detrec.Error, match=message):
        list(detrec.load(folder, 2))


@pytest.mark.parametrize("compression", [None, "GZIP"])
def test_a_manifest_that_miscounts_is_an_error(tmp_path, compression):
    folder = write(tmp_path / "set", compression)
    edit_json(folder / "detrec.json", lambda d: (d.update(length=COUNT + 1), d["shards"][1].update(records=5)))
    for read in (detrec.open, lambda path: detrec.load(path, 2, shuffle=True)):
        with pytest.raises(detrec.DataLossError, match=r"00001.tfrecord: holds 4 records, but .* says 5"):
            list(read(folder))


def test_detlecs_later_variants(tmp_path):
    instances = np.arange(120, dtype=np.float32).reshape(20, 6)
    with detrec.TFRecordWriter(tmp_path / "data.tfrecord") as writer:
        writer.write({"inst": instances.tobytes(), "image": image(0).tobytes()})
    config = {
        "image": {"parse_type": "tf.string", "decode_type": "tf.uint8", "shape": [40, 50, 3]},
        "inst": {"parse_type": "tf.string", "decode_type": "tf.float32", "shape": [20, 6]},
        "anchor_s": [[10, 13], [16, 30], [33, 23]],
        "length": 1,
    }
    (tmp_path / "tfr_config.txt").write_text(json.dumps(config))
    (batch,) = detrec.load(tmp_path, 1, image="uint8")
    assert list(batch) == ["image", "inst", "valid"]
    assert np.array_equal(batch["inst"][0], instances) and np.array_equal(batch["image"][0], image(0))


def test_without_a_sidecar_no_feature_is_lost(tmp_path):
    with detrec.TFRecordWriter(tmp_path / "a.tfrecord") as writer:
        for number in range(1001):
            writer.write({"boxes": [0.5] * (number % 3)} | ({"late": 1} if number == 1000 else {}))
    dataset = detrec.open(tmp_path)
    assert dataset.schema == {"boxes": detrec.TensorSpec([None], np.float32)}
    assert dataset[1000]["late"].tolist() == list(dataset)[1000]["late"].tolist() == [1]
    assert next(iter(detrec.load(tmp_path, 3)))["boxes"].tolist() == [[0, 0], [0.5, 0], [0.5, 0.5]]
    with pytest.raises(detrec.InvalidArgumentError, match=r"record 1000 .* 'late' is not in the first records"):
        list(detrec.load(tmp_path, 3))
    with pytest.raises(IndexError):
        dataset[1001]


def test_a_built_folder_and_the_examples(tmp_path):
    source = make_kitti(tmp_path / "kitti", [[("Car", 20, 5, 60, 30)]] * 5)
    folder = build(source, tmp_path / "out", "--preset", "detlec", **{"datasets.kitti.splits": None})
    dataset = detrec.load(folder, 5)
    (batch,) = dataset
    assert dataset.classes == ["Person", "Car", "Van", "Bicycle"]
    assert batch["num_boxes"].tolist() == [1] * 5 and batch["feature_l"].shape == (5, 8, 26, 3, 6)
    in_c = subprocess.check_output([BUILD / "examples/read_records", folder], text=True).splitlines()
    assert len(in_c) == 2 and "image: uint8[4][256][832][3]" in in_c[0]
    basics = subprocess.check_output([sys.executable, ROOT / "examples/basics.py"], text=True)
    assert "shuffle: [0 2 3 6 7 9 1 8 4 5]\nand again: [3 5 2 1 8 4 0 7 9 6]\ninterleave: 0,0 4,0" in basics


def test_built_kitti_gives_the_floats_of_detlecs_reader(tmp_path):
    frames = json.loads(real_data("golden/detlec-kitti.json").read_text())["frames"].values()
    folder = build(real_data("data/kitti/object"), tmp_path, "--preset", "detlec", **{"datasets.kitti.splits": None})
    for batch_size in (2, 24):
        images = [row for batch in detrec.load(folder, batch_size) for row in batch["image"]]
        assert [hashlib.sha256(row).hexdigest() for row in images] == [frame["image_float_sha256"] for frame in frames]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer holds on to freed memory")
def test_a_shuffle_holds_positions_and_not_payloads(tmp_path):
    with detrec.TFRecordWriter(tmp_path / "one.tfrecord") as writer:
        writer.write({"data": bytes(1 << 20)})
    for number in range(512):
        (tmp_path / f"{number}.tfrecord").symlink_to("one.tfrecord")
    code = """
import detrec, sys
files = detrec.Dataset.list_files(sys.argv[1] + "/*")
for dataset in detrec.open(sys.argv[1]), files.interleave(detrec.TFRecordDataset, 4, num_parallel_calls=4):
    next(iter(dataset.repeat(2).shuffle(1024)))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", code, tmp_path])) < 200_000


def test_a_file_is_known_by_its_bytes_and_not_its_name(tmp_path):
    with detrec.TFRecordWriter(tmp_path / "packed.tfrecord", "GZIP") as writer:
        writer.write({"id": 5})
    assert detrec.load(tmp_path / "packed.tfrecord", 1)[0]["id"].tolist() == [[5]]
    (tmp_path / "pointer.tfrecord").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(detrec.DataLossError, match=r"pointer.tfrecord: .*Git LFS pointer"):
        detrec.load(tmp_path / "pointer.tfrecord", 1)


@pytest.mark.parametrize("options", [{}, {"augment": True}], ids=["stored", "frames"])
def test_three_records_with_a_bit_flipped_in_the_second(tmp_path, options):
    folder = rectangles.make(tmp_path, 3, layout="tensors", size=[32, 32])
    start = int((folder / "index/kitti00_shard_00000.idx").read_text().split()[2])
    flip_bit(folder / "kitti00_shard_00000.tfrecord", start + 100)
    with pytest.raises(detrec.DataLossError, match=f"00000.tfrecord: record 1 at offset {start}: corrupted"):
        list(detrec.load(folder, 1, **options))
    iterator = iter(detrec.load(folder, 1, on_error="skip", **options))
    assert rectangles.ids(iterator) == [0, 2] and iterator.counts["skipped"] == 1


def test_a_folder_of_pictures_without_classes_loads(tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/a.png").write_bytes(image_bytes(noise(8, 8)))
    with pytest.warns(UserWarning, match="no boxes at all"):
        detrec.build({"datasets": {"a": {"path": tmp_path / "set", "format": "images"}}}, output=tmp_path / "out")
    [folder] = (tmp_path / "out").iterdir()
    assert detrec.load(folder, 1, size=(8, 8), boxes="xyxy")[0]["num_boxes"].tolist() == [0]
