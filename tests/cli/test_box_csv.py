"""Tables with a row for each box: the TensorFlow tutorial's, RetinaNet's and Open Images'."""

import csv
from collections import Counter

import pytest
from support import build, counts, image_bytes, noise, notes, objects, real_data, records, refusal, run, write

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
TUTORIAL = HEADER + (
    "a.jpg,100,40,cat,10,4,50.5,20\n"
    "b.jpg,100,40,Möwe,0,0,25,10\n"
    "c.jpg,100,40,,,,,\n"
    "a.jpg,100,40,Möwe,60,10,90,30\n"
)  # fmt: skip
RETINANET = "a.jpg,10,4,50.5,20,cat\nb.jpg,0,0,25,10,Möwe\nc.jpg,,,,,\na.jpg,60,10,90,30,Möwe\n"
OPEN_IMAGES = (
    "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\n"
    "a,xclick,/m/01,1,0.1,0.505,0.1,0.5,-1\n"
    "b,xclick,/m/02,1,0,0.25,0,0.25,0\n"
    "c,,,,,,,,\n"
    "a,xclick,/m/02,1,0.6,0.9,0.25,0.75,1\n"
)
DESCRIPTIONS = "/m/00,Unused\n/m/01,cat\n/m/02,Möwe\n"
FRAMES = {"a.jpg": [("cat", 10, 4, 50.5, 20), ("Möwe", 60, 10, 90, 30)], "b.jpg": [("Möwe", 0, 0, 25, 10)], "c.jpg": []}
PICTURE = image_bytes(noise(40, 100), "jpeg")


def make(tmp_path, table, descriptions=DESCRIPTIONS):
    for name in FRAMES:
        write(tmp_path / "data/train" / name, PICTURE)
    write(tmp_path / "data/train/_annotations.csv", table)
    if descriptions:
        write(tmp_path / "data/class-descriptions-boxable.csv", descriptions)
    return tmp_path / "data"


def frames(folder):
    return {record["image/filename"].decode(): objects(record) for record in records(folder)}


