"""KITTI labels and images as people break them, and as they merely save them."""

import pytest
from support import (
    build,
    counts,
    image_bytes,
    kitti_row,
    make_kitti,
    manifest,
    noise,
    notes,
    records,
    refusal,
    run,
    tree,
    write,
)

ROWS = [("Car", 10.5, 10, 30, 30), ("Pedestrian", 40, 5, 50, 30)]
TEXT = "".join(kitti_row(*row) for row in ROWS)
LABEL, IMAGE = "training/label_2/000002.txt", "training/image_2/000002.png"
PNG = image_bytes(noise(40, 100))
TENSORS = {"layout": "tensors", "size": [32, 64]}


@pytest.fixture
def source(tmp_path):
    return make_kitti(tmp_path / "image_2 in the path" / "데이터", [ROWS] * 4)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", "  "),
        TEXT.replace(" ", "\u00a0"),
        "\n \n" + TEXT.replace("\n", " \n\n  "),
        TEXT.rstrip(),
        TEXT.upper(),
        TEXT.replace("\n", " 0.99\n"),
        TEXT.replace("10.5", "1.05e1"),
        TEXT.encode("utf-16"),
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, source, saved):
    clean = tree(build(source, tmp_path / "clean", **TENSORS))
    write(source / LABEL, saved)
    assert tree(build(source, tmp_path / "saved", **TENSORS)) == clean


@pytest.mark.parametrize("layout", [TENSORS, {}])
@pytest.mark.parametrize(
    ("file", "contents", "place", "cause", "rows"),
    [
        (LABEL, None, "", "the label file is missing", 0),
        (LABEL, TEXT + "Car 0 0 0 1 2 3\n", ":3", "the row has 7 fields", 3),
        (LABEL, TEXT.replace("40", "NaN"), ":2", "the left edge is 'NaN'", 2),
        (LABEL, TEXT.replace("10.5", "10,5"), ":1", "the left edge is '10,5'", 2),
        (LABEL, TEXT.replace("Car", "Police car"), ":1", "the truncation, after the class name, is 'car'", 2),
        (LABEL, TEXT.replace("Pedestrian", "Piéton").encode("latin-1"), ":2", "byte 0xe9 is not UTF-8", 2),
        (IMAGE, PNG[:5000], "", "broken PNG: it is cut short", 2),
        (IMAGE, PNG[:5000] + b"?" + PNG[5001:], "", "broken PNG: the chunk at byte 33 fails its checksum", 2),
        (IMAGE, b"", "", "the image is empty", 2),
    ],
    ids=["missing", "short", "nan", "comma", "space", "latin-1", "cut", "flipped", "empty"],
)
def test_a_bad_frame_is_named_or_skipped(tmp_path, source, layout, file, contents, place, cause, rows):
    (source / file).unlink()
    if contents is not None:
        write(source / file, contents)
    assert f"{source / file}{place}: {cause}" in refusal(source, tmp_path / "out", **layout)
    assert not (tmp_path / "out/kitti_training").exists()

    folder = build(source, tmp_path / "out", on_error="skip", **layout)
    assert len(records(folder)) == 3
    assert (counts(folder)["frames_dropped"], counts(folder)["boxes_read"]) == ({"bad_frame": 1}, 6 + rows)
    (note,) = notes(folder)
    assert (note["file"], note["place"]) == (file, f"line {place[1:]}" if place else "file") and cause in note["detail"]
    assert not any(str(tmp_path).encode() in contents for contents in tree(folder).values())
    assert (cause if file == LABEL else "on_error is now fail") in refusal(source, tmp_path / "out", **layout)


def test_a_failure_to_read_is_never_skipped(tmp_path, source):
    (source / LABEL).unlink()
    (source / LABEL).symlink_to("000002.txt")
    assert "000002.txt: cannot open: Too many levels" in refusal(source, tmp_path / "out", on_error="skip")


def test_no_frames_make_no_folder(tmp_path, source):
    assert "all of its 4 frames were dropped" in refusal(source, tmp_path / "out", classes=["Bus"], empty_frames="skip")
    for image in source.glob("training/image_2/*"):
        image.unlink()
    assert "kitti_training is empty: no frame was found" in refusal(source, tmp_path / "out")
    assert not (tmp_path / "out/kitti_training").exists()


def test_a_label_without_an_image_is_noted(tmp_path, source):
    (source / IMAGE).unlink()
    folder = build(source, tmp_path / "out")
    assert (counts(folder)["unmatched"], notes(folder)[0]["file"]) == ({"label_files_without_image": 1}, LABEL)


def test_limits_are_the_callers(tmp_path, source):
    for key, value in {"boxes": 1, "image_pixels": 3999, "line_bytes": 20, "record_bytes": 1000}.items():
        assert f"(limits.{key})" in refusal(source, tmp_path / "out", limits={key: value})


def test_tracking_rows(tmp_path):
    source = tmp_path / "data"
    for name in ("0000/000001", "0000/000002", "0003/000001"):
        write(source / f"training/image_02/{name}.png", PNG)
    write(
        source / "training/label_02/0000.txt",
        f"2 0 {kitti_row('Person', 1, 1, 9, 9)}1 0 {kitti_row(*ROWS[0])}7 0 {kitti_row(*ROWS[0])}",
    )
    write(source / "training/label_02/0003.txt", "\n1 0 Car 0 0\n")
    assert "0003.txt:2: the row has 5 fields, but a KITTI label has 17" in refusal(source, tmp_path / "out")
    folder = build(source, tmp_path / "out", on_error="skip")
    assert [(r["image/original_id"], r["image/object/class/text"]) for r in records(folder)] == [
        (b"0000/000001", [b"Car"]),
        (b"0000/000002", [b"Person_sitting"]),
    ]
    assert counts(folder)["unmatched"] == {"labels_without_image": 1}


def test_a_hostile_class_name_stays_text(tmp_path, source):
    name = "\x1b[2J'\"\\차"
    write(source / LABEL, kitti_row(name, 1, 1, 9, 9))
    shown = run("build", source, "-o", tmp_path / "out").stdout + run("init", source, "-o", tmp_path / "a.yaml").stdout
    folder = tmp_path / "out/kitti_training"
    shown += run("info", folder).stdout + run("cat", folder).stdout
    assert "\x1b" not in shown and shown.count("차") == 4
    assert name in manifest(folder)["classes"]
    assert "name: '\\033[2J\\'\"\\\\차'" in (folder / "label_map.pbtxt").read_text()
    assert "current, so skipped" in run("build", tmp_path / "a.yaml").stdout


@pytest.mark.parametrize("control", "\u061c\u200e\u200f\u202a\u202e\u2066\u2069")
def test_no_name_turns_the_terminals_text_round(tmp_path, source, control):
    write(source / LABEL, kitti_row(f"a{control}b", 1, 1, 9, 9))
    shown = run("build", source, "-o", tmp_path / "out").stdout
    folder = tmp_path / "out/kitti_training"
    shown += "".join(run(command, folder).stdout for command in ("info", "cat"))
    shown += run("info", tmp_path / f"no{control}such", status=1).stderr
    assert control not in shown and shown.count(f"{ord(control):04x}") >= 4
    assert f"a{control}b" in manifest(folder)["classes"]
