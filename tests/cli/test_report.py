import json
import math
import signal
import subprocess
import time

import pytest
import rectangles
from foreign import frame, framed, label_map, write_records
from PIL import Image
from support import BUILD, COMMAND, SANITIZED, build, counts, image_bytes, make_kitti, noise, real_data, run, write

BOX = ("cat", 0.25, 0.25, 0.75, 0.75)


def report(path, folder, *flags):
    found = json.loads(run("report", path, "-o", folder / "report.html", "--json", *flags).stdout)
    return found | {"page": (folder / "report.html").read_text()}


def findings(found):
    return {finding["kind"]: finding["count"] for finding in found["findings"]}


def turned(size):
    exif = Image.Exif()
    exif[274] = 6
    return image_bytes(noise(*size), "jpeg", exif=exif)


FAULTS = {
    "bad_record": frame("a", [BOX], 1) | {"image/object/bbox/ymax": []},
    "bad_image": frame("a", [BOX], image_bytes(noise(40, 60), "jpeg")[:-200]),
    "no_image": frame("a", [BOX], b""),
    "no_area": frame("a", [("cat", 0.5, 0.5, 0.2, 0.9)], 1),
    "no_area nan": frame("a", [("cat", 0.5, math.nan, 0.7, math.inf)], 1),
    "outside_image": frame("a", [("cat", 10, 10, 30, 30)], 1),
    "unknown_class": frame("a", [("dog", *BOX[1:])], 1),
    "size_mismatch": frame("a", [BOX], 1) | {"image/height": [41]},
    "exif_orientation": frame("a", [BOX], turned((60, 40))),
    "exif_orientation ignored": frame("a", [BOX], turned((40, 60))),
    "tiny_box": frame("a", [("cat", 0.5, 0.5, 0.52, 0.9)], 1),
    "thin_box": frame("a", [("cat", 0.5, 0, 0.55, 1)], 1),
    "empty_frame": frame("a", [], 1),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_found_and_shown(tmp_path, fault):
    write(tmp_path / "set/map.pbtxt", label_map(["cat"]))
    write_records(tmp_path / "set/a.record", [frame("good", [BOX]), FAULTS[fault]])
    found, kind = report(tmp_path / "set", tmp_path), fault.split()[0]
    assert findings(found) == {kind: 1}
    assert [example["record"] for example in found["findings"][0]["examples"]] == [1]
    assert "record&nbsp;1" in found["page"].split(f'id="{kind}"')[1].split("</figure>")[0]


def test_clean_records_have_no_findings_and_doubled_boxes_do(tmp_path):
    path = write_records(tmp_path / "a.record", [frame("a", [BOX, ("cat", 0.25, 0.25, 0.75, 0.65)])])
    assert "Nothing looks wrong" in run("report", path, "-o", tmp_path / "report.html").stdout
    write_records(path, [frame("a", [BOX, ("dog", 0.25, 0.25, 0.75, 0.74)])])
    assert findings(report(path, tmp_path)) == {"doubled_box": 2}


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        (["train/a.tfrecord", "valid/a.tfrecord"], ""),
        (["train/a.tfrecord", "valid/a.tfrecord"], "*/*.tfrecord"),
        (["pets_train.record-00000-of-00001", "pets_VALID.record"], ""),
    ],
)
def test_identical_images_within_and_across_splits(tmp_path, names, pattern):
    write_records(tmp_path / "set" / names[0], [frame("a", [BOX], seed) for seed in (1, 2, 1, 3, 1)])
    write_records(tmp_path / "set" / names[1], [frame("b", [("dog", *BOX[1:])], seed) for seed in (4, 3)])
    found = report(tmp_path / "set" / pattern, tmp_path)
    assert findings(found) == {"shared_image": 1, "repeated_image": 2, "untrained_class": 1}
    splits = {split["name"]: (split["frames"], split["repeated"], split["shared"]) for split in found["splits"]}
    assert splits == {"train": (5, 2, 1), "valid": (2, 0, 1)}
    groups = [sorted((member["split"], member["record"]) for member in group) for group in found["identical"]]
    assert groups == [[("train", 3), ("valid", 1)], [("train", 0), ("train", 2), ("train", 4)]]


