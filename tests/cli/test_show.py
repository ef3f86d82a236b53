import gzip
import json

import numpy as np
import pytest
import rectangles
from foreign import frame, label_map, write_records
from PIL import Image, ImageColor
from support import build, image_bytes, make_kitti, real_data, run, write

BOX = (0.25, 0.25, 0.75, 0.75)
BLACK = image_bytes(np.zeros((40, 60, 3), np.uint8))


def show(path, folder, *flags):
    """The report, and each frame's picture."""
    report = json.loads(run("show", path, "-o", folder / "sheet.png", "--json", *flags).stdout)
    sheet = np.asarray(Image.open(folder / "sheet.png"))
    assert list(sheet.shape[:2]) == report["size"]
    places = (entry["place"] for entry in report["frames"])
    return report, [sheet[top : top + height, left : left + width] for top, left, height, width in places]


def ids(path, folder, *flags):
    return [int(entry["id"]) for entry in show(path, folder, *flags)[0]["frames"]]


def legend(report):
    return {entry["name"]: entry["boxes"] for entry in report["legend"]}


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"compression": "gzip"},
        {"layout": "tensors"},
        {"layout": "tensors", "channels": "bgr", "compression": "gzip"},
    ],
    ids=str,
)
def test_boxes_lie_on_their_objects_in_the_right_colours(tmp_path, values):
    size = {"size": [96, 128], "fit": "stretch"} if "layout" in values else {}
    report, pictures = show(rectangles.make(tmp_path, 8, shard_size=3, **values, **size), tmp_path, "--skip", 1)
    colours = {entry["number"]: ImageColor.getrgb(entry["colour"]) for entry in report["legend"]}
    assert len(pictures) == 7
    for number, picture in enumerate(pictures, 1):
        source, boxes = rectangles.paint(number)
        down, across = np.divide(picture.shape[:2], source.shape[:2])
        for kind, left, top, right, bottom in boxes:
            y, x = round((top + bottom) / 2 * down), round((left + right) / 2 * across)
            assert picture[y, x].tolist() == [255 * (kind == channel) for channel in range(3)]
            for edge in (
                picture[y, round(left * across)],
                picture[y, round(right * across) - 1],
                picture[round(bottom * down) - 1, x],
            ):
                assert tuple(edge) == colours[kind]


def test_frames_are_chosen(tmp_path):
    folder = rectangles.make(tmp_path, 20, shard_size=7, compression="gzip")
    assert ids(folder, tmp_path) == list(range(12))
    assert ids(folder, tmp_path, "-n", 3, "--skip", 6) == [6, 7, 8]
    assert ids(folder, tmp_path, "--id", "000017", "--id", "000002") == [2, 17]
    vans = [number for number in range(20) if 1 in [box[0] for box in rectangles.paint(number)[1]]]
    assert ids(folder, tmp_path, "--class", "Van", "-n", 99) == vans
    picks = [ids(folder, tmp_path, "-n", 4, *flags) for flags in (["--shuffle"], ["--seed", 0], ["--seed", 1])]
    assert picks[0] == picks[1] != picks[2] and len(set(picks[2])) == 4
    report, _ = show(folder, tmp_path, "-n", 4, "--columns", 4, "--width", 500)
    assert report["size"][1] == 500 and len({entry["place"][1] for entry in report["frames"]}) == 4


def test_targets_show_the_cell_the_anchor_and_collisions(tmp_path):
    source = tmp_path / "data"
    make_kitti(source, [[("Car", 150, 100, 190, 120), ("Car", 152, 101, 190, 120)]])
    write(source / "training/image_2/000000.png", image_bytes(np.full((192, 320, 3), 60, np.uint8)))
    targets = {"strides": [16, 32], "anchors": [[4, 4], [80, 100]]}
    folder = build(source, tmp_path / "out", layout="tensors", size=[192, 320], targets=targets)
    _, (plain,) = show(folder, tmp_path)
    report, (drawn,) = show(folder, tmp_path, "--targets")
    assert drawn.shape == (192, 320, 3) and (report["frames"][0]["boxes"], report["frames"][0]["targets"]) == (2, 1)
    rows, columns = np.nonzero((drawn != plain).any(axis=2))
    # The centre (110, 170) is in the cell from (96, 160) to (128, 192), and the anchor lies around that.
    assert (rows.min(), rows.max() + 1, columns.min(), columns.max() + 1) == (72, 152, 126, 226)
    assert (drawn[122:127, 161:191] != plain[122:127, 161:191]).any(axis=2).mean() > 0.9
    assert (drawn[135:150, 130:220] == 60).all()


def test_each_printable_character_has_a_glyph_of_its_own(tmp_path):
    frames = [frame("a", [(f"a{chr(code)}a", *BOX)], BLACK) for code in range(32, 127)]
    report, pictures = show(write_records(tmp_path / "a.record", frames), tmp_path, "-n", 95)
    grounds = [ImageColor.getrgb(entry["colour"]) for entry in report["legend"]]
    shapes = {(picture == ground).all(axis=2).tobytes() for picture, ground in zip(pictures, grounds, strict=True)}
    assert len(shapes) == 95


def test_a_name_that_the_font_lacks_is_a_number_with_a_legend(tmp_path):
    pictures = []
    for name in ("자동차", "사람\x1b[2J", "car"):
        path = write_records(tmp_path / "a.record", [frame("사진\n", [(name, *BOX)], BLACK)])
        pictures.append(show(path, tmp_path)[1][0])
        text = run("show", path, "-o", tmp_path / "sheet.png").stdout
        assert f"#0   {name}: 1 box".replace("\x1b", "\\x1b") in text and "사진\\x0a" in text
    assert (pictures[0] == pictures[1]).all() and (pictures[0] != pictures[2]).any()


