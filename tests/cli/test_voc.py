import pytest
from support import build, counts, image_bytes, manifest, noise, notes, objects, records, refusal, run, tree, write

JPEG = image_bytes(noise(40, 100), "jpeg")


def thing(name, left, top, right, bottom, more=""):
    edges = f"<xmin>{left}</xmin><ymin>{top}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax>"
    return f"<object><name>{name}</name>{more}<bndbox>{edges}</bndbox></object>\n"


def xml(*things, width=100, height=40, filename="stale.jpg"):
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return f"<annotation>\n<filename>{filename}</filename>{size}\n{''.join(things)}</annotation>\n"


CAT = xml(thing("café", 11, 6, 30.5, 20))


def make(root, contents=CAT, image=JPEG):
    write(root / "Annotations/a.xml", contents)
    write(root / "JPEGImages/a.jpg", image)
    return root


def test_pixels_count_from_one_and_parts_are_no_objects(tmp_path):
    part = thing("head", 1, 1, 5, 5).replace("object>", "part>")
    source = make(tmp_path / "data", xml(thing("man", 11, 6, 30.5, 20, part)))
    assert objects(records(build(source, tmp_path / "a"))[0]) == [("man", 10, 5, 30.5, 20)]
    assert objects(records(build(source, tmp_path / "b", **{"datasets.voc.origin": 0}))[0]) == [
        ("man", 11, 6, 30.5, 20)
    ]


def test_overhang_zero_width_and_xmin_zero_are_counted(tmp_path):
    folder = build(
        make(tmp_path / "data", xml(thing("a", 91, 1, 102, 9), thing("a", 11, 1, 10, 9), thing("a", 0, 1, 9, 9))),
        tmp_path / "out",
    )
    assert objects(records(folder)[0]) == [("a", 90, 0, 100, 9), ("a", 0, 0, 9, 9)]
    assert [(note["place"], note["reason"]) for note in notes(folder)] == [
        ("line 3", "clipped"),
        ("line 4", "no_area"),
        ("line 5", "clipped"),
    ]
    assert (counts(folder)["repaired"], counts(folder)["dropped"]) == ({"clipped": 2}, {"no_area": 1})


def test_a_stated_size_that_is_not_the_images(tmp_path):
    small = image_bytes(noise(10, 10))
    source = make(tmp_path / "data", xml(thing("a", 5, 4, 8, 9), width=40, height=30), small)
    assert "the image is 10x10, but Annotations/a.xml says 40x30" in refusal(source, tmp_path / "out")
    for rule, box in {"scale": ("a", 1, 1, 2, 3), "keep": ("a", 4, 3, 8, 9)}.items():
        folder = build(source, tmp_path / rule, **{"datasets.voc.size_mismatch": rule})
        assert objects(records(folder)[0]) == [box] and sum(counts(folder)["frames_repaired"].values()) == 1
    (record,) = records(build(make(source, xml(width=0, height=0), small), tmp_path / "zero"))
    assert (record["image/width"], record["image/height"], record["image/format"]) == (10, 10, b"png")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff\r\n<?xml version='1.0' encoding='utf-16'?>" + CAT.replace("\n", "\r\n"),
        ("<?xml version='1.0' encoding='ISO-8859-1'?>" + CAT).encode("latin-1"),
        CAT.encode("utf-16"),
        CAT.replace(">11<", ">\n\t11.0 <").replace("café", " <![CDATA[caf]]>&#233;<!-- c -->\n"),
        CAT.replace("xmin", "XMin").replace("<annotation>", "<!DOCTYPE annotation><annotation verified='yes'>"),
    ],
    ids=["bom", "latin-1", "utf-16", "spacing", "case"],
)
def test_the_way_it_is_saved_changes_nothing(tmp_path, saved):
    assert tree(build(make(tmp_path / "a", saved), tmp_path / "out a")) == tree(
        build(make(tmp_path / "b"), tmp_path / "out b")
    )


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (CAT.replace("<ymax>20</ymax>", ""), "a.xml:3: the object has no <ymax>"),
        (CAT.replace("30.5", "30,5"), "a.xml:3: xmax is '30,5'"),
        (CAT.replace("</bndbox>", "</bndbox><bndbox/>"), "a second <bndbox>"),
        (CAT.replace("<object>", "<all><object>").replace("</object>", "</object></all>"), "not directly inside"),
        ("", "a.xml:1: not valid XML: no element found"),
        (CAT[:-10], "a.xml:4: not valid XML"),
        ("<!DOCTYPE a [<!ENTITY x SYSTEM 'secret.txt'>]>" + CAT.replace("café", "&x;"), "entities is not read"),
        (xml("<a>" * 200 + "</a>" * 200), "limits.depth"),
    ],
    ids=["edge", "comma", "two boxes", "wrapped", "empty", "cut", "entity", "deep"],
)
def test_faults_are_named(tmp_path, contents, message):
    assert message in refusal(make(tmp_path / "data", contents), tmp_path / "out")


def test_images_are_found_by_stem_then_by_filename(tmp_path):
    for name, contents in {
        "IMG.JPG": JPEG,
        "IMG.xml": CAT,
        "real.jpg": JPEG,
        "b.xml": xml(filename="C:\\x\\real.jpg"),
        "lone.jpg": JPEG,
        "._IMG.jpg": b"junk",
        "._IMG.xml": b"junk",
        "Thumbs.db": b"junk",
        "classes.txt": "a",
    }.items():
        write(tmp_path / "data/valid" / name, contents)
    folder = build(tmp_path / "data", tmp_path / "out")
    assert (folder.name, [record["image/filename"] for record in records(folder)]) == (
        "voc_valid",
        [b"IMG.JPG", b"real.jpg"],
    )
    assert [(note["file"], note["reason"]) for note in notes(folder)] == [("valid/lone.jpg", "images_without_labels")]
    (tmp_path / "data/valid/real.jpg").unlink()
    assert "no image in valid/ has this file's stem, and none is called 'real.jpg'" in refusal(
        tmp_path / "data", tmp_path / "again"
    )


def test_image_sets(tmp_path):
    top = tmp_path / "data/VOCdevkit/VOC2012"
    for name in ("a", "sub/b", "c", "unlisted"):
        write(top / f"Annotations/{name}.xml", xml(thing(name, 1, 1, 9, 9)))
        write(top / f"JPEGImages/{name}.jpg", JPEG)
    for name, text in {
        "train": "sub/b\r\na",
        "val": "c\n",
        "trainval": "a\nc\n",
        "cat_train": "a -1\n",
        "test": "z\n",
    }.items():
        write(top / f"ImageSets/Main/{name}.txt", text)
    warnings = run("build", tmp_path / "data", "-o", tmp_path / "out").stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        f"voc_VOC2012_{name}" for name in ("train", "trainval", "val")
    ]
    assert (
        "1 XML files are in no list" in warnings
        and "'VOC2012_test' has no labels" in warnings
        and "in both" not in warnings
    )
    train = build(top, tmp_path / "one", "--split", "train")
    assert [objects(record)[0][0] for record in records(train)] == ["sub/b", "a"]
    assert manifest(train)["classes"] == ["a", "c", "sub/b"]
