"""Input past each limit is refused by name, in little memory, and the caller can move the limit."""

import gzip
import json
import os
import struct
import zlib

import pytest
from oversized import (
    ENDLESS,
    LONG,
    MOST_BOXES,
    capped,
    framed_length,
    png_header,
    stretched,
)
from support import build, counts, image_bytes, kitti_row, noise, refusal, run, settings, tree, write

IMAGE = image_bytes(noise(8, 8))
KITTI_ROW = kitti_row("Car", 1, 1, 5, 5)
OBJECT = "<object><name>a</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></object>\n"
COCO = '{"images": [{"id": 1, "file_name": "0.png"}], "categories": [{"id": 1, "name": "a"}], "annotations": [\n'
POLYGONS = "gtFine/train/a/0_gtFine_polygons.json"

# The image, the label file, and that file's start, its rows with what goes between them, and its end.
FORMATS = {
    "kitti": ("image_2/0.png", "label_2/0.txt", "", KITTI_ROW, "", ""),
    "kitti_tracking": ("image_02/0/0.png", "label_02/0.txt", "", "0 0 " + KITTI_ROW, "", ""),
    "yolo": ("images/0.png", "labels/0.txt", "", "0 .5 .5 .2 .2\n", "", ""),
    "voc": ("JPEGImages/0.png", "Annotations/0.xml", "<annotation>", OBJECT, "", "</annotation>"),
    "coco": ("0.png", "instances_a.json", COCO, '{"image_id": 1, "category_id": 1, "bbox": [1, 1, 4, 4]}', ",", "]}"),
    "cvat": (
        "images/0.png",
        "annotations.xml",
        '<annotations><image name="0.png">',
        '<box label="a" xtl="1" ytl="1" xbr="5" ybr="5"/>',
        "\n",
        "</image></annotations>",
    ),
    "csv": ("0.png", "train.csv", "", "0.png,1,1,5,5,a\n", "", ""),
    "dota": ("images/0.png", "labelTxt/0.txt", "", "1 1 5 1 5 5 1 5 a 0\n", "", ""),
    "labelme": ("0.png", "0.json", '{"shapes": [', '{"label": "a", "points": [[1, 1], [5, 1], [5, 5]]}', ",\n", "]}"),
    "cityscapes": (
        "leftImg8bit/train/a/0_leftImg8bit.png",
        POLYGONS,
        '{"objects": [',
        '{"label": "car", "polygon": [[1, 1], [5, 5]]}',
        ",\n",
        "]}",
    ),
}


def make(root, kind, boxes=1):
    image, labels, start, row, between, end = FORMATS[kind]
    write(root / "data" / image, IMAGE)
    write(root / "data" / labels, start + between.join([row] * boxes) + end)
    return root / "data"


def configure(root, kind, **values):
    config = {"output": "out", "datasets": {"set": {"path": "data", "format": kind}}} | values
    return write(root / "detrec.yaml", json.dumps(config))


def refused(*arguments, status=1):
    return run(*arguments, status=status, preexec_fn=capped).stderr


def build_refused(root, kind, status=1, **values):
    return refused("build", configure(root, kind, **values), "--threads", "2", status=status)


@pytest.mark.parametrize("kind", FORMATS)
def test_too_many_boxes(tmp_path, kind):
    make(tmp_path, kind, MOST_BOXES + 1)
    assert "more boxes in one frame than the limit of 100000 (limits.boxes)" in build_refused(tmp_path, kind)


@pytest.mark.parametrize("kind", FORMATS)
def test_boxes_over_the_limit_are_counted_when_their_frame_is_skipped(tmp_path, kind):
    source = make(tmp_path, kind, 7)
    assert counts(build(source, tmp_path / "out", limits={"boxes": 7}))["boxes_read"] == 7
    config = configure(tmp_path, kind, on_error="skip", classes=["a", "Car", "car", "0"], limits={"boxes": 3})
    found = json.loads(run("build", config, "--dry-run", "--json").stdout)["folders"][0]["counts"]
    assert (found["boxes_read"], found["dropped"]) == (7, {"bad_frame": 7})


@pytest.mark.parametrize("kind, name", [("kitti", "Car"), ("coco", '"a"'), ("voc", ">a<"), ("cvat", '"a"')])
def test_too_long_a_class_name(tmp_path, kind, name):
    path = make(tmp_path, kind) / FORMATS[kind][1]
    write(path, path.read_text().replace(name, name[0] + "x" * 1001 + name[-1]))
    assert "the class name is longer than 1000 bytes" in build_refused(tmp_path, kind)


