import pytest
from support import build, counts, image_bytes, manifest, noise, objects, records, refusal, run, write

JPEG = image_bytes(noise(40, 100), "jpeg")
ROW, BOX = "1 0.2 0.5 0.2 0.5\n", (10, 10, 30, 30)
YAML = "train: images/train\nnames: [cat, 개]\n"


def make(root, files):
    for name, contents in files.items():
        write(root / name, contents)
    return root


def ultralytics(root, label=ROW, yaml=YAML):
    return make(
        root, {"data.yaml": yaml, "images/train/a.jpg": JPEG, "images/train/b.jpg": JPEG, "labels/train/a.txt": label}
    )


@pytest.mark.parametrize(
    ("row", "more"),
    [
        ("\ufeff\r\n1.0\t0.2  0.5 0.2 5e-1\r\n\r\n", ""),
        ("1 0.2 0.5 0.2 0.5 0.93", ""),
        ("1 0.1 0.5 0.2 0.25 0.3 0.75", ""),
        ("1 0.2 0.5 0.2 0.5 0.9 0.9 2 0 0 0", "kpt_shape: [2, 3]"),
        ("1 0.2 0.5 0.2 0.5 0.9 0.9 0.1 0.1", "kpt_shape: [2, 2]"),
    ],
    ids=["messy", "score", "polygon", "pose", "pose of odd length"],
)
def test_each_kind_of_row_gives_its_box(tmp_path, row, more):
    found = records(build(ultralytics(tmp_path / "data", row, YAML + more), tmp_path / "out"))
    assert [objects(record) for record in found] == [[("개", *BOX)], []]


@pytest.mark.parametrize(
    "files",
    [
        {
            "data.yaml": "train: ../train/images\ntest: ../test/images\nnc: 2\nnames: ['a', 'b']",
            "train/images/x.jpg": JPEG,
            "train/labels/x.txt": ROW,
        },
        {
            "set.yml": "path: sub\ntrain: [images]\nnames: {1: b, 0: a}\ndownload: touch ran",
            "sub/images/deep/x.JPG": JPEG,
            "sub/labels/deep/x.TXT": ROW,
        },
        {
            "data.yaml": "path: /gone\ntrain: t.txt\nnames: [a, b]",
            "t.txt": ".\\images\\x.jpg\r\n",
            "images/x.jpg": JPEG,
            "labels/x.txt": ROW,
        },
        {
            "obj.data": "classes = 2\ntrain  = data/t.txt\nnames=data/o.names",
            "o.names": "a\r\nb\r\n",
            "t.txt": "data/obj/x.jpg",
            "obj/x.jpg": JPEG,
            "obj/x.txt": ROW,
        },
        {"classes.txt": "a\nb", "x.jpg": JPEG, "x.txt": ROW, "._x.jpg": b"junk", "Thumbs.db": b"junk"},
        {"labels/classes.txt": "a\nb", "images/x.jpg": JPEG, "labels/x.txt": ROW},
    ],
    ids=["roboflow", "path", "list", "darknet", "labelimg", "bare"],
)
def test_layouts(tmp_path, files):
    run("build", make(tmp_path / "set", files), cwd=tmp_path)
    (folder,) = (tmp_path / "out").iterdir()
    assert (folder.name, [objects(record) for record in records(folder)]) == ("yolo_train", [[("b", *BOX)]])
    assert not counts(folder)["unmatched"] and not list(tmp_path.rglob("ran"))


def test_cvat_names_its_splits_after_its_subsets(tmp_path):
    source = ultralytics(tmp_path / "data", yaml="Train: Train.txt\nnames:\n  0: a\n  1: b\npath: .")
    write(source / "Train.txt", "data/images/train/a.jpg\n")
    folder = build(source, tmp_path / "out")
    assert (folder.name, objects(records(folder)[0])) == ("yolo_Train", [("b", *BOX)])


def test_unnamed_classes_keep_their_numbers(tmp_path):
    source = make(tmp_path / "data", {"images/val/x.jpg": JPEG, "labels/val/x.txt": "10" + ROW[1:] + "2" + ROW[1:]})
    folder = build(source, tmp_path / "out", layout="tensors", size=[8, 8])
    assert "the numbers are the names" in run("build", source, "--dry-run").stderr
    assert manifest(folder)["classes"] == [str(number) for number in range(11)]
    assert records(folder)[0]["bboxes"][:2, 4].tolist() == [10, 2]


@pytest.mark.parametrize(
    ("label", "yaml", "message"),
    [
        ("\n2" + ROW[1:], YAML, "a.txt:2: class id 2 has no name"),
        ("cat" + ROW[1:], YAML, "starts with 'cat', not a class number"),
        ("1 0.2 0.5 0.2", YAML, "the row has 4 fields"),
        ("1 0.2 0.5 0.2 0.5 0.9 0.9 2", YAML, "key points need `kpt_shape`"),
        ("1 20 20 20 20", YAML, "not pixels"),
        ("1,2,3,4,1,4,0,0", "", "data.yaml: it names no `train`"),
        (ROW, YAML.replace("names: ", "names:\u00a0"), "no-break space"),
        (ROW, YAML + "nc: 3", "data.yaml:3: nc: it is 3, but there are 2 names"),
        (ROW, YAML.replace("images/train", "../pictures"), "tried '../pictures', 'pictures'"),
    ],
)
def test_faults_are_named(tmp_path, label, yaml, message):
    assert message in refusal(ultralytics(tmp_path / "data", label, yaml), tmp_path / "out")


def test_misplaced_labels_do_not_pass_for_background(tmp_path):
    source = ultralytics(tmp_path / "data")
    (source / "labels").rename(source / "annotations")
    assert "looked for labels/train/a.txt and images/train/a.txt" in refusal(source, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_image_in_train_and_val_is_warned_of(tmp_path):
    source = ultralytics(tmp_path / "data", yaml=YAML + "val: val.txt")
    write(source / "val.txt", f"{source}/images/train/a.jpg")
    assert (
        "1 frame is in both yolo_train and yolo_val"
        in run("build", source / "data.yaml", "-o", tmp_path / "out").stderr
    )