def test_class_names_come_from_a_label_map_or_the_records(tmp_path):
    path = write_records(tmp_path / "set/train/a.record", [frame("a", [(2, *BOX), (7, *BOX)])])
    assert legend(show(path, tmp_path)[0]) == {"2": 1, "7": 1}
    names = write(tmp_path / "set/names.pbtxt", "\ufeff" + label_map(["cat", "dog"]).replace("\n", "\r\n"))
    assert legend(show(path, tmp_path, "--label-map", names)[0]) == {"dog": 1, "7": 1}
    assert legend(show(tmp_path / "set", tmp_path)[0]) == {"dog": 1, "7": 1}
    write(tmp_path / "b.record.gz", gzip.compress(path.read_bytes()))
    assert legend(show(tmp_path / "*.gz", tmp_path)[0]) == {"2": 1, "7": 1}


def test_a_folder_with_only_tfr_config_is_bgr(tmp_path):
    folder = rectangles.make(tmp_path, 4, layout="tensors", size=[64, 96], channels="bgr", targets={})
    _, before = show(folder, tmp_path)
    (folder / "detrec.json").unlink()
    report, after = show(folder, tmp_path, "--targets")
    assert legend(report).keys() == {"0", "1", "2"} and [entry["targets"] for entry in report["frames"]] == [0, 1, 2, 3]
    for old, new in zip(before, after, strict=True):
        for pure in np.eye(3) * 255:
            assert (new == pure).all(axis=2).any() == (old == pure).all(axis=2).any()


def test_bad_frames_are_drawn_with_their_cause(tmp_path):
    frames = [
        b"\xff",
        frame("cut", image=BLACK[:-20]),
        frame("none", image=b""),
        frame("nan", [("a", np.nan, 0, 1, 1)]),
    ]
    path = write_records(tmp_path / "a.record", [*frames, frame("pixels", [("a", 5, 5, 1e30, 30)]), frame("good")])
    report, pictures = show(path, tmp_path)
    assert ["problem" in entry for entry in report["frames"]] == [True] * 5 + [False]
    assert all((picture == 114).all() for picture in pictures[:3])
    assert (
        "no detection records"
        in run("show", write_records(path, [{"x": [1]}] * 20), "-o", tmp_path / "a.png", status=1).stderr
    )


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--targets"], 2, "no target maps"),
        (["--class", "Carr"], 2, "did you mean 'Car'"),
        (["--id", "nobody"], 2, "no frame with the id 'nobody'"),
        (["--skip", 4], 2, "leaves none of the 4"),
        (["-n", 1001], 2, "at most 1000"),
        (["--width", 20], 2, "pixels wide"),
        (["--width", 16000, "--columns", 1], 2, "over the limit"),
        (["--label-map", "absent.pbtxt"], 1, "absent.pbtxt"),
    ],
)
def test_refusals_leave_the_old_sheet(tmp_path, flags, status, message):
    folder, sheet = rectangles.make(tmp_path, 4), write(tmp_path / "sheets/a.png", "old")
    assert message in run("show", folder, "-o", sheet, *flags, status=status).stderr
    assert [path.read_text() for path in sheet.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(("command", "ending"), [("show", ".png"), ("report", ".html")])
def test_outputs_are_repeatable_and_never_an_input(tmp_path, command, ending):
    folder = rectangles.make(tmp_path, 20)
    run(command, folder, "-o", tmp_path / f"first{ending}")
    moved = folder.parent.rename(tmp_path / "moved") / folder.name
    run(command, ".", "-o", tmp_path / f"second{ending}", cwd=moved, env={"DETREC_SIMD": "0"})
    assert (tmp_path / f"first{ending}").read_bytes() == (tmp_path / f"second{ending}").read_bytes()

    for _ in range(2):  # An output that is named after a shard is not taken for one.
        run(command, moved, "-o", moved / f"a.tfrecord{ending}")
    assert f"must end in {ending}" in run(command, moved, "-o", moved / "detrec.json", status=2).stderr
    records = write_records(tmp_path / f"records{ending}", [frame("a")])
    (tmp_path / "link").symlink_to(records)
    assert "is the same file" in run(command, tmp_path / "link", "-o", records, status=2).stderr
    assert "is the same file" in run(command, records, "-o", tmp_path / "new/.." / records.name, status=2).stderr
    run(command, moved, "-o", tmp_path / f"absent/a{ending}")
    assert (tmp_path / f"absent/a{ending}").read_bytes() == (tmp_path / f"first{ending}").read_bytes()

    damaged = write(tmp_path / "cut.record", records.read_bytes()[:-1])
    assert "record 0" in run(command, damaged, "-o", tmp_path / f"third{ending}", status=1).stderr
    assert not list(tmp_path.glob("third*")) and not list(tmp_path.glob(".*"))


def test_real_records(tmp_path):
    chess = real_data("data/tfrecord/roboflow_chess")
    alone = write(tmp_path / "alone/pieces.tfrecord", (chess / "pieces.tfrecord").read_bytes())
    named, bare = (legend(show(path, tmp_path, "-n", 29, "--width", 600)[0]) for path in (chess, alone))
    assert named == bare and (named["white-pawn"], sum(named.values())) == (88, 376)
    # detlec's padding rows fill one slot too many.
    report, _ = show(real_data("golden/detlec_val"), tmp_path, "--targets")
    assert [(entry["boxes"], entry["targets"]) for entry in report["frames"]] == [(1, 2), (2, 3), (1, 2)]
    clip = real_data("data/tfrecord/sequence_example_serengeti")
    assert "it is a SequenceExample" in run("show", clip, "-o", tmp_path / "a.png", status=1).stderr