@pytest.mark.parametrize(
    "kind, name",
    [
        *[(kind, FORMATS[kind][1]) for kind in FORMATS if kind not in ("coco", "csv")],
        ("voc", "ImageSets/Main/train.txt"),
        ("voc", "labelmap.txt"),
        ("yolo", "classes.txt"),
        ("yolo", "data.yaml"),
        ("tfrecord", "label_map.pbtxt"),
    ],
)
def test_an_endless_line(tmp_path, kind, name):
    if kind == "tfrecord":
        write(tmp_path / "data/a.tfrecord", "")
    else:
        make(tmp_path, kind)
    start = FORMATS[kind][2] if kind == "cvat" else "x"  # CVAT's file is known by its start.
    os.truncate(write(tmp_path / "data" / name, start), ENDLESS)
    said = build_refused(tmp_path, kind)
    assert name in said and "(limits.line_bytes)" in said


def test_endless_lists_of_frames(tmp_path):
    source = make(tmp_path, "yolo")
    os.truncate(write(source / "list.txt", "0\n0\nx"), ENDLESS)
    message = "list.txt:3: the line is longer than the limit of 67108864 bytes (limits.line_bytes)"
    assert message in refused("build", source, *settings({"datasets.yolo.splits.a.list": str(source / "list.txt")}))
    write(source / "data.yaml", "train: list.txt")
    assert message in build_refused(tmp_path, "yolo")


def test_an_endless_json_string(tmp_path):
    path = make(tmp_path, "coco") / "instances_a.json"
    stretched(path, COCO + '{"note": "', b'a \\" in a string')
    message = "instances_a.json:2: a value is longer than the limit of 67108864 bytes (limits.line_bytes)"
    assert message in build_refused(tmp_path, "coco")
    write(tmp_path / "records/a.tfrecord", "")
    for name in ("tfr_config.txt", "detrec.json"):
        path = path.rename(tmp_path / "records" / name)
        assert f"{name}:2: a value is longer than the limit" in refused("info", tmp_path / "records")
    path.unlink()


def test_long_json_strings_and_lines_within_the_limit_are_read(tmp_path):
    source = make(tmp_path, "coco", 20000)
    text = (source / "instances_a.json").read_text()
    name = 'a "b\\' * 200_000
    write(source / "instances_a.json", text.replace('"a"', f'"a", "supercategory": {json.dumps(name)}'))
    assert counts(build(source, tmp_path / "out", limits={"line_bytes": 1_400_100}))["boxes_read"] == 20000
    assert "limits.line_bytes" in refusal(source, tmp_path / "other", limits={"line_bytes": len(name) - 1})


def test_a_segmentation_of_any_size_takes_no_memory(tmp_path):
    path = make(tmp_path, "coco", 2) / "instances_a.json"
    bulk = '"segmentation": {"counts": [' + "1," * 8_000_000 + '1], "size": {"segmentation": []}}, "bbox"'
    write(path, path.read_text().replace('"bbox"', bulk, 1))
    report = json.loads(run("build", path, "--dry-run", "--json", "--threads", "2", preexec_fn=capped).stdout)
    assert report["folders"][0]["counts"]["dropped"] == {"duplicate": 1}
    write(path, '"segmentation": [[1, 1, 5, 5]]'.join(path.read_text().rsplit('"bbox": [1, 1, 4, 4]', 1)))
    report = json.loads(run("build", path, "--dry-run", "--json", "--threads", "2", preexec_fn=capped).stdout)
    assert report["folders"][0]["counts"]["dropped"] == {"duplicate": 1}


def nested(depth):
    return "[" * depth + "]" * depth


