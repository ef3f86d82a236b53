"""CSV files that are long enough to be parsed on several threads, and steps between the reader and a batch."""

import gzip
import random

import numpy as np
import pytest
from support import write
from test_csv_strict import outcomes

import detrec

ROWS = 90_000
READERS = {
    "guessing": lambda paths: detrec.csv(paths, dtypes={"id": int, "x": float, "note": bytes}),
    "strict": lambda paths: detrec.CsvDataset(paths, [np.int64, np.float64("nan"), "-"], header=True),
}


def columns(dataset):
    batches = [list(batch.values()) if isinstance(batch, dict) else batch for batch in dataset.batch(5000)]
    return [np.concatenate(parts).tolist() for parts in zip(*batches, strict=True)]


def table(notes, line_end="\n"):
    rows = (f"{i},{i / 8},{note}{line_end}" for i, note in enumerate(notes))
    return f"id,x,note{line_end}{''.join(rows)}".encode()


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("line_end", "pack"), [("\n", bytes), ("\r\n", gzip.compress), ("\r", bytes)])
def test_lines_inside_quotes_never_become_rows(tmp_path, reader, line_end, pack):
    notes = [f"n{i}" for i in range(ROWS)]
    for i in range(20_000, ROWS, 25_000):
        notes[i] = "7,7.5,looks like a row\n" * 4000 + "8,8.5,end"
    path = write(tmp_path / "t.csv", pack(table([f'"{note}"' if "," in note else note for note in notes], line_end)))
    wanted = [list(range(ROWS)), [i / 8 for i in range(ROWS)], [note.encode() for note in notes]]
    assert columns(READERS[reader](path)) == wanted


@pytest.mark.parametrize("reader", READERS)
def test_a_bad_row_is_named_in_its_place(tmp_path, reader):
    bad = [300, 30_000, 30_001, ROWS - 1]
    notes = ["one,too many" if i in bad else '"two\nlines"' if i == 25_000 else "fine" for i in range(ROWS)]
    rows = READERS[reader](write(tmp_path / "t.csv", table(notes)))
    assert columns(rows.ignore_errors())[0] == [i for i in range(ROWS) if i not in bad]
    failures = [outcome for outcome in outcomes(rows.batch(100)) if isinstance(outcome, str)]
    assert all(f"t.csv:{i + 2 + (i > 25_000)}: " in failure for i, failure in zip(bad, failures, strict=True))


def test_rows_before_a_cut_in_a_gzip_stream_all_come(tmp_path):
    path = write(tmp_path / "t.csv", gzip.compress(table(["a"] * ROWS), 1)[:-2000])
    *batches, failure = outcomes(READERS["strict"](path).batch(100))
    assert "truncated" in failure and len(batches) > ROWS * 0.98 / 100
    assert np.concatenate([batch[0] for batch in batches]).tolist() == list(range(100 * len(batches)))


def test_long_defaults_and_files_that_take_turns(tmp_path):
    empty = write(tmp_path / "empty.csv", ",1\n" * 30_000)
    assert columns(detrec.CsvDataset(empty, ["x" * 200, 0])) == [[b"x" * 200] * 30_000, [1] * 30_000]
    paths = [write(tmp_path / f"{name}.csv", table([name * 300] * 30_000)) for name in "ab"]
    ids, _, notes = columns(detrec.csv(paths, num_parallel_reads=2))
    assert ids == [i // 2 for i in range(60_000)] and notes == [b"a" * 300, b"b" * 300] * 30_000


@pytest.mark.parametrize("simd", "01")
@pytest.mark.parametrize("width", [1, 4, 15, 16, 17, 37])
def test_rows_of_any_width(tmp_path, monkeypatch, simd, width):
    monkeypatch.setenv("DETREC_SIMD", simd)
    chance = random.Random(width)
    rows = [[f"{chance.uniform(-999, 999):.{chance.randrange(7)}f}" for _ in range(width)] for _ in range(400)]
    path = write(tmp_path / "t.csv", "".join(",".join(row) + "\n" for row in rows))
    wanted = [list(map(float, column)) for column in zip(*rows, strict=True)]
    assert columns(detrec.CsvDataset(path, [np.float64] * width)) == wanted


def test_rows_are_ordered_as_any_elements_are(tmp_path):
    def steps(dataset):
        return dataset.skip(3).shuffle(500, seed=1).repeat(2).shard(3, 1).shuffle(7, seed=2).take(1500)

    rows = steps(detrec.csv(write(tmp_path / "t.csv", table(map("n{}".format, range(3000))))))
    numbers = steps(detrec.Dataset.range(3000))
    for _ in range(2):
        order = [int(number) for number in numbers]
        assert columns(rows) == [order, [i / 8 for i in order], [b"n%d" % i for i in order]]
    assert [row["id"] for row in rows] == list(numbers)


def test_types_are_guessed_across_many_files(tmp_path):
    def files(odd):
        return [write(tmp_path / f"{i:02}.csv", f"a,b\n{i},{odd.get(i, 1)}\n") for i in range(40)]

    assert detrec.csv(files({33: 1.5})).dtypes == {"a": np.int64, "b": np.float64}
    assert detrec.csv(files({i: f"w{i}" for i in range(10, 20)})).dtypes["b"] == np.dtype(object)
    with pytest.warns(UserWarning, match=r"10\.csv:2: column 'b' is read as text, since 'w'"):
        detrec.csv(files(dict.fromkeys(range(10, 20), "w")))
