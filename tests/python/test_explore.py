import json
import os
import signal
import threading
import time

import pytest
import rectangles
from foreign import frame, framed
from support import run, write

import detrec


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return rectangles.make(tmp_path_factory.mktemp("set"), 16, layout="tensors", size=[64, 96], targets={})


def printed(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_the_calls_give_what_the_commands_give(tmp_path, folder):
    sheet, page = tmp_path / "시트.png", tmp_path / "page.html"
    found = detrec.show(folder, sheet, targets=True, count=3, skip=1, seed=5, classes="Van", columns=3, width=400)
    drawn = sheet.read_bytes()
    flags = ["--targets", "-n", 3, "--skip", 1, "--seed", 5, "--class", "Van", "--columns", 3, "--width", 400]
    assert found == printed("show", folder, "-o", sheet, *flags) and drawn == sheet.read_bytes()
    assert [entry["id"] for entry in detrec.show(folder, sheet, ids=[b"000003", "000001"])["frames"]] == [
        "000001",
        "000003",
    ]

    found, written = detrec.report(folder, page, size=(32, 96), fit="crop"), page.read_bytes()
    assert found == printed("report", folder, "-o", page, "--size", "32x96", "--fit", "crop")
    assert written == page.read_bytes()

    found = detrec.anchors(folder, 4, size=(32, 64), fit="stretch", strides=[8, 32], seed=2)
    assert found == printed(
        "anchors", folder, "-k", 4, "--size", "32x64", "--fit", "stretch", "--strides", "8,32", "--seed", 2
    )


def test_errors(tmp_path, folder):
    with pytest.raises(detrec.NotFoundError):
        detrec.report(tmp_path / "absent", tmp_path / "a.html")
    with pytest.raises(detrec.NotFoundError, match="names"):
        detrec.show(folder, tmp_path / "a.png", label_map=tmp_path / "names.pbtxt")
    for arguments in (
        {"size": 416},
        {"size": (0, 32)},
        {"count": 0},
        {"strides": [0]},
        {"fit": "squash"},
        {"seed": -1},
    ):
        with pytest.raises(detrec.InvalidArgumentError):
            detrec.anchors(folder, **arguments)
    assert not list(tmp_path.iterdir())


def test_another_thread_runs_and_can_interrupt(tmp_path):
    path = write(tmp_path / "a.record", framed(frame("a", [("cat", 0, 0, 1, 1)] * 2000, b"")) * 400)
    (out := tmp_path / "out").mkdir()

    def interrupt():
        while not list(out.iterdir()):
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt, daemon=True)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        detrec.report(path, out / "a.html")
    thread.join()
    assert not list(out.iterdir())
