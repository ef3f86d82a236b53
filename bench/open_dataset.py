"""Opens a large YOLO dataset without building it, and times the way to the first shuffled batch."""

import io
import os
import random
import statistics
import subprocess
import sys
from pathlib import Path

import harness
from PIL import Image

# COCO has 80 classes, and 7.3 boxes in a frame.
FRAMES, BOXES, CLASSES = harness.scaled(100_000), 7, 80
# ext4 allows a file 65,000 names.
NAMES_PER_FILE = 50_000
OPEN = f"""
import re, sys, time, detrec
start = time.perf_counter()
batches = detrec.load(sys.argv[1], 32, split="train", shuffle=True, size=(64, 64))
first = next(iter(batches))
print(time.perf_counter() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
assert len(batches) == {-(-FRAMES // 32)} and (first["num_boxes"] == {BOXES}).all()
"""


def write_dataset(root: Path) -> Path:
    """The images are links to one file, and each frame has a label file of its own."""
    rng = random.Random(0)
    image = io.BytesIO()
    Image.new("RGB", (640, 480), "teal").save(image, "jpeg")
    for folder in ("images", "labels"):
        (root / folder / "train").mkdir(parents=True)
    for number in range(FRAMES):
        path = root / f"images/train/{number:012}.jpg"
        if number % NAMES_PER_FILE == 0:
            path.write_bytes(image.getvalue())
        else:
            os.link(root / f"images/train/{number - number % NAMES_PER_FILE:012}.jpg", path)
        rows = [[rng.uniform(0.25, 0.5) for _ in range(4)] for _ in range(BOXES)]
        text = "".join(f"{rng.randrange(CLASSES)} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for x, y, w, h in rows)
        (root / f"labels/train/{number:012}.txt").write_text(text)
    (root / "data.yaml").write_text(f"train: images/train\nnames: {[f'class {i}' for i in range(CLASSES)]}\n")
    return root / "data.yaml"


def open_once(path: Path) -> tuple[float, float]:
    environment = os.environ | {"PYTHONPATH": str(harness.COMMAND.parent / "python")}
    seconds, peak_kib = subprocess.check_output([sys.executable, "-c", OPEN, path], env=environment).split()
    return float(seconds), int(peak_kib) * 1024 / 1e6


def main() -> None:
    with harness.scratch_folder() as scratch:
        path = write_dataset(scratch)
        os.sync()
        times, peaks = zip(*(open_once(path) for _ in range(harness.ROUNDS)), strict=True)
    seconds = statistics.median(times)
    harness.table(
        [f"{FRAMES:,} frames with {BOXES} boxes each", "Milliseconds", "Peak MB"],
        [["`detrec.load`", 1000 * seconds, max(peaks)]],
    )
    harness.verdict("to the first shuffled batch", seconds, 3, " s", at_most=True)
    harness.verdict("peak memory", max(peaks), 100, " MB", at_most=True)


if __name__ == "__main__":
    main()
