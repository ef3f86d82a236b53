"""Each write, sync, rename and allocation of a small build fails in turn."""

import itertools
import shutil
import subprocess

import pytest
from support import BUILD, COMMAND, SANITIZED, make_kitti, run, settings, tree

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer wants these calls for itself")


@pytest.mark.parametrize(
    "values", [{"layout": "tensors", "targets": {}}, {"compression": "gzip"}], ids=["tensors", "encoded"]
)
@pytest.mark.parametrize("call", ["write", "fsync", "rename", "allocation"])
def test_a_failure_is_reported_and_a_rerun_mends_it(tmp_path, call, values):
    source, out = make_kitti(tmp_path / "data", [[("Car", 10, 10, 130, 30)]] * 3), tmp_path / "out"
    command = (
        "build",
        source,
        "-o",
        out,
        "--threads",
        "1",
        "--quiet",
        *settings(values | {"size": [32, 64], "shard_size": 2, "on_error": "skip"}),
    )
    run(*command)
    clean = tree(out / "kitti_training")
    for number in itertools.count(1):
        shutil.rmtree(out)
        environment = {"LD_PRELOAD": BUILD / "tests/unit/libfail_nth.so", "FAIL_CALL": call, "FAIL_AT": str(number)}
        done = subprocess.run([COMMAND, *command], env=environment, capture_output=True, text=True)
        if "injected" not in done.stderr:
            break
        # Some memory is only wanted, not needed, such as a buffer for sorting.
        assert (done.returncode, "error: " in done.stderr) in [(1, True), *[(0, False)] * (call == "allocation")], (
            number
        )
        assert tree(out / "kitti_training") == clean or (done.returncode and not (out / "kitti_training").exists()), (
            number
        )
        run(*command)
        assert [tree(folder) for folder in out.iterdir()] == [clean], number
    assert number > 8
