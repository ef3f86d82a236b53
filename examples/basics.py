"""The basics of tf.data, with detrec. TensorFlow prints the same numbers."""

import tempfile
from pathlib import Path

import detrec

batches = detrec.Dataset.range(10).repeat(3).batch(7)
print("repeat, batch:", *batches)
print("map:", *batches.map(lambda batch: batch * 2).take(2))
print("unbatch, filter:", *batches.unbatch().filter(lambda number: number < 3).take(5))

shuffled = detrec.Dataset.range(10).shuffle(5, seed=42).batch(10)
print("shuffle:", *shuffled)
print("and again:", *shuffled)

with tempfile.TemporaryDirectory() as folder:
    for part in range(5):
        Path(folder, f"part_{part}.csv").write_text(f"part,row\n{part},0\n{part},1\n")
    files = detrec.Dataset.list_files(f"{folder}/*.csv", seed=42)
    lines = files.interleave(lambda path: detrec.TextLineDataset(path).skip(1), cycle_length=5)
    print("interleave:", *(line.decode() for line in lines))
