"""Configs and folders of format 1, as its first release wrote them. The fixtures are never regenerated."""

import json
import shutil

import pytest
from support import ROOT, records, run, settings, tree

FIXTURES = ROOT / "tests/fixtures/format1"


@pytest.mark.parametrize(
    ("layout", "key", "wanted"),
    [("tensors", "bboxes", [[0.5, 0.375, 0.75, 0.5, 0], [0] * 5]), ("encoded", "image/object/bbox/xmax", [0.625])],
)
def test_a_stored_folder_opens_and_is_still_current(tmp_path, layout, key, wanted):
    root = shutil.copytree(FIXTURES, tmp_path / "copy")
    folder = root / layout / "tiny_training"
    described = json.loads(run("info", folder, "--json").stdout)
    assert (described["length"], described["classes"], described["counts"]["boxes_read"]) == (2, ["Car", "Van"], 3)
    assert json.loads(run("cat", folder, "--json", "--limit", 1).stdout)[key] == wanted
    assert "current, so skipped" in run("build", root / f"{layout}.yaml").stdout
    # Other bytes from the same input would need a new output revision.
    run("build", root / f"{layout}.yaml", "--force")
    assert tree(root) == tree(FIXTURES) and len(records(folder)) == 2


def test_a_stored_folder_with_shapes_is_read_and_still_current(tmp_path):
    root = shutil.copytree(FIXTURES, tmp_path / "copy")
    run("verify", root / "shapes/tiny_train")
    report = json.loads(run("report", root / "shapes/tiny_train", "-o", tmp_path / "report.html", "--json").stdout)
    assert report["shapes"] == {"masks": 2, "keypoints": 1, "oriented": 1, "occluded": 1}
    assert "current, so skipped" in run("build", root / "shapes.yaml").stdout
    run("build", root / "shapes.yaml", "--force")
    assert tree(root) == tree(FIXTURES)


ENCODED = {"layout": "encoded", "channels": None, "targets": None}
CHOICES = {
    "fit": "letterbox stretch",
    "interpolation": "linear",
    "channels": "rgb",
    "overflow": "largest fail",
    "empty_frames": "keep",
    "on_error": "fail",
    "compression": "none",
    "image_format": "jpeg png",
    "check_images": "structure",
    "datasets.tiny.exif": "apply",
    "datasets.tiny.size_mismatch": "fail keep",
    "datasets.tiny.difficult": "keep",
}


def test_every_key_and_choice_is_still_taken():
    changes = [{}] + [ENCODED | {key: choice} for key, choices in CHOICES.items() for choice in choices.split()]
    for values in changes:
        done = run("build", FIXTURES / "every_key.yaml", "--dry-run", "--json", *settings(values))
        assert json.loads(done.stdout)["folders"][0]["counts"]["frames_read"] == 2, values