def quoted(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


def decimal_commas(text):
    return text.replace(".", ",").replace(",jpg", ".jpg")


SAVED = {
    "clean": str,
    "bom": lambda text: "\ufeff" + text,
    "utf-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: "sep=;\n" + decimal_commas(text.replace(",", ";")),
    "quoted decimal commas": lambda text: decimal_commas(quoted(text)),
    "spaces": lambda text: text.replace(",", " , "),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n,,,\n\n"),
    "separator after each row": lambda text: text.replace("\n", ",\n")[:-1],
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("table", [TUTORIAL, RETINANET, OPEN_IMAGES], ids=["tutorial", "retinanet", "open_images"])
def test_each_way_of_saving_gives_the_same(tmp_path, table, way):
    source = make(tmp_path, SAVED[way](table), SAVED[way](DESCRIPTIONS))
    assert frames(build(source, tmp_path / "out")) == FRAMES


@pytest.mark.parametrize(
    "table",
    [
        TUTORIAL.replace(HEADER, "File Name,WIDTH,Height,Label,x_min,y_min,X-Max,YMAX\n"),
        "".join(",".join(["7", *reversed(line.split(","))]) + "\n" for line in TUTORIAL.splitlines()),
        "Labels of May\n\n" + TUTORIAL,
        TUTORIAL.replace("c.jpg", HEADER + "c.jpg"),
        TUTORIAL.replace("c.jpg", "\ufeff" + HEADER + "c.jpg"),
        TUTORIAL.replace("class", "name"),
        TUTORIAL.replace(",", ";"),
        TUTORIAL.replace("100,40,cat", "40.5,16,cat"),
        "image_path,x1,y1,x2,y2,class_name\n" + RETINANET,
        RETINANET.replace("\na.jpg", "\n.\\a.jpg").replace("a.jpg,10", "./a.jpg,10"),
        OPEN_IMAGES.replace("a,x", "a.jpg,x").replace("/m/01", "cat"),
        OPEN_IMAGES.replace("Source", "ClassName").replace("xclick,/m/01", "cat,/m/7").replace("xclick", "Möwe"),
    ],
)
def test_columns_go_by_their_names(tmp_path, table):
    assert frames(build(make(tmp_path, table), tmp_path / "out")) == FRAMES


def test_a_group_is_a_crowd_and_an_unknown_flag_is_none(tmp_path):
    first = records(build(make(tmp_path, OPEN_IMAGES, "LabelName,DisplayName\n" + DESCRIPTIONS), tmp_path / "out"))[0]
    assert first["image/object/is_crowd"] == [0, 1]


@pytest.mark.parametrize(
    ("table", "descriptions", "warning", "box"),
    [
        (OPEN_IMAGES, None, "classes such as /m/01 keep their ids", ("/m/01", 10, 4, 50.5, 20)),
        (OPEN_IMAGES, "/m/01,Bat\n/m/02,Bat\n", "are both called 'Bat'", ("Bat", 10, 4, 50.5, 20)),
        (HEADER + "a.jpg,100,40,cat,0.1,0.1,0.5,1\n", None, "read as fractions", ("cat", 10, 4, 50, 40)),
        ("a.jpg,1,1,9,9,12\n", None, "RetinaNet's: image, xmin, ymin, xmax, ymax, class", ("12", 1, 1, 9, 9)),
        ("ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,1,9,2,8\n", None, "read as pixels", ("cat", 1, 2, 9, 8)),
    ],
)
def test_a_choice_is_told(tmp_path, table, descriptions, warning, box):
    assert warning in run("build", make(tmp_path, table, descriptions), "-o", tmp_path / "out").stderr
    assert frames(tmp_path / "out/csv_train")["a.jpg"][0] == box


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"b.jpg,100,40,cat,1,x,5,5", "the top edge is 'x', which is not a finite number"),
        (b"b.jpg,100,40,cat,1,1,nan,5", "the right edge is 'nan'"),
        (b"b.jpg,100,40,cat,,,,", "the left edge is ''"),
        (b'b.jpg,100,40,cat,1,1,"1,250",5', "the right edge is '1,250', which can be read in two ways"),
        (b"b.jpg,100,40,cat,1,5,1,5,5", "the row has 9 fields, but the table has 8"),
        (b"b.jpg,100", "the row has 2 fields"),
        (b"b.jpg,100,40,,1,1,5,5", "the box has no class"),
        (b"b.jpg,100,40,M\xf6we,1,1,5,5", "the class is not UTF-8 text"),
        (b"b.jpg,100,40," + b"x" * 1001 + b",1,1,5,5", "the class name is longer than 1000 bytes"),
        (b'b.jpg,100,40,"c"at,1,1,5,5', "column 4: text follows the closing quote"),
        (b"b.jpg,200,40,cat,1,1,5,5", "an earlier row gives the image another size"),
        (b"b.jpg,99.5,40,cat,1,1,5,5", "the size of the image is not in whole numbers"),
    ],
    ids=range(12),
)
def test_a_bad_row_costs_its_frame_only(tmp_path, row, cause):
    source = make(tmp_path, TUTORIAL.encode() + row + b"\n")
    assert f"_annotations.csv:6: {cause}" in refusal(source, tmp_path / "out")
    folder = build(source, tmp_path / "skipped", on_error="skip")
    assert frames(folder) == {name: boxes for name, boxes in FRAMES.items() if name != "b.jpg"}
    assert counts(folder)["dropped"] == {"bad_frame": 2}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (b'b.jpg,100,40,"cat,1,1,5,5\na.jpg,100,40,cat,1,1,5,5\n', "a quote is left open"),
        (b'b.jpg,100,40,"cat,1,1,5,5\na.jpg,100,40,cat",1,1,5,5\n', "a quote is left open"),
        (b"\xe4.jpg,100,40,cat,1,1,5,5\n", "the image's name is not UTF-8 text"),
        (b"b.jpg," + b" " * 300 + b"\n", "the record is longer than the limit of 200 bytes (limits.line_bytes)"),
    ],
    ids=range(4),
)
def test_what_may_cost_any_frame_a_box_cannot_be_skipped(tmp_path, rows, cause):
    source = make(tmp_path, TUTORIAL.encode() + rows)
    said = refusal(source, tmp_path / "out", on_error="skip", limits={"line_bytes": 200})
    assert f"_annotations.csv:6: {cause}" in said


def test_a_row_without_an_image_is_counted(tmp_path):
    folder = build(make(tmp_path, TUTORIAL + ",100,40,cat,1,1,5,5\n"), tmp_path / "out")
    assert counts(folder)["unmatched"] == {"labels_without_image": 1}
    assert [note["place"] for note in notes(folder)] == ["line 6"]


def test_a_class_may_be_a_number(tmp_path):
    assert frames(build(make(tmp_path, "a.jpg,10,4,50,20,3\n"), tmp_path / "out")) == {"a.jpg": [("3", 10, 4, 50, 20)]}


def test_a_stated_size_is_checked(tmp_path):
    assert "says 200x40" in refusal(make(tmp_path, TUTORIAL.replace("100", "200")), tmp_path / "out")


