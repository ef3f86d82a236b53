"""Each runs in a process of its own: JAX's threads would be in the way of the tests that fork."""

import re
import subprocess
import sys

import rectangles
from support import ROOT, run


def test_a_few_steps_of_the_detector_lower_its_loss(tmp_path):
    run("sample", tmp_path / "streets", "--frames", 40)
    command = [sys.executable, ROOT / "examples/train_yolo.py", tmp_path / "streets", "--steps", "30"]
    said = subprocess.check_output(command, text=True)
    first, last = map(float, re.findall(r"loss ([\d.]+)", said))
    assert last < 0.8 * first and float(re.search(r"AP50 ([\d.]+)", said)[1]) > 0


def test_a_few_steps_of_fine_tuning_lower_detrs_loss(tmp_path):
    run("sample", streets := tmp_path / "streets", "--frames", 8)
    command = [
        sys.executable,
        ROOT / "examples/finetune_detr.py",
        streets,
        streets,
        "--steps",
        "12",
        "--longest",
        "320",
    ]
    said = subprocess.check_output(command, text=True)
    first, last = map(float, re.findall(r"loss ([\d.]+)", said))
    # Twelve steps teach it too little for a score worth checking.
    assert last < first and "AP50" in said


def test_batches_pass_to_jax(tmp_path):
    code = """
import detrec, jax, sys
batch = detrec.load(sys.argv[1], 2, size=(32, 32), targets=True)[0]
arrays = jax.device_put({key: rows for key, rows in batch.items() if key != "frame_id"})
assert (jax.jit(lambda given: given["image"] * 2)(arrays) == batch["image"] * 2).all()
"""
    subprocess.run([sys.executable, "-c", code, rectangles.make(tmp_path, 2)], check=True)
