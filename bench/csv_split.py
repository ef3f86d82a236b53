"""Splits a 2 GB table with quoted line breaks in 256 MB of address space, and checks every row of the result."""

import re
import resource
from pathlib import Path

import harness
import numpy as np

TABLE_BYTES, CAP_BYTES, SHARDS, BLOCK_ROWS = harness.scaled(2 << 30), 256 << 20, 20, 100_000
HEADER = b"id,note,numbers\n"
ROW = re.compile(rb'(\d+),"a line,\n\1,and ""another""",([0-9.]+)\n')
FILLER = b"0.123456789" * 14


def write_table(path: Path) -> int:
    rows = 0
    with path.open("wb") as table:
        table.write(HEADER)
        while table.tell() < TABLE_BYTES:
            numbers = range(rows, rows := rows + BLOCK_ROWS)
            table.write(b"".join(b'%d,"a line,\n%d,and ""another""",%s\n' % (i, i, FILLER) for i in numbers))
    return rows


def ids_in(shard: Path) -> list[int]:
    before, *pieces = ROW.split(shard.read_bytes())
    assert before == HEADER and set(pieces[1::3]) == {FILLER} and not any(pieces[2::3])
    return list(map(int, pieces[::3]))


def main() -> None:
    with harness.scratch_folder() as scratch:
        table, out = scratch / "table.csv", scratch / "out"
        rows = write_table(table)
        harness.clear(out)

        def cap() -> None:
            resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))

        usage = harness.run_detrec("split", table, "-o", out, "--shards", SHARDS, before_start=cap)
        seen = np.zeros(rows, np.int64)
        for shard in out.glob("*/*.csv"):
            seen += np.bincount(ids_in(shard), minlength=rows)
        assert (seen == 1).all()
        size = table.stat().st_size
        seconds = {"`detrec split`": usage.seconds, "Limit: writing as many bytes": harness.bare_write(out, size)}
    title = f"{size / 1e9:.2f} GB, {rows:,} rows (one round)"
    harness.table([title, "Seconds"], [(way, f"{time:.1f}") for way, time in seconds.items()])
    harness.verdict("peak memory", usage.peak_mb, 256, " MB", at_most=True)


if __name__ == "__main__":
    main()