# The file, and its text with a value that is spread over lines, or with a certain depth in all.
DOCUMENTS = {
    "coco": ("instances_a.json", lambda value, depth: COCO + f'], "x": "{value}", "y": {nested(depth - 1)}}}'),
    "cityscapes": (POLYGONS, lambda value, depth: f'{{"objects": [],\n"x": "{value}",\n"y": {nested(depth - 1)}}}'),
    "labelme": (
        "0.json",
        lambda value, depth: f'{{"shapes": [], "imagePath": "0.png", "x": "{value}", "y": {nested(depth - 1)}}}',
    ),
    "voc": (
        "Annotations/0.xml",
        lambda value, depth: f"<annotation>{'<a>' * (depth - 1)}{value}{'</a>' * (depth - 1)}</annotation>",
    ),
    "cvat": (
        "annotations.xml",
        lambda value, depth: (
            f"<annotations><meta>{'<a>' * (depth - 2)}{value}{'</a>' * (depth - 2)}</meta>"
            '<image name="0.png"/></annotations>'
        ),
    ),
    "yolo": ("data.yaml", lambda value, depth: f"train: images\nx: '{value}'\ny: {nested(depth - 1)}"),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_depth_and_length_can_be_moved(tmp_path, kind):
    name, text = DOCUMENTS[kind]
    path = make(tmp_path, kind) / name

    def builds(**limits):
        return run("build", configure(tmp_path, kind, limits=limits, classes=["a"]), "--dry-run")

    write(path, text("", 128))
    builds()
    for depth in (10**6, 129):
        write(path, text("", depth))
        assert "nested deeper than the limit of 128 (limits.depth)" in build_refused(tmp_path, kind)
    builds(depth=129)
    write(path, text("x" * 500, 2))
    builds(line_bytes=520)
    assert "the limit of 499 bytes (limits.line_bytes)" in build_refused(tmp_path, kind, limits={"line_bytes": 499})


def test_depth_in_configs_sidecars_and_label_maps(tmp_path):
    deep, message = nested(10**6), "nested deeper than the limit of 128"
    assert message in refused("build", write(tmp_path / "config.yaml", "output: " + deep), status=2)
    write(tmp_path / "data/a.tfrecord", "")
    write(tmp_path / "data/label_map.pbtxt", "item {" * 10**6)
    assert message in build_refused(tmp_path, "tfrecord")
    assert "limit of 500 (limits.depth)" in build_refused(tmp_path, "tfrecord", limits={"depth": 500})
    for name in ("tfr_config.txt", "detrec.json"):
        assert f"{name}:1: {message}" in refused("info", write(tmp_path / "data" / name, deep).parent)


def test_an_endless_config(tmp_path):
    os.truncate(write(tmp_path / "config.yaml", "output: x"), ENDLESS)
    assert "config.yaml: the file is larger than the limit" in refused("build", tmp_path / "config.yaml", status=2)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
MERGES = LAUGHS[: LAUGHS.index("a5:")] + "b: " + "{<<: " * 120 + "{c: [*a4, *a4, *a4]}" + "}" * 120
ECHOES = f"a: &a {'x' * 10**6}\nnames: [{'*a, ' * 90_000}]"


@pytest.mark.parametrize("text", [LAUGHS, MERGES, ECHOES], ids=["values", "merges", "bytes"])
def test_yaml_bombs(tmp_path, text):
    write(make(tmp_path, "yolo") / "data.yaml", text)
    assert "aliases expand too far" in build_refused(tmp_path, "yolo")
    assert "aliases expand too far" in refused("build", write(tmp_path / "config.yaml", text), status=2)


@pytest.mark.parametrize(
    "doctype",
    [
        "[<!ENTITY e0 'ha'>" + "".join(f"<!ENTITY e{i + 1} '{f'&e{i};' * 10}'>" for i in range(9)) + "]",
        "[<!ENTITY e9 SYSTEM 'secret.txt'>]",
        "[<!ENTITY % outside SYSTEM 'secret.txt'> %outside;]",
        "SYSTEM 'secret.txt'",
    ],
    ids=["bomb", "general", "parameter", "dtd"],
)
def test_xml_entities(tmp_path, doctype):
    labels = make(tmp_path, "voc") / "Annotations"
    write(labels / "secret.txt", "<!ENTITY e9 'secret'>")
    write(
        labels / "0.xml", f"<!DOCTYPE annotation {doctype}><annotation>{OBJECT.replace('>a<', '>&e9;<')}</annotation>"
    )
    assert "0.xml:1: a DOCTYPE that declares or loads entities is not read" in build_refused(tmp_path, "voc")


SIDE = 16385
HUGE_IMAGES = {
    "png": png_header(SIDE, SIDE),
    "jpeg": b"\xff\xd8\xff\xc0\0\x0b\x08" + struct.pack(">2H", SIDE, SIDE) + b"\1\1\x11\0\xff\xda\0\2",
    "bmp": b"BM" + struct.pack("<8x2I2i2H24x", 54, 40, SIDE, SIDE, 1, 24),
    "webp": b"RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0" + (SIDE - 1).to_bytes(3, "little") * 2,
}


@pytest.mark.parametrize("kind", HUGE_IMAGES)
def test_too_many_pixels(tmp_path, kind):
    path = write(make(tmp_path, "kitti") / "image_2/0.png", HUGE_IMAGES[kind])
    message = "0.png: 16385x16385 pixels are over the limit of 268435456 (limits.image_pixels)"
    assert message in build_refused(tmp_path, "kitti")
    if kind != "webp":  # Whose header states the file's size.
        os.truncate(path, SIDE * SIDE * 3)
        assert message in build_refused(tmp_path, "kitti")


@pytest.mark.parametrize("height, width", [(1, 2**28), (2**28, 1)])
def test_too_long_a_side(tmp_path, height, width):
    write(make(tmp_path, "kitti") / "image_2/0.png", png_header(height, width))
    assert "a side is over the limit of 1000000" in build_refused(tmp_path, "kitti", size=[8, 8])


def test_too_many_pixels_of_ids_or_of_output(tmp_path):
    write(make(tmp_path, "cityscapes") / POLYGONS.replace("polygons.json", "instanceIds.png"), HUGE_IMAGES["png"])
    assert "(limits.image_pixels)" in build_refused(tmp_path, "cityscapes")
    assert "(limits.image_pixels)" in build_refused(tmp_path, "cityscapes", status=2, size=[SIDE, SIDE])


def test_too_large_a_record_to_write(tmp_path):
    os.truncate(make(tmp_path, "kitti") / "image_2/0.png", 2**30 + 1)
    assert "over the limit of 1073741824 (limits.record_bytes)" in build_refused(tmp_path, "kitti")
    values = {"layout": "tensors", "size": [8, 8], "max_boxes": 2**30}
    assert "(limits.record_bytes)" in build_refused(tmp_path, "kitti", status=2, **values)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress], ids=["plain", "gzip", "zlib"])
