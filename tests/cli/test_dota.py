import pytest
from support import build, counts, image_bytes, noise, objects, real_data, records, refusal, write

SHIP = "20 5 50 15 45 30 15 20 ship 0\n"
ROWS = SHIP + "60.5 2 90 2 90 9 60.5 9 small-vehicle 1\n1 1 9 1 9 9 1 9 plane 2\n2 2 8 2 8 8 2 8 plane\n"
BOXES = [("ship", 15, 5, 50, 30), ("small-vehicle", 60.5, 2, 90, 9), ("plane", 1, 1, 9, 9), ("plane", 2, 2, 8, 8)]


def make(root, text, name="labelTxt/a.txt"):
    write(root / "data/images/a.png", image_bytes(noise(40, 100)))
    write(root / "data" / name, text)
    return root / "data"


@pytest.mark.parametrize("header", ["", "imagesource:GoogleEarth\ngsd:null\n", "acquisition dates:None\ngsd:0.1\n"])
def test_a_box_is_the_extent_of_its_corners(tmp_path, header):
    (record,) = records(build(make(tmp_path, header + ROWS), tmp_path / "out"))
    assert (objects(record), record["image/object/difficult"]) == (BOXES, [0, 1, 1, 0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(tmp_path, encoding):
    text = ("\nImageSource: GF 2\nGSD : 0.8\n" + ROWS.replace(" ", "\t")).replace("\n", " \r\n")
    assert (
        objects(records(build(make(tmp_path, text.encode(encoding), "labeltxt/a.TXT"), tmp_path / "out"))[0]) == BOXES
    )


@pytest.mark.parametrize(
    "row, message",
    [
        ("1 1 9 1 9 9 1 ship", "the row has 8 fields"),
        ("1 1 9 1 9 9 1 9 small vehicle 0", "the row has 11 fields"),
        ("0 .1 .1 .9 .1 .9 .9 .1 .9", "the row has 9 fields"),
        ("1 1 9 1 9 9 1 9 ship 0.93", "the difficulty, after the class name, is '0.93'"),
        ("3 10 10 50 10 50 30 10 30 0", "the row seems to start with its class"),
        ("1 1 9 1,5 9 9 1 9 ship 0", "y2 is '1,5'"),
    ],
)
def test_a_bad_row_is_named_or_counted(tmp_path, row, message):
    source = make(tmp_path, SHIP + row)
    assert f"a.txt:2: {message}" in refusal(source, tmp_path / "out")
    write(source / "images/b.png", image_bytes(noise(40, 100)))
    write(source / "labelTxt/b.txt", SHIP)
    assert counts(build(source, tmp_path / "out", on_error="skip"))["dropped"] == {"bad_frame": 2}


def test_a_tile_of_mmrotate(tmp_path):
    """Its picture is smaller than the tile that was labelled."""
    folder = build(real_data("data/obb/mmrotate_tile"), tmp_path / "out")
    found = counts(folder)
    assert (found["boxes_read"], found["dropped"]) == (4, {"outside_image": 3})
    assert (objects(records(folder)[0]), sum(found["unmatched"].values())) == ([("plane", 123, 171, 221, 199)], 1)


@pytest.mark.parametrize("row", [".1 .25 .5 .25 .5 .75 .1 .75 10 0", "10 10 50 10 50 30 10 30 10 0"])
def test_a_class_may_be_a_number_and_corners_fractions(tmp_path, row):
    source = make(tmp_path, "gsd:1\n" + row)
    assert objects(records(build(source, tmp_path / "out"))[0]) == [("10", 10, 10, 50, 30)]
