import json
from collections import Counter
from xml.etree import ElementTree

import pytest
from support import (
    build,
    counts,
    image_bytes,
    manifest,
    noise,
    notes,
    objects,
    real_data,
    records,
    refusal,
    run,
    tree,
    write,
)

JPEG = image_bytes(noise(80, 100), "jpeg")
BOX = '<box label="café" xtl="10" ytl="8" xbr="50.5" ybr="40"><attribute name="age">3</attribute></box>'
MASK = '<mask label="dog" rle="5, 2, 2, 1, 6" left="20" top="10" width="4" height="4"/>'
META = """<version>1.1</version><meta><task><name>pets</name><labels>
<label><name>dog</name><attributes><attribute><name>age</name></attribute></attributes></label>
<label><name>nose</name><parent>dog</parent></label><label><name>unused</name></label><label><name>café</name></label>
</labels></task></meta>"""


def image(*shapes, name="a.jpg", more=""):
    return "\n".join([f'<image id="0" name="{name}" width="100" height="80" {more}>', *shapes, "</image>"])


def document(*images):
    """The first image is in line 5, and its shapes follow one to a line."""
    return "\n".join([f"<annotations>{META}", *images, "</annotations>"])


def make(root, contents, images=("a.jpg",)):
    for name in images:
        write(root / "images" / name, JPEG)
    return write(root / "annotations.xml", contents).parent


@pytest.mark.parametrize(
    ("shape", "edges"),
    [
        ('box xtl="30" ytl="35" xbr="70" ybr="45"', (30, 35, 70, 45)),
        ('box xtl="30" ytl="35" xbr="70" ybr="45" rotation="90.00"', (45, 20, 55, 60)),
        ('box xtl="30" ytl="35" xbr="70" ybr="45" rotation="330"', (30.179, 25.67, 69.821, 54.33)),
        ('polygon points="10.5,30;20,8; 50 , 40;"', (10.5, 8, 50, 40)),
        ('ellipse cx="50" cy="40" rx="20" ry="5"', (30, 35, 70, 45)),
        ('ellipse cx="50" cy="40" rx="7" ry="1" rotation="45"', (45, 35, 55, 45)),
        ('mask rle="5, 2, 2, 1, 6" left="20" top="10" width="4" height="4"', (21, 11, 23, 13)),
        ('mask rle="3, 2, 7" left="20" top="10" width="4" height="3"', (20, 10, 24, 12)),
        ('mask rle="0, 12" left="20" top="10" width="4" height="3"', (20, 10, 24, 13)),
    ],
)
def test_each_shape_gives_its_box(tmp_path, shape, edges):
    folder = build(make(tmp_path / "data", document(image(f'<{shape} label="dog"/>'))), tmp_path / "out")
    assert objects(records(folder)[0]) == [("dog", *edges)]


def test_labels_declare_the_classes_in_order(tmp_path):
    contents = document(image(BOX, BOX.replace("café", "ant")), image(name="night/b.jpg"))
    folder = build(make(tmp_path / "data", contents, ["a.jpg", "night/b.jpg"]), tmp_path / "out")
    assert (folder.name, manifest(folder)["classes"]) == ("cvat_train", ["dog", "unused", "café", "ant"])
    assert [record["image/object/class/label"] for record in records(folder)] == [[3, 4], []]


def test_what_gives_no_box_is_counted_and_noted(tmp_path):
    skeleton = '<skeleton label="dog"><points label="nose" points="1,1"/></skeleton>'
    shapes = '<tag label="day"/>', '<polyline label="dog" points="1,1;9,9"/>', skeleton, BOX
    folder = build(make(tmp_path / "data", document(image(*shapes))), tmp_path / "out")
    assert (counts(folder)["boxes_read"], counts(folder)["unmatched"]) == (1, {"tags": 1, "shapes_without_box": 2})
    assert [(note["place"], note["detail"]) for note in notes(folder)] == [
        ("line 6", "a <tag> gives no box"),
        ("line 7", "a <polyline> gives no box"),
        ("line 8", "a <skeleton> gives no box"),
    ]


def test_subsets_are_splits(tmp_path):
    contents = document(image(BOX, more='subset="Train"'), image(MASK, more='subset="Test"'))
    run("build", make(tmp_path / "data", contents, ["Train/a.jpg", "Test/a.jpg"]), "-o", tmp_path / "out")
    found = {folder.name: [objects(record) for record in records(folder)] for folder in tmp_path.glob("out/cvat_*")}
    assert found == {"cvat_Train": [[("café", 10, 8, 50.5, 40)]], "cvat_Test": [[("dog", 21, 11, 23, 13)]]}