@pytest.mark.parametrize(
    "table",
    [
        "image,x,y,w,h,class\n" + RETINANET,
        "image,class,x1,y1,x2,y2,x3,y3,x4,y4\na.jpg,cat,1,1,5,1,5,5,1,5\n",
        "image,class,score,xmin,ymin,xmax,ymax\na.jpg,cat,0.9,1,1,5,5\n",
        "a.jpg,cat,1,1,5,5\n",
        "image,class,Confidence,xmin,ymin,xmax,ymax\na.jpg,cat,0.9,1,1,5,5\n",
        "image,class,conf,xmin,ymin,xmax,ymax\na.jpg,cat,0.9,1,1,5,5\n",
        "a.jpg,0,0.5,0.5,0.2,0.2\n",
    ],
)
def test_other_tables_are_not_misread(tmp_path, table):
    refusal(make(tmp_path, table), tmp_path / "out", on_error="skip")
    assert not list(tmp_path.glob("out/*/*.tfrecord"))


@pytest.mark.parametrize(
    ("name", "frame_counts", "box_counts"),
    [("box_csv/playing_cards", (67, 17), (143, 39)), ("open_images/voc100_decimal_comma", (100, 10), (273, 45))],
)
def test_real_sets_with_some_of_their_pictures(tmp_path, name, frame_counts, box_counts):
    found = counts(build(real_data(f"data/{name}"), tmp_path / "out", on_error="skip"))
    assert (found["frames_read"], found["frames_written"]) == frame_counts
    assert (found["boxes_read"], found["boxes_written"]) == box_counts


def with_pictures(tmp_path, folder, table, name_of):
    """A copy of a set's tables, with a blank picture for each first field."""
    for path in folder.glob("*.csv"):
        write(tmp_path / "data" / path.name, path.read_bytes())
    blank = image_bytes(noise(1, 1).repeat(640, 0).repeat(640, 1)[..., 0] > 0)
    for name in {row[0] for row in csv.reader((folder / table).read_text().splitlines())} - {"ImageID"}:
        write(tmp_path / "data/images" / name_of(name), blank)
    return records(build(tmp_path / "data", tmp_path / "out"))


def test_real_retinanet_labels(tmp_path):
    found = with_pictures(
        tmp_path, real_data("data/box_csv/roboflow_retinanet_no_header/test"), "_annotations.csv", str
    )
    classes = Counter(box[0] for record in found for box in objects(record))
    assert (len(found), classes) == (85, {"with_mask": 431, "without_mask": 55, "mask_weared_incorrect": 16})


def test_real_open_images_labels(tmp_path):
    folder = real_data("data/open_images/official_subset")
    found = with_pictures(tmp_path, folder, "test-annotations-bbox.csv", "{}.jpg".format)
    classes = Counter(box[0] for record in found for box in objects(record))
    assert (len(found), list(classes.values()), classes["Human foot"]) == (2281, [464] * 6, 464)
    assert sum(sum(record["image/object/is_crowd"]) for record in found) == 104


def test_a_point_among_semicolons_may_mark_thousands(tmp_path):
    said = refusal(make(tmp_path, "a.jpg;500;4;1.250;700;cat\n"), tmp_path / "out")
    assert "the right edge is '1.250', which can be read in two ways" in said


def test_fractions_have_no_thousands(tmp_path):
    found = frames(build(make(tmp_path, "a.jpg;0.125;0.250;0.500;0.750;cat\n"), tmp_path / "out"))
    assert found == {"a.jpg": [("cat", 12.5, 10, 50, 30)]}


def test_an_id_keeps_its_dot(tmp_path):
    source = make(tmp_path, "image_id,class,xmin,ymin,xmax,ymax\na.001,cat,1,1,9,9\n")
    assert "a.001" in refusal(source, tmp_path / "out")
    write(source / "train/a.001.png", image_bytes(noise(40, 100)))
    assert list(frames(build(source, tmp_path / "out"))) == ["a.001.png"]


def with_splits(column, *splits):
    rows = TUTORIAL.splitlines()
    return "".join(f"{row},{split}\n" for row, split in zip(rows, (column, *splits), strict=True))


@pytest.mark.parametrize("column", ["split", "Subset", "set"])
def test_a_column_names_the_splits(tmp_path, column):
    run("build", make(tmp_path, with_splits(column, "train", "test", "test", "train")), "-o", tmp_path / "out")
    found = frames(tmp_path / "out/csv_train"), frames(tmp_path / "out/csv_test")
    assert (list(found[0]), found[0] | found[1]) == (["a.jpg"], FRAMES)


def test_a_row_without_a_split_is_named(tmp_path):
    said = refusal(make(tmp_path, with_splits("split", "train", "", "test", "train")), tmp_path / "out")
    assert "_annotations.csv:3: some images have a `subset` and some have none" in said
