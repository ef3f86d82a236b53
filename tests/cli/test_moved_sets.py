"""Real sets, moved, wrapped, renamed and with spoilt paths, give the same frames or a message, never other frames."""

import json
import os
import random
import re
import shutil
import subprocess

import pytest
from support import COMMAND, SANITIZED, objects, real_data, records

SETS = [
    "kitti/object",
    "kitti/tracking",
    "coco/cvat_10",
    "voc/voc2012_10",
    "voc/cvat_10",
    "voc/labelimg_raccoon",
    "yolo/darknet_cvat_10",
    "yolo/coco8",
    "labelme/voc_rectangles",
    "cvat/voc100",
    "box_csv/playing_cards",
    "obb/dota8",
    "tfrecord/roboflow_chess",
]
SEEDS = 2 if SANITIZED else 12
PICTURE = re.compile(r"[\w/.-]+\.(?:jpg|png)\b", re.IGNORECASE)


def frames(source, out):
    """Each split's pictures with their boxes, or None where the build is refused."""
    command = [COMMAND, "build", source, "-o", out, "--set", "on_error=skip", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    if done.returncode:
        assert done.returncode in (1, 2) and "detrec: error: " in done.stderr, done.stderr
        return None
    folders = [out / folder["path"] for folder in json.loads(done.stdout)["folders"]]
    found = sorted(sorted((r["image/encoded"], objects(r)) for r in records(folder)) for folder in folders)
    shutil.rmtree(out)
    return found


def subfolders(root):
    return sorted(path for path in root.iterdir() if path.is_dir())


def wrap(root, draw):
    inner = root.rename(root.with_name("inner"))
    place = root.joinpath(*draw.choices(["export", "My Data", "v2", "labels"], k=draw.randint(1, 3)))
    place.parent.mkdir(parents=True)
    inner.rename(place)
    (root / "README.md").write_text("A dataset.\n")
    shutil.copytree(place, root / "__MACOSX" / place.name, symlinks=True)


def rename(root, draw):
    for folder in subfolders(root):
        if draw.random() < 0.6:
            folder.rename(folder.with_name(draw.choice([folder.name.upper(), f"{folder.name}_2", f"my {folder.name}"])))


def move(root, draw):
    if folders := subfolders(root):
        (root / "unpacked").mkdir()
        folder = draw.choice(folders)
        folder.rename(root / "unpacked" / folder.name)


def spoil_paths(root, draw):
    spoil = draw.choice(
        [
            lambda path: f"/home/owner/work/{path}",
            lambda path: f"C:/old/{path.rpartition('/')[2]}",
            lambda path: path.upper(),
            lambda path: f"{path[:-4]}.bmp",
        ]
    )
    for file in sorted(root.rglob("*")):
        if file.suffix not in (".json", ".xml", ".csv", ".yaml", ".data") and file.name != "train.txt":
            continue
        text = PICTURE.sub(lambda match: spoil(match[0]), file.read_text())
        text = re.sub(r"^((?:train|val|names) *[:=] *)(?=\w)", r"\1/content/drive/", text, flags=re.MULTILINE)
        file.unlink()
        file.write_text(text)


def add_lookalikes(root, draw):
    """Other pictures under the same names, as a tool's previews and masks are."""
    pictures = sorted(path for path in root.rglob("*") if PICTURE.fullmatch(path.name))
    previews = root / draw.choice(["a_previews", "vis/out"])
    previews.mkdir(parents=True)
    ending = draw.choice([None, ".webp"])
    for picture in pictures:
        (previews / picture.name).with_suffix(ending or picture.suffix).write_bytes(picture.read_bytes() + b"\0")


@pytest.mark.parametrize("name", SETS)
def test_the_same_frames_or_a_message(tmp_path, name):
    source = real_data(f"data/{name}")
    expected, built = frames(source, tmp_path / "out"), 0
    for seed in range(SEEDS):
        draw, root = random.Random(f"{name} {seed}"), tmp_path / str(seed) / "set"
        shutil.copytree(source, root, copy_function=os.symlink)
        for path in [root, *root.rglob("*/")]:
            path.chmod(0o755)
        changes = [change for change in (spoil_paths, rename, move, add_lookalikes, wrap) if draw.random() < 0.45]
        for change in changes:
            change(root, draw)
        found = frames(root, tmp_path / "out")
        assert found is None or found == expected, f"seed {seed}: {[change.__name__ for change in changes]}"
        assert found is not None or set(changes) - {wrap, spoil_paths}, f"seed {seed} is refused"
        built += found is not None
    assert SANITIZED or built >= SEEDS // 4
