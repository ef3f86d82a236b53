"""Builds and loads 48-megapixel photographs on 64 threads, and measures the peak memory."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import harness
from PIL import Image

SIZE, THREADS, FRAMES, MOST_MB = (8000, 6000), 64, harness.scaled(80), 1500
FORMATS: dict[str, tuple[str, dict[str, Any]]] = {
    "JPEG": (".jpg", {"quality": 92}),
    "Progressive JPEG": (".jpg", {"progressive": True}),
    "PNG": (".png", {}),
}
LOAD = f"""
import re, sys, detrec
batches = detrec.load(sys.argv[1], 2, shuffle=True, size=(640, 640), image="uint8", threads={THREADS})
assert sum(batch["num_boxes"].sum() for batch in batches) == {FRAMES}
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def photograph() -> Image.Image:
    """Real frames side by side, so that the files have the size that a camera's do."""
    tiles = sorted(harness.real_data("data/kitti/object/training/image_2").glob("*.png"))
    picture = Image.new("RGB", SIZE)
    corners = [(x, y) for y in range(0, SIZE[1], 370) for x in range(0, SIZE[0], 1220)]
    for number, corner in enumerate(corners):
        picture.paste(Image.open(tiles[number % len(tiles)]), corner)
    return picture


def write_dataset(root: Path, file: Path) -> Path:
    for folder in ("images", "labels"):
        (root / folder / "train").mkdir(parents=True)
    for number in range(FRAMES):
        os.link(file, root / f"images/train/{number}{file.suffix}")
        (root / f"labels/train/{number}.txt").write_text("0 .5 .5 .5 .5\n")
    (root / "classes.txt").write_text("street\n")
    return root


def load_mb(path: Path) -> float:
    environment = os.environ | {"PYTHONPATH": str(harness.COMMAND.parent / "python")}
    return int(subprocess.check_output([sys.executable, "-c", LOAD, path], env=environment)) * 1024 / 1e6


def measure(file: Path) -> list[float]:
    with harness.scratch_folder() as scratch:
        source = write_dataset(scratch / "data", file)
        build = "build", source, "--threads", THREADS, "-o"
        resized = harness.run_detrec(*build, scratch / "resized", "--set", "size=[640, 640]").peak_mb
        whole = harness.run_detrec(*build, scratch / "whole").peak_mb
        return [resized, whole, load_mb(source), load_mb(scratch / "whole/yolo_train")]


def main() -> None:
    picture, rows, peak = photograph(), [], 0.0
    with harness.scratch_folder() as scratch:
        for name, (ending, options) in FORMATS.items():
            picture.save(file := scratch / f"{name}{ending}", **options)
            peaks = measure(file)
            peak = max(peak, *peaks)
            rows.append([f"{name} of {file.stat().st_size / 1e6:.0f} MB", *peaks])
    title = f"Peak MB for {FRAMES} pictures (one round)"
    harness.table([title, "Build, resized", "Build, unchanged", "Load the dataset", "Load its records"], rows)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    harness.verdict(f"the most, on a machine with {memory / 2**30:.0f} GB", peak, MOST_MB, " MB", at_most=True)


if __name__ == "__main__":
    main()
