"""`report --near-duplicates` and `--fail-on`."""

import json

import numpy as np
import pytest
from PIL import Image
from scenes import COPIES, jpeg, scene
from support import image_bytes, real_data, run, write


def dataset(root, **splits):
    for split, files in splits.items():
        for number, file in enumerate(files):
            write(root / f"images/{split}/{number:03}.jpg", file)
            write(root / f"labels/{split}/{number:03}.txt", "0 .5 .5 .4 .4")
    return root


def report(path, tmp_path, *flags, status=0):
    return json.loads(run("report", path, "-o", tmp_path / "report.html", "--json", *flags, status=status).stdout)


def groups(found):
    return [[member["record"] for member in group] for group in found["near_duplicates"]]


@pytest.mark.parametrize("kind", COPIES)
def test_copies_of_real_pictures_are_found_and_nothing_else(tmp_path, kind):
    files = sorted(real_data("data/coco/train2017_50/train2017").iterdir())
    copies = [COPIES[kind](Image.open(file)) for file in files]
    source = dataset(tmp_path / "set", train=[file.read_bytes() for file in files], val=copies)
    found = groups(report(source, tmp_path, "--near-duplicates"))
    assert all(group == [group[0]] * 2 for group in found) and len(found) >= 0.95 * len(files)


@pytest.mark.parametrize(
    "values", [None, {"compression": "gzip"}, {"layout": "tensors", "size": [64, 64], "fit": "stretch"}], ids=str
)
def test_each_kind_of_copy_is_found_in_a_dataset_or_in_records(tmp_path, values):
    copies = [make(scene(number)) for number, make in enumerate(COPIES.values())]
    train = [*(jpeg(scene(number)) for number in range(8)), jpeg(scene(7)), jpeg(scene(6), 70)]
    path = dataset(tmp_path / "set", train=train, val=copies)
    if values:
        run("build", path, "-o", tmp_path / "out", *(f"--set={key}={value}" for key, value in values.items()))
    found = report(tmp_path / "out" if values else path, tmp_path, "--near-duplicates")
    assert groups(found) == [[0, 0], [1, 1], [2, 2], [6, 9]]
    counts = {each["kind"]: (each["level"], each["count"]) for each in found["findings"]}
    assert counts["shared_near_duplicate"] == ("problem", 3) and counts["near_duplicate"] == ("warning", 1)
    page = (tmp_path / "report.html").read_text()
    assert page[page.index('id="near"') : page.index('id="suspicious"')].count("<figure>") == 8


def test_flat_striped_and_broken_pictures_are_near_nothing(tmp_path):
    stripes = [np.tile(np.arange(64, dtype=np.uint8)[:, None, None] * step, (1, 64, 3)) for step in (2, 3)]
    flat = [np.full((64, 64, 3), grey, np.uint8) for grey in (0, 90, 255)]
    whole = [image_bytes(np.asarray(scene(number))) for number in range(2)]
    broken = [file[:100] + bytes(200) + file[300:] for file in whole]
    source = dataset(tmp_path / "set", train=[*map(image_bytes, stripes + flat), *broken])
    assert groups(report(source, tmp_path, "--near-duplicates")) == []


def test_fail_on_sets_the_exit_status_and_still_writes(tmp_path):
    source = dataset(tmp_path / "set", train=[jpeg(scene(0))] * 2, val=[jpeg(scene(0), 50)])
    assert "near_duplicates" not in report(source, tmp_path, "--fail-on", "problem")
    assert report(source, tmp_path, "--fail-on", "warning", status=1)["frames"] == 3
    (tmp_path / "report.html").unlink()
    done = run("report", source, "-o", tmp_path / "report.html", "--near-duplicates", "--fail-on", "problem", status=1)
    assert (
        "has a problem: Near-duplicates in more than one split" in done.stderr and (tmp_path / "report.html").exists()
    )
    assert "not on 'note'" in run("report", source, "-o", tmp_path / "a.html", "--fail-on", "note", status=2).stderr
