"""Shuffled COCO JPEGs to batches from 1,000 shards: on the disk, and from a server that takes 50 ms for each request.

The server is that of the tests. It shares the cores with the reader, and runs in a network namespace that has only
loopback. DALI shuffles through a buffer, has its index files on the disk, and gives no boxes. It reads its shards in
order, so it gets the same records in four large ones, which suits it better.
"""

import importlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import contest
import harness
import numpy as np

SHARDS, SHARD_FRAMES, BATCH_SIZE, SIDE, DELAY = harness.scaled(1000), 4, 32, 416, 0.05
FOLDER, PEER_FOLDER, PEER_SHARDS = "many/coco_train2017", "few/coco_train2017", 4
LOCAL, REMOTE, PEER = "`detrec.load` from the disk", "`detrec.load` from S3", "DALI from S3, tuned"
ENTRANTS = {
    LOCAL: ["detrec, disk"],
    REMOTE: ["detrec, S3"],
    "The same over TLS": ["detrec, TLS"],
    PEER: [f"DALI, S3, {threads}" for threads in (harness.CORES, 16, 32, 64)],
    "DALI from the disk": [f"DALI, disk, {harness.CORES}"],
}


def with_detrec(root: str) -> Any:
    import detrec

    options: dict[str, Any] = {"size": (SIDE, SIDE), "fit": "stretch", "image": "uint8", "drop_remainder": True}
    return detrec.load(f"{root}/{FOLDER}", BATCH_SIZE, shuffle=True, epochs=None, **options)


def with_dali(root: str, scratch: Path, threads: int) -> Iterator[dict[str, Any]]:
    from nvidia.dali import Pipeline, fn, tfrecord

    with Pipeline(BATCH_SIZE, threads, device_id=None, prefetch_queue_depth=4) as pipeline:
        parsed = fn.readers.tfrecord(
            path=[f"{root}/{PEER_FOLDER}/{shard.name}" for shard in sorted((scratch / PEER_FOLDER).glob("*.tfrecord"))],
            index_path=sorted(map(str, (scratch / PEER_FOLDER).glob("index/*.idx"))),
            features={"image/encoded": tfrecord.FixedLenFeature((), tfrecord.string, "")},
            random_shuffle=True,
            initial_fill=4 * BATCH_SIZE,
        )
        pipeline.set_outputs(fn.resize(fn.decoders.image(parsed["image/encoded"]), size=(SIDE, SIDE), antialias=False))
    while True:
        yield {"image": np.asarray(pipeline.run()[0].as_tensor())}


def compete(way: str, scratch: Path) -> None:
    reader, place, *threads = way.split(", ")
    root = str(scratch) if place == "disk" else "s3:/"
    if place != "disk":
        os.environ["AWS_ENDPOINT_URL"] = (scratch / f"{place}.url").read_text()
    importlib.import_module("nvidia.dali" if threads else reader)

    def check() -> None:
        first, second = (next(iter(with_detrec(each)))["image"] for each in (root, str(scratch)))
        assert np.array_equal(first, second)

    if threads:
        contest.report(lambda: with_dali(root, scratch, int(threads[0])), BATCH_SIZE, seconds=3 * harness.SECONDS)
    contest.report(lambda: with_detrec(root), BATCH_SIZE, check, seconds=3 * harness.SECONDS)


def serve(scratch: Path, place: str, *certificate: str) -> subprocess.Popen[str]:
    """The server ends when its input is closed."""
    command = [sys.executable, str(harness.ROOT / "tests/file_server.py"), str(scratch), str(DELAY), *certificate]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert server.stdout
    (scratch / f"{place}.url").write_text(server.stdout.readline().strip())
    return server


def main() -> None:
    from build_coco import repeat_coco

    with harness.scratch_folder() as scratch:
        source = repeat_coco(scratch / "coco", SHARDS * SHARD_FRAMES)
        for name, size in [("many", SHARD_FRAMES), ("few", SHARDS * SHARD_FRAMES // PEER_SHARDS)]:
            harness.run_detrec("build", source, "-o", scratch / name, "--set", f"shard_size={size}")
        os.environ |= {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_REGION": "us-east-1"}
        os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_CA_BUNDLE": f"{scratch}/own.pem", "no_proxy": "*"}
        with serve(scratch, "S3"), serve(scratch, "TLS", os.environ["AWS_CA_BUNDLE"]):
            results = contest.run(__file__, ENTRANTS, scratch)
    title = f"{SHARDS * SHARD_FRAMES:,} frames in {SHARDS:,} shards"
    contest.show([title, "Frames/s", "Peak MB", "First batch, ms"], results)
    local, remote = results[LOCAL], results[REMOTE]
    harness.verdict("share of the rate from the disk", 100 * remote.rate / local.rate, 80, "%")
    harness.verdict("more memory than from the disk", remote.peak_mb - local.peak_mb, 100, " MB", at_most=True)
    harness.verdict("the first batch, opening included", remote.first_batch_ms / 1000, 1, " s", at_most=True)
    harness.verdict("against DALI on the same server", remote.rate / results[PEER].rate, 2)


if __name__ == "__main__":
    if not sys.argv[1:]:
        os.execv(
            script := str(harness.ROOT / "scripts/loopback-only.sh"), [script, sys.executable, __file__, "confined"]
        )
    compete(sys.argv[1], Path(sys.argv[2])) if sys.argv[2:] else main()
