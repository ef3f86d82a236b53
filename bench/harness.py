"""What the benchmarks share."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ROOT / "build/release/detrec"
CORES = len(os.sched_getaffinity(0))


def real_data(name: str) -> Path:
    root = os.environ.get("DETREC_TEST_DATA")
    if not root:
        sys.exit("The benchmarks run on real data: set DETREC_TEST_DATA to the folder that holds data/.")
    return Path(root).resolve() / name


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Under build/, since /tmp may be memory, where a sync costs nothing."""
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as folder:
        yield Path(folder)


def link_kitti(root: Path, frames: int) -> Path:
    """A KITTI object set of `frames` frames, which are links to the real ones in turn."""
    real = real_data("data/kitti/object/training")
    stems = sorted(path.stem for path in (real / "image_2").glob("*.png"))
    for folder, ending in (("image_2", ".png"), ("label_2", ".txt")):
        (root / "training" / folder).mkdir(parents=True)
        for number in range(frames):
            link = root / "training" / folder / f"{number:06}{ending}"
            link.symlink_to(real / folder / (stems[number % len(stems)] + ending))
    return root


def clear(folder: Path) -> None:
    """Removes an earlier output, and lets the disk settle so that the next run does not pay for it."""
    shutil.rmtree(folder, ignore_errors=True)
    os.sync()


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def run_detrec(*arguments: object, before_start: Callable[[], None] | None = None) -> Usage:
    """Runs the command, start-up included.

    GNU time stands between, because a child's peak memory would start from that of this large process.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        subprocess.run(
            ["time", "-o", report.name, "-f", "%U %S %M", COMMAND, *map(str, arguments), "--quiet"], check=True
        )
        seconds = time.perf_counter() - start
        user, system, peak_kib = map(float, report.read().split())
        return Usage(seconds, user + system, peak_kib * 1024 / 1e6)


def verdict(what: str, measured: float, target: float, unit: str = "x", at_most: bool = False) -> None:
    met = measured <= target if at_most else measured >= target
    bound = "at most" if at_most else "at least"
    print(f"{what}: {measured:.1f}{unit} (target: {bound} {target:g}{unit}) {'met' if met else 'MISSED'}")
