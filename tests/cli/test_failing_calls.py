"""Each write, sync, rename and allocation of a small build fails in turn."""

import itertools
import json
import shutil
import subprocess

import pytest
from support import BUILD, COMMAND, SANITIZED, image_bytes, make_kitti, noise, run, settings, tree, write

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer wants these calls for itself")

PRELOAD = {"LD_PRELOAD": BUILD / "tests/unit/libfail_nth.so"}
CAUSES = {
    "write": "No space left",
    "fsync": "Input/output error",
    "rename": "Input/output error",
    "allocation": "memory",
}


def kitti(root):
    return make_kitti(root, [[("Car", 10, 10, 130, 30)]] * 3)


def coco(root):
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(3)]
    for image in images:
        write(root / image["file_name"], image_bytes(noise(16, 16), "jpeg"))
    boxes = [{"image_id": number, "category_id": 1, "bbox": [1, 1, 20, 9], "segmentation": []} for number in (0, 2, 9)]
    labels = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "cat"}]}
    return write(root / "instances_train.json", json.dumps(labels)).parent


def sweep(call, source, out, values, old=None):
    """With `old`, each run is forced to replace the folder that is in there. Gives the number of calls."""
    # Skipping is the harder case: no failure may pass for a bad frame.
    values = values | {"size": [32, 64], "shard_size": 2, "on_error": "skip"}
    command = ("build", source, "-o", out, "--threads", "1", "--quiet", *settings(values), *["--force"] * bool(old))
    run(*command)
    (final,) = out.iterdir()
    clean = tree(final)
    whole = [clean, tree(old / final.name)] if old else [clean]
    mended = []
    for number in itertools.count(1):
        shutil.rmtree(out, ignore_errors=True)
        if old:
            shutil.copytree(old, out)
        environment = PRELOAD | {"FAIL_CALL": call, "FAIL_AT": str(number)}
        done = subprocess.run([COMMAND, *command], env=environment, capture_output=True, text=True)
        said = f"{call} {number}: {done.stderr}"
        injected = "injected" in done.stderr
        # Some memory is only wanted, not needed, such as a buffer for sorting.
        if not injected or (call == "allocation" and done.returncode == 0):
            assert done.returncode == 0 and tree(final) == clean, said
        else:
            assert done.returncode == 1 and CAUSES[call] in done.stderr.partition("error: ")[2], said
            assert not final.exists() or tree(final) in whole, said
            assert not old or any(tree(folder) in whole for folder in out.iterdir()), said
            # Most failures leave what an earlier one did, and a rerun depends on nothing else.
            left = sorted(out.rglob("*")), tree(out)
            if left in mended:
                continue
            mended.append(left)
            run(*command, env=PRELOAD)
        assert list(out.iterdir()) == [final] and tree(final) == clean, said
        if not injected:
            return number - 1


@pytest.mark.parametrize(
    "make, values",
    [(kitti, {"layout": "tensors", "targets": {}}), (kitti, {"compression": "gzip"}), (coco, {"compression": "gzip"})],
    ids=["tensors", "encoded", "coco"],
)
@pytest.mark.parametrize("call", CAUSES)
def test_a_failure_is_reported_and_a_rerun_mends_it(tmp_path, call, make, values):
    assert sweep(call, make(tmp_path / "data"), tmp_path / "out", values) >= 8


@pytest.mark.parametrize("call", ["write", "fsync", "rename"])
def test_a_failed_replacement_leaves_the_old_folder_or_the_new(tmp_path, call):
    source = kitti(tmp_path / "data")
    run("build", source, "-o", tmp_path / "old")
    assert sweep(call, source, tmp_path / "out", {}, old=tmp_path / "old") >= 8
