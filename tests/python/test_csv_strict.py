"""CsvDataset and decode_csv."""

import csv
import gzip
import io
import pickle
import random
import zlib

import numpy as np
import pytest
from support import write

import detrec


def outcomes(dataset):
    """Each element, or the message of the error in its place."""
    iterator, found = iter(dataset), []
    while True:
        try:
            found.append(next(iterator))
        except StopIteration:
            return found
        except detrec.Error as error:
            found.append(str(error))


def test_defaults_give_the_types(tmp_path):
    path = write(tmp_path / "t.csv", ",,,,5,0.1,z\n")
    (row,) = detrec.CsvDataset(path, [1, 0.5, "d", np.int64(2), np.array([], np.int64), np.float64, bytes])
    assert row == (1, 0.5, b"d", 2, 5, 0.1, b"z")
    assert [type(cell) for cell in row] == [np.int32, np.float32, bytes, np.int64, np.int64, np.float64, bytes]


def test_a_bom_crlf_and_quotes_give_the_right_cells(tmp_path):
    path = write(tmp_path / "t.csv", '\ufeff1,"a\r\nb"\r\n2,"say ""hi"""\r\n')
    assert list(detrec.CsvDataset(path, [0, ""])) == [(1, b"a\r\nb"), (2, b'say "hi"')]


def test_errors_name_the_line_and_reading_goes_on(tmp_path):
    path = write(tmp_path / "t.csv", '1,"a\n\nb"\nx,c\n3\n4,d"e\n2147483648,f\n,g\n5,"h"i\n6,j\n7,"k')
    assert outcomes(detrec.CsvDataset(path, [np.int32, bytes])) == [
        (1, b"a\n\nb"),
        f"{path}:4: field 0: 'x' is not a valid int32",
        f"{path}:5: expected 2 fields, but the record has 1",
        f"{path}:6: field 1: a quote stands inside an unquoted field",
        f"{path}:7: field 0: '2147483648' is not a valid int32",
        f"{path}:8: field 0 is missing, and has no default",
        f"{path}:9: field 1: text follows the closing quote",
        (6, b"j"),
        f"{path}:11: field 1: a quote is never closed",
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_random_tables_that_python_wrote_come_back(tmp_path, ending):
    chance = random.Random(0)
    rows = [["".join(chance.choices('ab,"\r\n é', k=chance.randrange(20))) for _ in range(3)] for _ in range(9000)]
    rows[4000][1] *= 40000
    text = io.StringIO()
    csv.writer(text, lineterminator=ending, quoting=csv.QUOTE_ALL if ending == "\n" else csv.QUOTE_MINIMAL).writerows(
        rows
    )
    dataset = detrec.CsvDataset(write(tmp_path / "t.csv", text.getvalue()), [""] * 3)
    assert [[cell.decode() for cell in row] for row in dataset] == rows
    assert [[c.decode() for c in row] for batch in dataset.batch(700) for row in zip(*batch, strict=True)] == rows


def test_batches_span_files_and_keep_their_spec(tmp_path):
    paths = [write(tmp_path / f"{i}.csv", f"h\n{i}\n{i}\n") for i in range(4)]
    dataset = pickle.loads(pickle.dumps(detrec.CsvDataset(paths, [0], header=True)))
    assert [batch.tolist() for (batch,) in dataset.batch(3)] == [[0, 0, 1], [1, 2, 2], [3, 3]]
    assert [batch.tolist() for (batch,) in dataset.batch(3, True).batch(2)] == [[[0, 0, 1], [1, 2, 2]]]
    assert dataset.batch(3, True).element_spec == (detrec.TensorSpec([3], np.int32),)


def test_columns_can_be_excluded(tmp_path):
    path = write(tmp_path / "t.csv", "0,1,2,3,4\n")
    assert list(detrec.CsvDataset(path, [0, 0], exclude_cols=[0, 2, 3])) == [(1, 4)]
    assert outcomes(detrec.CsvDataset(path, [0, 0], exclude_cols=[0, 3])) == [
        f"{path}:1: expected 4 fields, but the record has 5"
    ]


def test_compression_and_damage(tmp_path):
    text = "".join(f"{i}\n" for i in range(50000)).encode()
    assert len(list(detrec.CsvDataset(write(tmp_path / "z", zlib.compress(text)), [0], "ZLIB").batch(1000))) == 50
    *rows, error = outcomes(detrec.CsvDataset(write(tmp_path / "cut", gzip.compress(text)[:-900]), [0]))
    assert rows == [(i,) for i in range(len(rows))] and len(rows) > 40000
    assert error.endswith(f"cut:{len(rows) + 1}: the gzip stream is truncated")


def test_a_bad_file_does_not_stop_the_next(tmp_path):
    paths = [tmp_path / "gone", write(tmp_path / "empty", ""), write(tmp_path / "long", "h\n123456\n1\n")]
    found = outcomes(
        detrec.CsvDataset([*paths, write(tmp_path / "ok", "h\r\n12345\r\n")], [0], header=True, max_record_bytes=5)
    )
    assert "gone: cannot open" in found[0] and "has no header" in found[1] and "limit of 5 bytes" in found[2]
    assert found[3:] == [(12345,)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"record_defaults": []}, "for each column"),
        ({"record_defaults": [np.uint8]}, "not uint8"),
        ({"record_defaults": [[1, 2]]}, "more than one default"),
        ({"select_cols": [1, 1]}, "rise strictly"),
        ({"select_cols": [1]}, "1 columns are selected"),
        ({"field_delim": "ab"}, "one ASCII character"),
        ({"field_delim": '"'}, "other than a quote"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(detrec.InvalidArgumentError, match=message):
        detrec.CsvDataset("t.csv", **{"record_defaults": [0, 0]} | arguments)


def test_decode_csv_takes_lines_and_batches():
    lines = detrec.Dataset.from_tensor_slices(['1,"a,""b"', ",c\n", "1,a\n2,b"])
    first, second, error = outcomes(lines.decode_csv([7, bytes]))
    assert (first, second) == ((1, b'a,"b'), (7, b"c")) and "line break stands outside quotes" in error
    ((numbers, texts),) = lines.take(2).batch(2).decode_csv([7, bytes])
    assert (numbers.tolist(), texts.tolist()) == ([1, 7], [b'a,"b', b"c"])
    assert len(lines.decode_csv([0, ""])) == 3
    with pytest.raises(detrec.InvalidArgumentError, match="takes byte strings"):
        detrec.Dataset.range(3).decode_csv([0])


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.int32, bytes])
@pytest.mark.parametrize("simd", "01")
def test_plain_rows_read_as_quoted_ones_do(tmp_path, monkeypatch, dtype, simd):
    """Only rows without quotes take the fast path."""
    monkeypatch.setenv("DETREC_SIMD", simd)
    chance = random.Random(1)
    letters = "0123456789" * 4 + "...--+e/: "
    fields = ["".join(chance.choices(letters, k=chance.randrange(12 if i % 50 else 200))) for i in range(10000)]
    path, found = tmp_path / "t.csv", []
    for quote in "", '"':
        write(path, "k,v\n" + "".join(f"1,{quote}{field}{quote}\r\n" for field in fields))
        strict = outcomes(detrec.CsvDataset(path, [0, dtype], header=True))
        write(path, "k,v\n" + "".join(f"1,{quote}{field.strip()}{quote}\r\n" for field in fields))
        found.append(list(map(repr, strict + outcomes(detrec.csv(path, dtypes={"v": dtype}, decimal=".")))))
    assert found[0] == found[1] and sum("t.csv" not in outcome for outcome in found[0]) > 5000
