"""What info, verify, show, report and anchors take beside one folder: datasets, configs, a split, several paths."""

import json
import re
import struct

import pytest
from foreign import frame, label_map, write_records
from PIL import Image
from support import build, image_bytes, kitti_row, make_kitti, noise, run, tree, write

COMMANDS = {
    "info": [],
    "verify": [],
    "show": ["-o", "sheet.png", "-n", 100],
    "report": ["-o", "page.html"],
    "anchors": ["-k", 1],
}
CAT = ("cat", 0.1, 0.1, 0.5, 0.5)
DOG = ("dog", 0.2, 0.3, 0.9, 0.8)
EVENT = b"\x09" + struct.pack("<d", 1.7e9) + b"\x1a\x0dbrain.Event:2"
"""TensorBoard's first record."""


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ask(command, *words, status=0):
    return json.loads(run(command, *words, *COMMANDS[command], "--json", status=status).stdout)


def frames_by_split(*words):
    """After checking that the commands agree on them."""
    found = {split["name"]: split["frames"] for split in ask("info", *words)["split_frames"]}
    assert {split["name"]: split["frames"] for split in ask("report", *words)["splits"]} == found
    shown = [cell["split"] for cell in ask("show", *words)["frames"]]
    assert {name: shown.count(name) for name in shown} == found
    assert ask("verify", *words)["records"] == ask("anchors", *words)["frames"] == sum(found.values())
    return found


def make_yolo(root):
    for split, count in (("train", 3), ("val", 2)):
        for number in range(count):
            write(root / f"images/{split}/{split}{number}.png", image_bytes(noise(40, 60, seed=10 * count + number)))
            write(root / f"labels/{split}/{split}{number}.txt", f"{number % 2} 0.5 0.5 0.{number + 2} 0.4\n")
    write(root / "data.yaml", "train: images/train\nval: images/val\nnames: [cat, dog]\n")
    return root


@pytest.mark.parametrize("settings", ["", "layout: tensors\nsize: [32, 64]\ntargets: {strides: [8, 16, 32]}\n"])
def test_a_config_is_read_as_its_build_is(tmp_path, settings):
    rows = [("Car", 10, 10, 30, 30), ("Van", 50, 5, 120, 35), ("Car", 60, 20, 60, 30), ("DontCare", 1, 1, 9, 9)]
    make_kitti(tmp_path / "data", [rows, rows[:1], [], rows[1:]])
    config = write(tmp_path / "set.yaml", f"output: out\n{settings}datasets:\n  cars: {{format: kitti, path: data}}\n")
    before = tree(tmp_path)

    def look(path):
        found = {command: ask(command, path) for command in COMMANDS}
        found["sheet"] = (tmp_path / "sheet.png").read_bytes()
        page = (tmp_path / "page.html").read_text()
        found["accounts"] = sorted(re.search(r'(?s)id="accounts".*?</section>', page)[0].splitlines())
        return found

    direct = look(config)
    assert tree(tmp_path).keys() - before.keys() == {"sheet.png", "page.html"}
    run("build", config)
    built = look("out")

    def pick(found):
        (folder,) = found["info"]["splits"]
        return [
            {key: folder[key] for key in ("name", "records", "schema", "classes", "boxes_by_class", "counts")},
            {key: found["verify"][key] for key in ("ok", "records", "images", "boxes", "notes")},
            [(cell["id"], cell["split"], cell["boxes"]) for cell in found["show"]["frames"]],
            [(finding["kind"], finding["count"]) for finding in found["report"]["findings"]],
            found["report"]["splits"],
            found["anchors"]["fitted"],
            found["sheet"],
            found["accounts"],
        ]

    assert pick(direct) == pick(built)
    assert direct["info"]["splits"][0]["counts"]["dropped"] == {"no_area": 2, "region": 2}


