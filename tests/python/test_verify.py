"""What verify finds, and that it finds nothing in sound records."""

import gzip
import json
import shutil

import numpy as np
import pytest
import rectangles
from support import ROOT, build, counts, image_bytes, make_kitti, manifest, noise, real_data, records, write

import detrec

SHARD = "kitti00_shard_00000.tfrecord"
TENSORS = {"layout": "tensors", "size": [32, 64], "max_boxes": 4, "targets": {"strides": [8, 16, 32]}}


def faults(path, **options):
    report = detrec.verify(path, **options)
    assert report["ok"] == (not report["faults"])
    return [(fault["record"], fault["kind"], fault["message"]) for fault in report["faults"]]


def assert_faults(found, *wanted):
    assert [fault[:2] for fault in found] == [fault[:2] for fault in wanted], found
    assert all(part in message for (*_, message), (*_, part) in zip(found, wanted, strict=True)), found


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Boxes that overhang, collide, and lie on the borders of cells, and a frame without any."""
    random = np.random.default_rng(1)
    frames = [[], [("Car", 10, 10, 30, 30), ("Van", 10.1, 10, 30.1, 30), ("Car", 45, 15, 55, 25)]]
    for _ in range(8):
        corners = random.uniform([-5, -5, 0.02, 0.02], [95, 38, 40, 20], (12, 4)).round(2)
        frames.append([(random.choice(["Van", "Car", "Tram"]), x, y, x + w, y + h) for x, y, w, h in corners])
    return make_kitti(tmp_path_factory.mktemp("crowded"), frames)


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"size": [30, 50], "image_format": "jpeg", "classes": ["Van", "Bus", "Car"]},
        {"compression": "gzip", "shard_size": 3},
        TENSORS | {"fit": "letterbox", "max_boxes": 20},
        TENSORS | {"fit": "crop", "size": [32, 96], "max_boxes": 9, "compression": "gzip"},
        TENSORS | {"fit": "stretch", "overflow": "skip", "shard_size": 1, "channels": "bgr"},
        TENSORS | {"targets": {"strides": [16], "anchors": [[10, 7], [9, 20]], "anchors_for": [37, 113]}},
        TENSORS | {"targets": None},
    ],
)
def test_a_built_folder_has_no_faults(tmp_path, crowded, values):
    folder = build(crowded, tmp_path, **values)
    report, written = detrec.verify(folder), counts(folder)
    assert (report["faults"], report["notes"]) == ([], [])
    assert (report["images"], report["boxes"]) == (written["frames_written"], written["boxes_written"])
    assert written["collisions"] or not values.get("targets")
    assert not faults(folder / SHARD) and not faults(folder / "*.tfrecord")


def test_labels_with_gaps_and_out_of_order_have_no_faults(tmp_path):
    write(tmp_path / "coco/a.png", image_bytes(noise(8, 6)))
    labels = {
        "images": [{"id": 1, "file_name": "a.png", "height": 8, "width": 6}],
        "categories": [{"id": 3, "name": "cat"}, {"id": 90, "name": "dog"}],
        "annotations": [
            {"id": x, "image_id": 1, "category_id": label, "bbox": [x, 1, 2, 2], "iscrowd": x // 2}
            for x, label in enumerate([90, 3, 90])
        ],
    }
    write(tmp_path / "coco/_annotations.coco.json", json.dumps(labels))
    folder = build(tmp_path / "coco", tmp_path / "out", ids="source", classes=["dog", "cat"])
    assert records(folder)[0]["image/object/class/label"] == [90, 3, 90] and not faults(folder)


@pytest.mark.parametrize("compression", [None, "GZIP", "ZLIB"])
def test_written_folders_and_files_have_no_faults(tmp_path, compression):
    record = {"image": noise(2, 3), "bboxes": np.full((2, 5), 300, np.float32), "name": b"x", "n": 5}
    for name, written in {"folder/": record, "file.tfrecord": record, "raw.tfrecord": b"any bytes"}.items():
        with detrec.TFRecordWriter(f"{tmp_path}/{name}", compression) as writer:
            writer.write(written), writer.write(written)
        report = detrec.verify(tmp_path / name)
        assert (report["faults"], report["records"], len(report["notes"])) == ([], 2, name == "raw.tfrecord")


@pytest.mark.parametrize("layout", ["encoded", "tensors"])
def test_folders_of_format_1_have_no_faults(layout):
    assert not faults(ROOT / f"tests/fixtures/format1/{layout}/tiny_training")


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("data/tfrecord/od_api_raccoon", (40, 40, 44)),
        ("data/tfrecord/roboflow_chess", (29, 29, 376)),
        ("data/tfrecord/cvat_voc100", (100, 0, 273)),
        ("data/tfrecord/tfds_mnist", (10000, 10000, 0)),
        ("data/tfrecord/sequence_example_serengeti", (1, 10, 6)),
        ("data/tfrecord/gzip_tfx_covertype", (38735, 0, 0)),
        ("golden/detlec_val", (3, 3, 4)),
    ],
)
def test_other_peoples_sound_records_have_no_faults(name, found):
    report = detrec.verify(real_data(name))
    assert (report["faults"], (report["records"], report["images"], report["boxes"])) == ([], found)


def frame(image=None, box=(0.1, 0.2, 0.5, 0.6), **changes):
    edges = {f"image/object/bbox/{key}": [v] for key, v in zip(("ymin", "xmin", "ymax", "xmax"), box, strict=True)}
    record = {"image/encoded": image_bytes(noise(8, 6)) if image is None else image, "image/format": b"png"}
    record |= {
        "image/height": 8,
        "image/width": 6,
        "image/object/class/label": [1],
        "image/object/class/text": [b"cat"],
    }
    record |= edges | {f"image/{key.replace('_', '/')}": value for key, value in changes.items()}
    return {key: value for key, value in record.items() if value is not None}


def write_records(path, contents):
    with detrec.TFRecordWriter(path) as writer:
        for record in contents:
            writer.write(record)
    return path


def test_every_fault_of_meaning_is_listed(tmp_path):
    write(tmp_path / "map.pbtxt", "item {id: 1 name: 'cat'} item {id: 4 name: 'dog'}")
    jpeg = image_bytes(noise(8, 6), "jpeg")
    cases = [
        (frame(jpeg[:-20]), "image", ""),
        (frame(b"<html>"), "image", "an HTML or XML page"),
        (frame(b""), "image", "the image is empty"),
        (frame(height=9), "image", "the image is 8x6, but the record says 9x6"),
        (frame(box=(0.1, np.nan, 0.5, 0.6)), "box", "not a finite number"),
        (frame(box=(0.5, 0.2, 0.1, 0.6)), "box", "reversed"),
        (frame(box=(-0.01, 0.2, 0.5, 0.6)), "box", "outside 0..1"),
        (frame(box=(1.0, 2.0, 5.0, 6.0)), "box", "are these pixels?"),
        (frame(object_class_label=[2]), "label", "its label 2 is no class of the label map"),
        (frame(object_class_label=[4]), "label", "its text is 'cat', but its label 4 is 'dog'"),
        (frame(object_class_label=None, object_class_text=[b"\x1b[2J"]), "label", "is not in the label map"),
        (frame(object_bbox_xmax=[0.6, 0.7]), "schema", "xmax has 2 values"),
        (frame(encoded=None), "schema", "has no image/encoded"),
        (b"\x0a\xff", "message", "not an Example"),
    ]
    sound = [frame(), frame(jpeg), frame(object_class_label=None), frame(box=(0.0, 0.0, 1.000001, 1.0))]
    write_records(tmp_path / "a.record", [case[0] for case in cases] + sound)
    wanted = [(number, kind, part) for number, (_, kind, part) in enumerate(cases)]
    assert_faults(faults(tmp_path), *wanted)
    assert_faults(faults(tmp_path, decode=False), *wanted[1:])
    detrec.index(tmp_path)
    offsets = [int(word) for word in (tmp_path / "index/a.idx").read_text().split()[::2]]
    assert [fault["offset"] for fault in detrec.verify(tmp_path)["faults"]] == offsets[: len(cases)]


def test_label_maps_and_limits(tmp_path):
    path = write_records(tmp_path / "a.record", [frame()])
    assert detrec.verify(path)["notes"] == ["1 box with no label map to check against"]
    assert_faults(faults(path, max_image_pixels=47), (0, "image", "over the limit of 47"))
    assert_faults(faults(path, max_record_bytes=99), (0, "damage", "over the limit of 99"))
    write(tmp_path / "a.pbtxt", "item {id: 1 name: ")
    assert_faults(faults(path), (None, "sidecar", "a.pbtxt"))
    other = write(tmp_path / "b.pbtxt", "item {id: 2 name: 'cat'}")
    assert "could both be the label map" in detrec.verify(path)["notes"][0]
    assert_faults(faults(path, label_map=other), (0, "label", "its label 1"))


def rewrite_tensors(folder, change):
    """Changes the arrays of record 2 under a good checksum."""
    found = [{k: v.copy() if isinstance(v, np.ndarray) else v for k, v in record.items()} for record in records(folder)]
    change(found[2])
    write_records(
        folder / SHARD, [{k: v if isinstance(v, bytes) else v.tobytes() for k, v in r.items()} for r in found]
    )


def swap_padding_in(record):
    record["bboxes"][[1, 2]] = record["bboxes"][[2, 1]]


@pytest.mark.parametrize(
    ("change", "kind", "part"),
    [
        (lambda r: r["bboxes"].put(0, np.inf), "box", "box 1 (y inf"),
        (lambda r: r["bboxes"].put(7, 3), "box", "box 2 (y -"),
        (lambda r: r["bboxes"].put(2, 0), "box", "no area"),
        (lambda r: r["bboxes"].put(4, 3), "label", "its class, 3, is no whole number from 0 to 2"),
        (lambda r: r["bboxes"].put(4, 0.5), "label", "its class, 0.5"),
        (swap_padding_in, "box", "box 3: it comes after a row of padding"),
        (lambda r: r["num_boxes"].fill(3), "box", "num_boxes is 3, but bboxes has 2"),
        (lambda r: r["to_source"].fill(0), "box", "to_source"),
        (lambda r: r["feature_s"].fill(0), "targets", "holds nothing, but the boxes put"),
        (lambda r: r["feature_l"].put(22, 1), "targets", "feature_l[0, 1, 0] holds (0, 0, 0, 0, 1, 0)"),
        (lambda r: r.update(bboxes=r["bboxes"][:3], frame_id=b"x" * 26), "schema", "'bboxes' does not have the type"),
    ],
)
def test_faults_in_tensors(tmp_path, change, kind, part):
    folder = rectangles.make(tmp_path, 4, **TENSORS)
    rewrite_tensors(folder, change)
    assert_faults(faults(folder), (2, kind, part))


def test_maps_without_their_anchors_must_still_hold_the_boxes(tmp_path):
    folder = rectangles.make(tmp_path, 4, **TENSORS)
    rewrite_tensors(folder, lambda record: record.update(feature_s=record["feature_s"][:, ::-1]))
    (folder / "detrec.json").unlink()
    assert_faults(faults(folder), (2, "targets", "no box of bboxes with its centre in that cell"))


def edit(name, before, after):
    def change(folder):
        text = (folder / name).read_text()
        assert before in text
        write(folder / name, text.replace(before, after, 1))

    return change


def remove(name):
    return lambda folder: (folder / name).unlink()


INDEX = "index/kitti00_shard_00000.idx"


@pytest.mark.parametrize(
    ("values", "change", "parts"),
    [
        ({}, remove(SHARD), ["listed in detrec.json, but missing"]),
        ({}, lambda f: [shutil.copy(f / SHARD, f / f"{n}.tfrecord") for n in "ab"], ["not listed in detrec.json"] * 2),
        ({}, remove(INDEX), ["index is missing"]),
        ({}, edit(INDEX, "\n", "1\n"), ["but its index index/kitti00_shard_00000.idx says '0 "]),
        ({}, lambda f: write(f / INDEX, (f / INDEX).read_text() + "9 9"), ["the file ends here"]),
        ({}, lambda f: write(f / INDEX, ""), ["has ended"]),
        ({}, remove("notes.jsonl"), ["is missing"]),
        ({}, remove("label_map.pbtxt"), ["is missing"]),
        ({}, edit("label_map.pbtxt", "item", "item {{"), ["line 1"]),
        ({}, edit("detrec.json", '"length": 4', '"length": 5'), ["the shards add up to 4"]),
        ({}, edit("detrec.json", '"format": 1', '"format": }'), ["line 2"]),
        ({}, edit("detrec.json", '"bytes": ', '"bytes": 1'), ["bytes, but detrec.json says 1"]),
        ({}, edit("detrec.json", '"compression": "none"', '"compression": "gzip"'), ["its compression is none"] * 2),
        ({}, edit("detrec.json", '"boxes_read": 6', '"boxes_read": 7'), ["counts.boxes_read is 7"]),
        ({}, edit("detrec.json", '"Car": ', '"Car": 1'), ["by_class adds up to 16", "counts.by_class.Car is 1"]),
        (TENSORS, edit("detrec.json", '"collisions": ', '"collisions": 9'), ["counts.collisions is 9"]),
        (TENSORS, edit("detrec.json", '"size": [32, 64]', '"size": [32, 96]'), ["schema does not follow"]),
        (TENSORS, edit("tfr_config.txt", '"length": 4', '"length": 3'), ["its length is 3"]),
        (TENSORS, edit("tfr_config.txt", "[32, 64, 3]", "[64, 32, 3]"), ["its 'image' is not as in detrec.json"]),
        (TENSORS, remove("tfr_config.txt"), ["is missing"]),
    ],
)
def test_sidecars_against_the_shards(tmp_path, values, change, parts):
    folder = rectangles.make(tmp_path, 4, shard_size=2, **values)
    change(folder)
    assert_faults([(0, *fault[1:]) for fault in faults(folder)], *[(0, "sidecar", part) for part in parts])


def test_a_label_map_of_other_classes(tmp_path):
    folder = rectangles.make(tmp_path, 4)
    edit("label_map.pbtxt", "Van", "Bus")(folder)
    found = faults(folder)
    assert_faults(found[:2], (None, "sidecar", "lacks the class 'Van'"), (None, "sidecar", "'Bus' is not in"))
    assert [kind for _, kind, _ in found[2:]] == ["label"] * manifest(folder)["counts"]["by_class"]["Van"]


def test_a_tfr_config_alone_is_held_to_its_length(tmp_path):
    folder = rectangles.make(tmp_path, 4, shard_size=2, **TENSORS)
    (folder / "detrec.json").unlink(), (folder / SHARD).unlink()
    assert_faults(faults(folder), (None, "sidecar", "says 4 records, but the files hold 2"))


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_the_report_does_not_depend_on_the_threads(tmp_path, compression):
    source = make_kitti(tmp_path / "data", [[("Car", 10, 10, 30, 30)]] * 60, size=(100, 120))
    folder = build(source, tmp_path / "out", compression=compression, shard_size=40)
    data = bytearray((folder / SHARD).read_bytes())
    hit = [0, 7, 8, 23, 39]
    for record in hit:
        data[len(data) * (2 * record + 1) // 80] ^= 16
    write(folder / SHARD, data)
    reports = {json.dumps(detrec.verify(folder, threads=threads)) for threads in (1, 2, 7)}
    (report,) = map(json.loads, reports)
    offsets = [int(word) for word in (folder / INDEX).read_text().split()[::2]]
    assert [(fault["record"], fault["offset"]) for fault in report["faults"]] == [(i, offsets[i]) for i in hit]
    assert report["records"] == 55


def test_gzip_members_are_inflated_ahead_without_losing_any(tmp_path):
    """There is more than one stretch of them, and what looks like a member's start lies inside others."""
    random = np.random.default_rng(0)
    payloads = [random.bytes(70_000) + b"\x1f\x8b\x08\0" * (n % 7 == 0) + random.bytes(70_000) for n in range(70)]
    payloads[40] = bytes(3_000_000)
    members = []
    for payload in payloads:
        data = write_records(tmp_path / "one.tfrecord", [payload]).read_bytes()
        members.append(gzip.compress(data, 1 if payload is payloads[40] else 0))
    assert detrec.verify(write(tmp_path / "a.gz", b"".join(members)))["records"] == 70
    members[64] = members[64][:500] + members[64][501:]
    report = detrec.verify(write(tmp_path / "a.gz", b"".join(members)))
    assert (report["records"], [fault["record"] for fault in report["faults"]]) == (69, [64])


def test_records_keep_their_numbers_after_damage_to_several(tmp_path):
    path = write_records(tmp_path / "a.record", [frame()] * 5 + [frame(height=9)])
    detrec.index(path)
    data = path.read_bytes()
    size = len(data) // 6
    write(path, data[:size] + bytes(2 * size + 20) + data[3 * size + 20 :])
    assert_faults(faults(path), (1, "damage", f"{3 * size} bytes hold no record"), (5, "image", "the record says 9x6"))