def test_shards_are_one_split_and_many_groups_are_all_counted(tmp_path):
    for name in ("a", "b"):
        write_records(tmp_path / f"set/{name}.record", [frame("a", [BOX], seed, (8, 8)) for seed in range(120)])
    found = report(tmp_path / "set", tmp_path)
    assert [split["name"] for split in found["splits"]] == ["set"] and findings(found) == {"repeated_image": 120}
    assert [group[0]["record"] for group in found["identical"]] == list(range(100))


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_an_output_folder_is_held_against_its_accounts(tmp_path, compression):
    rows = [("Car", 10, 5, 40, 30), ("Car", 12, 8, 39, 28), ("Car", 50, 5, 45, 30), ("DontCare", 1, 1, 5, 5)]
    splits = {"train": {"frames": ":3"}, "val": {"frames": "2:"}}
    values = {"layout": "tensors", "size": [32, 96], "compression": compression, "datasets.kitti.splits": splits}
    source = make_kitti(tmp_path / "data", [rows] * 4)
    folder = build(source, tmp_path / "out", targets={"strides": [32], "anchors": [[3, 3]]}, shard_size=2, **values)
    (tmp_path / "out/kitti_test__").mkdir()
    found = report(tmp_path / "out", tmp_path)
    wanted = {"shared_image": 1, "collision": 5, "dropped_box": 5, "poor_anchors": 10, "unfinished_build": 1}
    assert findings(found) == wanted and found["boxes_by_class"] == {"Car": 10}
    assert found["splits"][0]["collisions"] == counts(folder)["collisions"] == 3
    assert "training/label_2/000001.txt" in found["page"] and str(tmp_path) not in found["page"]

    # One shard has no accounts of its own, and collisions at another size are no fault of the records.
    assert findings(report(next(folder.glob("*0.tfrecord")), tmp_path, "--size", "64x192")) == {}
    write(
        folder / "detrec.json", (folder / "detrec.json").read_text().replace('"boxes_written": 6', '"boxes_written": 7')
    )
    assert findings(report(folder, tmp_path))["accounts_differ"] == 1


def test_notes_as_people_save_them(tmp_path):
    folder = build(make_kitti(tmp_path / "data", [[("Car", 10, 5, 400, 30)]] * 7), tmp_path / "out")
    clean, notes = report(folder, tmp_path)["page"], (folder / "notes.jsonl").read_text()
    assert "5 of 7 notes" in clean
    write(folder / "notes.jsonl", "\ufeff" + notes.replace("\n", " \r\n\r\n").rstrip())
    assert report(folder, tmp_path)["page"] == clean
    write(folder / "notes.jsonl", "x" * 50000 + "\n[]\n" + notes)
    assert "2 lines that cannot be read" in report(folder, tmp_path)["page"]
    (folder / "notes.jsonl").unlink()
    assert "notes.jsonl is missing" in report(folder, tmp_path)["page"]


def test_rare_classes_and_empty_files(tmp_path):
    write(tmp_path / "set/map.pbtxt", label_map(["cat", "dog", "eel"]))
    frames = [frame("a", [BOX if seed else ("dog", *BOX[1:])], seed, (8, 8)) for seed in range(22)]
    write_records(tmp_path / "set/train.record", frames)
    empty = write_records(tmp_path / "set/test.record", [])
    assert findings(report(tmp_path / "set", tmp_path)) == {"empty_split": 1, "unused_class": 1, "rare_class": 1}
    assert report(empty, tmp_path)["frames"] == 0


def test_an_interrupt_leaves_nothing(tmp_path):
    record = framed(frame("a", [BOX] * 2000, b""))
    path, out = write(tmp_path / "a.record", record * 400), write(tmp_path / "out/report.html", "old")
    with subprocess.Popen([COMMAND, "report", path, "-o", out], stderr=subprocess.PIPE, text=True) as process:
        while len(list(out.parent.iterdir())) == 1 and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert "no unfinished file is left" in process.stderr.read()
    assert process.returncode == -signal.SIGINT and [path.read_text() for path in out.parent.iterdir()] == ["old"]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer wants these calls for itself")
@pytest.mark.parametrize("call", ["write", "fsync", "rename"])
@pytest.mark.parametrize(("command", "name"), [("show", "a.png"), ("report", "a.html")])
def test_a_failed_write_leaves_the_old_output(tmp_path, call, command, name):
    folder, out = rectangles.make(tmp_path, 2), write(tmp_path / "pages" / name, "old")
    environment = {"LD_PRELOAD": BUILD / "tests/unit/libfail_nth.so", "FAIL_CALL": call, "FAIL_AT": "1"}
    assert name in run(command, folder, "-o", out, status=1, env=environment).stderr
    assert [path.read_text() for path in out.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "frames", "boxes", "commonest"),
    [
        ("roboflow_chess", 29, 376, ("white-pawn", 88)),
        ("cvat_voc100", 100, 273, ("person", 91)),
        ("od_api_raccoon", 40, 44, ("raccoon", 44)),
    ],
)
def test_real_records(tmp_path, name, frames, boxes, commonest):
    found = report(real_data(f"data/tfrecord/{name}"), tmp_path)
    assert (found["frames"], found["boxes"], next(iter(found["boxes_by_class"].items()))) == (frames, boxes, commonest)