def test_the_splits_of_a_dataset_are_those_of_its_build(tmp_path):
    dataset = make_yolo(tmp_path / "pets")
    build(dataset, "out")
    assert frames_by_split(dataset) == frames_by_split("out") == {"yolo_train": 3, "yolo_val": 2}
    assert frames_by_split(dataset / "data.yaml") == {"yolo_train": 3, "yolo_val": 2}
    assert frames_by_split(dataset, "--split", "val") == frames_by_split("out", "--split", "val") == {"yolo_val": 2}
    assert "(yolo_val): 2 records, not built" in run("info", dataset).stdout
    assert "(yolo_val): 2 intact records" in run("verify", dataset).stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_a_wrong_split_or_flag_is_bad_usage(tmp_path, command):
    dataset = make_yolo(tmp_path / "pets")
    build(dataset, "out")
    for path in (dataset, "out"):
        said = run(command, path, *COMMANDS[command], "--split", "test", status=2).stderr
        assert "'test'" in said and "val" in said
    assert "apply or ignore" in run(command, "out", *COMMANDS[command], "--exif", "no", status=2).stderr
    assert "absent" in run(command, "out", "absent", *COMMANDS[command], status=1).stderr


def test_the_bad_frames_of_a_dataset_are_named_and_counted(tmp_path):
    dataset = make_kitti(tmp_path / "data", [[("Car", 10, 10, 30 + number, 30)] for number in range(4)])
    write(dataset / "training/label_2/000001.txt", kitti_row("Car", 1, "one", 3, 4))
    write(dataset / "training/image_2/000003.png", "<html>")
    faults = ask("verify", dataset, status=1)["faults"]
    assert [(fault["kind"], fault["offset"]) for fault in faults] == [("source", None)] * 2
    assert "000001.txt" in faults[0]["message"] and "000003.png" in faults[1]["message"]
    assert faults == ask("verify", dataset, "--threads", 1, status=1)["faults"]
    assert ask("info", dataset)["bad_frames"] == ask("anchors", dataset)["bad_records"] == 2
    findings = {finding["kind"]: finding["count"] for finding in ask("report", dataset)["findings"]}
    assert findings == {"bad_record": 2, "dropped_frame": 2, "dropped_box": 2}
    assert sum("problem" in cell for cell in ask("show", dataset)["frames"]) == 2


def test_loose_files_are_splits_by_their_names(tmp_path):
    """The files of one split need not be neighbours."""
    for name in ("a_train", "a_val", "b_train"):
        write_records(tmp_path / f"set/{name}.record", [frame(name, [CAT])])
    assert frames_by_split("set") == {"train": 2, "val": 1}
    assert frames_by_split("set", "--split", "validation") == {"val": 1}
    assert [(split["repeated"], split["shared"]) for split in ask("report", "set")["splits"]] == [(1, 2), (0, 1)]
    assert "splits" not in ask("info", "set") and "train: 2 records" in run("info", "set").stdout


def test_several_paths_are_one_set_with_classes_matched_by_name(tmp_path):
    for folder, split, names, count in (("a", "train", ["cat", "dog"], 1), ("b", "val", ["dog", "owl"], 2)):
        write(tmp_path / f"{folder}/label_map.pbtxt", label_map(names))
        write_records(tmp_path / f"{folder}/{split}.record", [frame(folder, [(1, *CAT[1:])])] * count)
    assert frames_by_split("a", "b") == {"train": 1, "val": 2}
    assert ask("report", "a", "b")["boxes_by_class"] == {"dog": 2, "cat": 1, "owl": 0}
    assert [(entry["number"], entry["name"]) for entry in ask("show", "b", "a")["legend"]] == [(0, "dog"), (2, "cat")]
    assert ask("info", "*/*.record")["boxes_by_class"] == {"cat": 1, "dog": 2, "owl": 0}
    assert "in all: no faults; 3 intact records" in run("verify", "a", "b").stdout
    assert "takes one PATH" in run("index", "a", "b", status=2).stderr