def test_too_large_a_record_to_read(tmp_path, pack):
    path = write(tmp_path / "data/a.tfrecord", pack(framed_length(2**30 + 1) + bytes(2**20)))
    message = "record 0 at offset 0: a length of 1073741825 bytes is over the limit of 1073741824"
    assert message in refused("info", path) and message in refused("cat", path)
    assert message in build_refused(tmp_path, "tfrecord")
    assert "truncated" in build_refused(tmp_path, "tfrecord", limits={"record_bytes": 2**30 + 1})


def test_an_endless_row_of_a_table(tmp_path):
    path = write(tmp_path / "table.csv.gz", gzip.compress(b"a,b\n1,2\n3,") + LONG)
    said = refused("split", path, "-o", tmp_path / "out", "--shards", "1")
    assert "table.csv.gz:3: the record is longer than the limit of 67108864 bytes" in said


def test_a_box_too_thin_for_a_float_is_dropped(tmp_path):
    source = make(tmp_path, "yolo")
    write(source / "labels/0.txt", "0 .5 .5 1e-9 .2\n0 .5 .5 .2 1e-9\n0 .5 .5 1e-6 .2")
    found = counts(build(source, tmp_path / "out"))
    assert (found["boxes_written"], found["dropped"]) == (1, {"no_area": 2})


def test_no_name_leads_a_write_outside_the_output(tmp_path):
    root = tmp_path / "a/b"
    source = make(root, "coco")
    text = (source / "instances_a.json").read_text()
    write(source / "instances_a.json", text.replace('"0.png"', '"../data/0.png"').replace('"a"', '"../../class"'))
    before = tree(tmp_path)
    for values in ({"datasets.coco.splits": {"x/../../../up": {}}}, {"datasets": {"../up": {"path": str(source)}}}):
        assert "cannot name a folder" in refusal(source, root / "out", status=2, **values)
    folder = build(source, root / "out")
    described = json.loads((folder / "detrec.json").read_text())
    described["shards"][0]["name"] = "../../data/0.png"
    write(folder / "detrec.json", json.dumps(described))
    assert "is not the name of a file in the folder" in refused("info", folder)
    build(source, root / "out", "--force")
    assert {name: data for name, data in tree(tmp_path).items() if not name.startswith("a/b/out/")} == before