PLAIN = document(image(BOX, MASK))


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff\r\n<?xml version='1.0' encoding='utf-8'?>" + PLAIN.replace("\n", "\r\n"),
        ("<?xml version='1.0' encoding='windows-1252'?>" + PLAIN).encode("cp1252"),
        PLAIN.encode("utf-16"),
        "<!-- <b>pets</b> -->" + PLAIN.replace("\n", "").replace('"10"', "' 10.0 '").replace("é", "&#233;"),
        PLAIN.replace("box", "Box").replace("xtl", "XTL"),
    ],
    ids=["bom", "cp1252", "utf-16", "spacing", "case"],
)
def test_the_way_it_is_saved_changes_nothing(tmp_path, saved):
    assert tree(build(make(tmp_path / "a", saved), tmp_path / "out a")) == tree(
        build(make(tmp_path / "b", PLAIN), tmp_path / "out b")
    )


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (PLAIN.replace("50.5", "50,5"), ":6: xbr is '50,5'"),
        (PLAIN.replace('ybr="40"', ""), ":6: ybr is ''"),
        (PLAIN.replace('label="café"', ""), ":6: the <box> has no `label`"),
        (PLAIN.replace("1, 6", "1, 5"), ":7: the mask's `rle` is not runs that add up to its 4x4 pixels"),
        (PLAIN.replace("1, 6", "1, 7"), ":7: the mask's `rle`"),
        (document(image('<polygon label="dog" points="1,2;3"/>')), ":6: the polygon's `points`"),
        (document(image('<polygon label="dog"/>')), ":6: the polygon's `points`"),
        (PLAIN.replace('"100"', '"wide"'), ":5: width is 'wide'"),
        (PLAIN.replace('"100"', '"200"'), "annotations.xml says 200x80"),
        (PLAIN.replace('name="a.jpg"', ""), ":5: the <image> has no `name`"),
        (PLAIN.replace("unused", "x" * 1001), ":3: the class name is longer than 1000 bytes"),
        (document(f'<track id="0" label="dog">{BOX}</track>'), ':5: a <track> makes this "CVAT for video"'),
        (document(image(), BOX), ":7: <box> is not read here"),
        (document(image(more='subset="val"'), image()), ":7: some images have a `subset` and some have none"),
        (document(*(image(more=f'subset="s{i}"') for i in range(101))), "more than 100 subsets"),
        (document(), "it has no <image>"),
        (PLAIN[:-20], ":8: not valid XML"),
        ("<!DOCTYPE annotations SYSTEM 'secret.txt'>" + PLAIN, ":1: a DOCTYPE that declares or loads entities"),
        ("<!DOCTYPE annotations [<!ENTITY a 'b'>]>" + PLAIN, ":1: a DOCTYPE that declares or loads entities"),
    ],
    ids=lambda value: value[-30:],
)
def test_faults_are_named(tmp_path, contents, message):
    assert message in refusal(make(tmp_path / "data", contents), tmp_path / "out")


def test_a_bad_shape_costs_only_its_frame(tmp_path):
    contents = document(image(BOX.replace("50.5", "nan"), MASK), image(BOX, name="b.jpg"))
    folder = build(make(tmp_path / "data", contents, ["a.jpg", "b.jpg"]), tmp_path / "out", on_error="skip")
    assert (counts(folder)["boxes_written"], counts(folder)["dropped"]) == (1, {"bad_frame": 2})


@pytest.mark.parametrize(
    ("name", "frames", "boxes", "written"), [("voc100", 100, 273, 45), ("urban_masks", 20, 313, 9)]
)
def test_real_sets(tmp_path, name, frames, boxes, written):
    source = real_data(f"data/cvat/{name}")
    report = json.loads(run("build", source, "-o", tmp_path / "out", "--json", "--set", "on_error=skip").stdout)
    (found,) = [folder["counts"] for folder in report["folders"]]
    assert (found["frames_read"], found["boxes_read"], found["boxes_written"]) == (frames, boxes, written)
    root = ElementTree.parse(source / "annotations.xml").getroot()
    assert found["unmatched"].get("tags", 0) == len(root.findall("image/tag"))
    present = [image for image in root.iter("image") if (source / "images" / image.get("name")).exists()]
    assert found["by_class"] == Counter(
        shape.get("label") for image in present for shape in image if shape.tag != "tag"
    )


def test_a_path_with_a_split_word_overrules_a_lone_subset_without(tmp_path):
    for split, name in ("train", "a.jpg"), ("test", "b.jpg"):
        write(tmp_path / "data/images" / name, JPEG)
        write(tmp_path / f"data/{split}.xml", document(image(BOX, name=name, more='subset="default"')))
    run("build", tmp_path / "data", "-o", tmp_path / "out")
    found = {
        folder.name: [record["image/filename"] for record in records(folder)] for folder in tmp_path.glob("out/c*")
    }
    assert found == {"cvat_train": [b"a.jpg"], "cvat_test": [b"b.jpg"]}


def test_fractions_are_scaled(tmp_path):
    source = make(tmp_path / "data", document(image('<box label="dog" xtl=".1" ytl=".1" xbr=".5" ybr=".5"/>')))
    assert objects(records(build(source, tmp_path / "out"))[0]) == [("dog", 10, 8, 50, 40)]