def test_folders_of_one_name_are_one_split_with_their_accounts_added(tmp_path):
    rows = [("Car", 10, 10, 30, 30), ("Car", 60, 20, 60, 30)]
    first = build(make_kitti(tmp_path / "one", [rows]), "a")
    second = build(make_kitti(tmp_path / "two", [rows] * 2, size=(50, 100)), "b")
    assert frames_by_split(first, second) == {first.name: 3}
    assert {found["kind"]: found["count"] for found in ask("report", first, second)["findings"]} == {"dropped_box": 3}
    assert sum(frames_by_split(first, "two").values()) == 3
    sized = build("two", "c", size=[32, 64])
    assert f"{first} and {sized} differ in size" in run("anchors", first, sized, status=2).stderr


def test_another_protobuf_is_counted_and_is_a_fault_only_among_frames(tmp_path):
    events = write_records(tmp_path / "events.tfrecord", [EVENT] * 3)
    described, verified = ask("info", events), ask("verify", events)
    assert (described["records"], described["other_records"]) == (3, 3)
    assert verified["ok"] and "3 records of another protobuf" in verified["notes"][0]
    assert "no detection records" in run("report", events, "-o", "page.html", status=1).stderr

    mixed = write_records(tmp_path / "mixed.tfrecord", [frame("a", [CAT]), EVENT])
    assert ask("info", mixed)["other_records"] == 1
    assert [(fault["record"], fault["kind"]) for fault in ask("verify", mixed, status=1)["faults"]] == [(1, "message")]


def turned_jpeg():
    """Stored as 40x60, and upright as 60x40."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return image_bytes(noise(40, 60), "jpeg", exif=exif)


@pytest.mark.parametrize("command", COMMANDS)
def test_an_exif_orientation_is_a_warning(tmp_path, command):
    frames = [frame(name, [DOG], turned_jpeg(), (60, 40)) for name in "ab"] + [frame("c", [CAT])]
    words = [command, write_records(tmp_path / "a.record", frames), *COMMANDS[command]]
    done = run(*words, "--json")
    found = json.loads(done.stdout)
    (warning,) = found["warnings"]
    assert "2 images have an EXIF orientation" in warning and done.stderr == f"detrec: warning: {warning}\n"
    assert command not in ("info", "verify") or found["exif_orientations"] == 2
    assert not run(*words, "--quiet").stderr


def test_exif_ignore_takes_images_as_they_are_stored(tmp_path):
    path = write_records(tmp_path / "a.record", [frame("a", [DOG], turned_jpeg(), (40, 60))])
    (fault,) = ask("verify", path, status=1)["faults"]
    assert fault["kind"] == "image" and "size before turning" in fault["message"]
    assert all("warnings" not in ask(command, path, "--exif", "ignore") for command in COMMANDS)
    assert ask("info", path, "--exif", "ignore")["image_sizes"]["common"] == {"40x60": 1}
    assert ask("report", path, "--exif", "ignore")["findings"] == []


def test_report_counts_the_boxes_that_verify_lists(tmp_path):
    write(tmp_path / "set/label_map.pbtxt", label_map(["cat", "dog"]))
    conflict = frame("a", [CAT, DOG], 1) | {"image/object/class/label": [2, 2]}
    write_records(tmp_path / "set/a.record", [conflict, frame("b", [("cat", 0.1, 0.1, 0.5, 1.001)], 2)])
    assert [fault["kind"] for fault in ask("verify", "set", status=1)["faults"]] == ["label", "box"]
    findings = {finding["kind"]: finding["count"] for finding in ask("report", "set")["findings"]}
    assert findings == {"outside_image": 1, "class_conflict": 1}


def test_verify_refuses_a_label_map_for_a_dataset_as_for_its_build(tmp_path):
    dataset, names = make_yolo(tmp_path / "pets"), write(tmp_path / "names.pbtxt", label_map(["owl"]))
    for path in (dataset, build(dataset, "out")):
        assert "a label map has no use" in run("verify", path, "--label-map", names, status=2).stderr
