"""From one CSV file to a fitted regression: python examples/housing.py housing.csv

The file is the California housing table, from housing/housing.csv in the repository ageron/data.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import detrec
from detrec import encode

LABEL, EPOCHS = "median_house_value", 10


def main(table: str, folder: Path) -> None:
    print(detrec.split(table, folder, shards=10, seed=42))
    train = detrec.csv(folder / "train")

    # Only the training rows may shape the statistics and the vocabulary.
    columns = encode.Columns(
        {
            name: encode.StringLookup(output_mode="one_hot")
            if dtype.hasobject
            else encode.Normalization(fill_missing=True)
            for name, dtype in train.dtypes.items()
        },
        label=LABEL,
    )
    columns.adapt(train.batch(4096))

    batches = (
        detrec.Dataset.list_files(folder / "train/*.csv", seed=42)
        .interleave(lambda path: detrec.csv(path, dtypes=train.dtypes), cycle_length=5)
        .shuffle(10_000, seed=42)
        .map(columns)
        .batch(64)
        .prefetch(detrec.AUTOTUNE)
    )

    # The one-hot columns serve as the intercept.
    weights = np.zeros(len(columns(next(iter(train)))[0]))
    for epoch in range(EPOCHS):
        for x, y in batches:
            weights -= 0.05 / (1 + epoch) * x.T @ (x @ weights - y) / len(y)

    for split in ("val", "test"):
        x, y = next(iter(detrec.csv(folder / split, dtypes=train.dtypes).batch(10_000).map(columns)))
        print(f"{split}: R² {1 - np.mean((x @ weights - y) ** 2) / y.var():.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch) / "housing")
