"""What the benchmarks share. They print Markdown, which run.py can copy to docs/performance.md.

QUICK=1 in the environment makes one round on a tenth of the data. That tries a script out, and measures nothing.
"""

import mmap
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ROOT / "build/release/detrec"
CORES = len(os.sched_getaffinity(0))
QUICK = os.environ.get("QUICK") == "1"
ROUNDS = int(os.environ.get("ROUNDS", 1 if QUICK else 3))
SECONDS = 0.3 if QUICK else 1.5


def scaled(amount: int) -> int:
    return amount // 10 if QUICK else amount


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
        command = ["time", "-o", report.name, "-f", "%U %S %M", str(COMMAND), *map(str, arguments), "--quiet"]
        subprocess.run(command, check=True, preexec_fn=before_start)
        seconds = time.perf_counter() - start
        user, system, peak_kib = map(float, report.read().split())
        return Usage(seconds, user + system, peak_kib * 1024 / 1e6)


def bare_loop(work: str, *arguments: object, threads: int = CORES, seconds: float = SECONDS * 2 / 3) -> float:
    """Steps a second of one of the loops in limits.c."""
    command = [ROOT / "build/release/bench/bench_limits", work, threads, seconds, *arguments]
    return float(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)


def bare_write(out: Path, size: int) -> float:
    """The seconds that the disk needs for as many bytes: straight from one buffer, past the page cache, and synced."""
    clear(out)
    out.mkdir()
    piece = mmap.mmap(-1, 4 << 20)
    piece.write(os.urandom(len(piece)))
    start = time.perf_counter()
    file = os.open(out / "bare", os.O_WRONLY | os.O_CREAT | os.O_DIRECT)
    for _ in range(round(size / len(piece))):
        os.write(file, piece)
    os.fsync(file)
    os.close(file)
    return time.perf_counter() - start


def bytes_in(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers are rounded to whole ones."""
    lines = [" | ".join(cell if isinstance(cell, str) else f"{cell:,.0f}" for cell in row) for row in (header, *rows)]
    lines.insert(1, " | ".join(["---"] + ["--:"] * (len(header) - 1)))
    print("\n" + "".join(f"| {line} |\n" for line in lines))


def verdict(what: str, measured: float, target: float, unit: str = "x", at_most: bool = False) -> None:
    met = measured <= target if at_most else measured >= target
    bound = "at most" if at_most else "at least"
    figure = f"{measured:.{2 if measured < 10 else 1 if measured < 100 else 0}f}{unit}"
    print(f"- {what[0].upper()}{what[1:]}: {figure} (target: {bound} {target:g}{unit}, {'met' if met else 'MISSED'})")
