"""detrec.csv, on files as people save them."""

import gzip
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from support import ROOT, real_data, write

import detrec

CLEAN = "id,price,city\n1,-2.5,Köln\n2,,New York\n3,1250.75,Oslo\n"
CELLS = {"id": [1, 2, 3], "price": [-2.5, None, 1250.75], "city": ["Köln".encode(), b"New York", b"Oslo"]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def cells(table):
    (batch,) = table.batch(1 << 20)
    return {name: [None if cell != cell else cell for cell in column.tolist()] for name, column in batch.items()}


def read(tmp_path, contents, **arguments):
    return cells(detrec.csv(write(tmp_path / "t.csv", contents), **arguments))


SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be with tabs": ("\ufeff" + CLEAN.replace(",", "\t")).encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "ctrl-z": CLEAN + "\x1a",
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "pipes": CLEAN.replace(",", "|"),
    "aligned": 'id    price  city\r\n 1     -2.5  Köln \r\n 2       NA\t"New York"\r\n\r\n 3  1250.75  "Oslo"  ',
    "sep line": "sep=;\r\n" + GERMAN,
    "title": "Prices\n\n" + CLEAN,
    "padded title": "Prices;;\n;;\n" + GERMAN,
    "comments": "# made by a, b\n# today\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n2", "\n\n  \n2") + ",,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "separator after each row": CLEAN.replace("\n", ",\n"),
    "separator after data rows": CLEAN.replace("\n", ",\n").replace("city,", "city"),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "thousands commas": CLEAN.replace("1250.75", '"1,250.75"'),
    "thousands points": GERMAN.replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1250", "1\u00a0250"),
    "exponent": CLEAN.replace("1250.75", "1.25075E+03"),
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same(tmp_path, way):
    table = detrec.csv(write(tmp_path / "t [1].csv", SAVED[way]))
    assert table.dtypes == {"id": np.int64, "price": np.float64, "city": object}
    assert cells(table) == CELLS


SETTLED = [
    (CLEAN.encode("cp1252"), r"t.csv:2: column 'city' is not UTF-8 text; set encoding", {"encoding": "latin_1"}),
    (CLEAN.encode("utf-16-le"), r"UTF-16, set encoding", {"encoding": "utf-16-le"}),
    (CLEAN.replace("-2.5", '"-2,5"').replace("1250.75", '"1250,75"'), r"t.csv:2: .*decimal=','", {"decimal": ","}),
]


@pytest.mark.parametrize(("contents", "message", "arguments"), SETTLED)
def test_the_message_names_the_argument_that_settles_it(tmp_path, contents, message, arguments):
    with pytest.raises(detrec.DataError, match=message):
        read(tmp_path, contents)
    assert read(tmp_path, contents, **arguments) == CELLS


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "it is empty"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        ("a;b\n1,234;x\n", "t.csv:2: column 'a': '1,234' can be read in two ways; set decimal=',' or thousands=','"),
        ("a;b\n1.234;x\n", "set decimal='.' or thousands='.'"),
        ("p1,1910,1915\np2,1200,1205\n", "is a header or a row; set header"),
        ("food,2000\nfood,3.5\n", "is a header or a row; set header"),
        ("Monday,rent,2000\nTuesday,coffee,3.5\n", "is a header or a row; set header"),
        ("2000,2005\n310,320\n", "is a header or a row; set header"),
        ("Ann,2000\nBo,35\nCy,70\n", "is a header or a row; set header"),
        ("name,0.5\na,1.5\nb,2.5\n", "is a header or a row; set header"),
        ("game,NA\nWii,41.5\n", "is a header or a row; set header"),
        ("red,NA\nblue,NA\ngrey,4\n", "is a header or a row; set header"),
        ("-,total\n1,a\n2,b\n", "is a header or a row; set header"),
        ("name,score\na,1\nName,score\nc,3\n", "is a header or a row; set header"),
        ("city  n\nOslo  1\nNew York  2\nRome  3\n", "t.csv:3: the row 'New York  2' has 3 fields"),
        ("text\nyes, sir\nno, sir\n", "set skip_rows, or else separator"),
        ('a,b\n"1,234",x\n', "set thousands=',' or decimal=','"),
        ("a,b\n1,2\n3\n4,5\n", "t.csv:3: the row '3' has 1 field, but"),
        ("a,b\n1,2\n3,4,5\n4,5\n", "t.csv:3: the row '3,4,5' has 3 fields"),
        ('a,b\n1,"x" y\n2,z\n', "t.csv:2: column 2: text follows the closing quote"),
        ("a,b\n(1.5),x\n2.5,y\n", "minus in front"),
    ],
)
def test_what_is_refused(tmp_path, contents, message):
    with pytest.raises(detrec.DataError) as caught:
        read(tmp_path, contents)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("contents", "arguments", "expected"),
    [
        ("5.1,3.5,4.4\n", {}, {"column_0": [5.1], "column_1": [3.5], "column_2": [4.4]}),
        ("1,2\n", {"names": ["a", "b"]}, {"a": [1], "b": [2]}),
        ("x,y\n1,2\n", {"names": ["a", "b"]}, {"a": [1], "b": [2]}),
        ("k,2019\nx,5\n", {"header": True}, {"k": [b"x"], "2019": [5]}),
        (",v\n0,7\n", {}, {"column_0": [0], "v": [7]}),
        (
            "zip,id\n01234,9007199254740993\n99999,\n",
            {},
            {"zip": [b"01234", b"99999"], "id": [b"9007199254740993", b""]},
        ),
        ("code,n\nNA,NA\nNO,1\n", {}, {"code": [b"NA", b"NO"], "n": [None, 1.0]}),
        ("day,host\n01.02.2024,10.0.0.1\n", {}, {"day": [b"01.02.2024"], "host": [b"10.0.0.1"]}),
        ('v\n1\n""\n\n2\n', {}, {"v": [1.0, None, 2.0]}),
        ('size,n\n5" pipe,1\n" a ",2\n', {}, {"size": [b'5" pipe', b" a "], "n": [1, 2]}),
        ('"Hi" all\t1\n', {"quotes": False, "names": ["t", "y"]}, {"t": [b'"Hi" all'], "y": [1]}),
        ("a;b\n1.234;x\n", {"thousands": "."}, {"a": [1234], "b": [b"x"]}),
        ("a;b\n1.234;x\n", {"decimal": "."}, {"a": [1.234], "b": [b"x"]}),
        ("Total Rooms,b\n1,2\n", {"columns": ["total_rooms"]}, {"total_rooms": [1]}),
        ("v\n-999\n4\n", {"na_values": ["-999"]}, {"v": [None, 4.0]}),
        ("A,b,c\n1,2,3\n", {"columns": ["c", "a"], "dtypes": {"c": bytes}}, {"c": [b"3"], "a": [1]}),
        ("a,b\n0.5,41.0\n", {"dtypes": {"a": np.float32, "b": np.int32}}, {"a": [0.5], "b": [41]}),
        ("도시,값\n서울,1\n".encode("cp949"), {"encoding": "cp949"}, {"도시": ["서울".encode()], "값": [1]}),
    ],
)
def test_headers_and_types(tmp_path, contents, arguments, expected):
    assert repr(read(tmp_path, contents, **arguments)) == repr(expected)


@pytest.mark.parametrize(
    ("contents", "message", "column", "arguments"),
    [
        (
            CLEAN.replace(",,", ",?,"),
            r"t.csv:3: column 'price' .* text.*'\?'.*na_values",
            "price",
            {"na_values": ["?"]},
        ),
        ("Prices, in euros, today\n" + CLEAN, r"t.csv:2: column '(Prices|in euros)'", "Prices", {"skip_rows": 1}),
    ],
)
def test_a_word_among_numbers_makes_text_and_a_warning(tmp_path, contents, message, column, arguments):
    path = write(tmp_path / "t.csv", contents)
    with pytest.warns(UserWarning, match=message) as caught:
        assert detrec.csv(path).dtypes[column] == np.dtype(object)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        with pytest.raises(UserWarning, match=message):
            detrec.csv(path)
        assert read(tmp_path, contents, **arguments) == CELLS
        assert detrec.csv(path, dtypes=bytes).dtypes[column] == np.dtype(object)


def test_a_text_column_keeps_its_numbers_as_written(tmp_path):
    with pytest.warns(UserWarning, match="t.csv:42: column 'floor'.*'Roof'"):
        assert read(tmp_path, "floor\n" + "1.50\n" * 40 + "Roof\n") == {"floor": [b"1.50"] * 40 + [b"Roof"]}


def test_repeated_names_are_numbered(tmp_path):
    contents = "n,x,n,n.1,n\n1,2,3,4,5\n"
    assert list(read(tmp_path, contents).items()) == [("n", [1]), ("x", [2]), ("n.2", [3]), ("n.1", [4]), ("n.3", [5])]
    assert read(tmp_path, contents, columns=["n.3", "n"]) == {"n.3": [5], "n": [1]}
    assert list(read(tmp_path, "n," * 50_000 + "\n" + "1," * 50_000))[-1] == "n.49999"
    with pytest.raises(detrec.DataError, match="columns 1 and 2 are both called 'a' in names"):
        read(tmp_path, "1,2\n", names=["a", "a"])


@pytest.mark.filterwarnings("ignore:.*is read as text")
@pytest.mark.parametrize(
    ("contents", "arguments"),
    [
        ("6.5,?,2\n1.5,3,4\n2.5,5,6\n", {"na_values": ["?"]}),
        ("6.5,?,2\n1.5,3,4\n2.5,5,6\n", {}),
        ("4,gone,2\n1.5,3,4\n2.5,5,6\n", {"na_values": ["gone"]}),
        ("6.5,gone,2\n1.5,3,4\n2.5,gone,6\n", {}),
        ("6.5,?,2\n1.5,3,4\n2.5,5,6\n", {"na_values": ["?"], "names": ["column_0", "b", "c"]}),
    ],
)
def test_a_first_row_stays_a_row(tmp_path, contents, arguments):
    assert len(read(tmp_path, contents, **arguments)["column_0"]) == 3


@pytest.mark.parametrize(
    "contents",
    [
        "region,2021\nEast,-1.5\nWest,20.25\n",
        "country,2019,2020\nPeru,5,3\nChad,8,1\n",
        "id,7,3\nNA,5,3\n2,8,1\n",
        "region,NA,EU\nx,1,2\ny,3,4\n",
        "#,name\n1,x\n2,y\n",
    ],
)
def test_a_header_with_numbers_or_marks_is_a_header(tmp_path, contents):
    assert list(read(tmp_path, contents)) == contents.split("\n")[0].split(",")


@pytest.mark.parametrize(
    ("contents", "arguments"),
    [
        ("  0.500    7   9.25\n 12.000  -30   1.50\n", {"header": False}),
        ("0.5 7 9.25\n12 -30 1.5\n", {"header": False}),
        ("# two runs of the probe\nt n v\n0.5 7 9.25\n12 -30 1.5\n", {}),
        ("Probe\n\n  t    n    v\n0.5    7 9.25\n 12  -30  1.5\n", {}),
        ("t n v\n0.5   7 9.25\n12 -30 1.5\n", {"separator": " "}),
    ],
)
def test_spaces_between_numbers_make_columns(tmp_path, contents, arguments):
    assert list(read(tmp_path, contents, **arguments).values()) == [[0.5, 12], [7, -30], [9.25, 1.5]]


@pytest.mark.parametrize(
    ("contents", "arguments", "expected"),
    [
        ("street name\n12 High\n7 Low\n", {}, [[b"12 High", b"7 Low"]]),
        ("phone\n555 12 34\n555 98 76\n", {}, [[b"555 12 34", b"555 98 76"]]),
        ("full name\nApollo  11\nApollo  13\n", {}, [[b"Apollo  11", b"Apollo  13"]]),
        ("address\n12  High\n7  Low\n", {}, [[b"12  High", b"7  Low"]]),
        ("phone no\n030 123456\n", {}, [[b"030 123456"]]),
        ("Date of birth\n12 May 1990\n", {}, [[b"12 May 1990"]]),
        ("id\tbox\n1\t10  20  30\n2\t11  21  31\n", {}, [[1, 2], [b"10  20  30", b"11  21  31"]]),
        ("net sum\n1 234,5\n2 000,5\n", {"separator": ";"}, [[1234.5, 2000.5]]),
        ("net sum\n1 234.5\n2 000.5\n", {"thousands": " "}, [[1234.5, 2000.5]]),
        ("ids\ty\n4 5 6\t1\n7 8 9\t0\n", {}, [[b"4 5 6", b"7 8 9"], [1, 0]]),
        ("1  2\n3  4\n", {"names": ["line"]}, [[b"1  2", b"3  4"]]),
        ("a  b\n3  4\n", {"separator": ","}, [[b"3  4"]]),
        ("a b c\n1  3\n4 5 6\n", {"separator": " "}, [[1, 4], [None, 5], [3, 6]]),
    ],
)
def test_other_spaces_do_not(tmp_path, contents, arguments, expected):
    assert list(read(tmp_path, contents, **arguments).values()) == expected


def test_a_long_aligned_table_is_read_and_split(tmp_path):
    path = write(tmp_path / "t.txt", "".join(f"{n + 0.5:10} {n:7}\n" for n in range(200_000)))
    assert cells(detrec.csv(path))["column_1"] == list(range(200_000))
    detrec.split(path, tmp_path / "parts", fractions={"all": 1})
    assert sorted(cells(detrec.csv(tmp_path / "parts/all"))["column_1"]) == list(range(200_000))


@pytest.mark.parametrize(("late", "cure"), [("1.5", "float"), ("", "float"), ("007", "bytes"), ("x", "bytes")])
def test_a_late_row_never_changes_a_type(tmp_path, late, cure):
    path = write(tmp_path / "t.csv", "k,n\n" + "a,1\n" * 50 + f"a,{late}\na,2\n")
    with pytest.raises(detrec.DataError, match=rf"t.csv:52: column 'n' .*dtypes={{'n': {cure}}}"):
        list(detrec.csv(path, sample_rows=50))
    assert len(list(detrec.csv(path, sample_rows=50).ignore_errors())) == 51
    assert len(list(detrec.csv(path, dtypes={"n": float if cure == "float" else bytes}))) == 52


def test_a_table_pickles(tmp_path):
    table = detrec.csv(write(tmp_path / "t.csv", GERMAN), (name for name in CELLS), {"price": np.float32})
    assert cells(pickle.loads(pickle.dumps(table))) == CELLS


def test_shards_agree_on_columns_and_types(tmp_path):
    write(tmp_path / "0.csv", "a,b\n1,x\n2,y\n")
    write(tmp_path / "1.CSV", "Report\n\nB;A\nz;2,5\n")
    write(tmp_path / "2.csv", "a,b\n")
    assert cells(detrec.csv(tmp_path)) == {"a": [1.0, 2.0, 2.5], "b": [b"x", b"y", b"z"]}
    assert cells(detrec.csv(tmp_path / "*", num_parallel_reads=2))["b"] == [b"x", b"z", b"y"]
    write(tmp_path / "3.csv", "a,b,c\n4,w,0\n")
    with pytest.raises(detrec.DataError, match=r"3.csv:1: column 'c' is not in .*0.csv; set columns"):
        detrec.csv(tmp_path)
    with pytest.raises(detrec.DataError, match=r"0.csv:1: there is no column 'c'"):
        detrec.csv(tmp_path, ["a", "c"])
    assert cells(detrec.csv(tmp_path, ["a"])) == {"a": [1.0, 2.0, 2.5, 4.0]}
    with pytest.raises(detrec.NotFoundError):
        detrec.csv(tmp_path / "*.tsv")


@pytest.mark.parametrize("encoding", ["utf-16", "cp949"])
def test_characters_survive_the_edges_of_reads(tmp_path, encoding):
    texts = ["가" * (i % 7) + ("a😀" if encoding == "utf-16" else "a") for i in range(30000)]
    contents = ("t,n\n" + "".join(f"{text},1\n" for text in texts)).encode(encoding)
    assert read(tmp_path, contents, encoding=encoding)["t"] == [text.encode() for text in texts]
    with pytest.raises(detrec.DataError, match=r"t.csv:30002: byte 0xb0 is not"):
        read(tmp_path, contents + b"\xb0", encoding=encoding)


def test_the_housing_example_fits(tmp_path):
    command = [sys.executable, ROOT / "examples/housing.py", real_data("data/csv/housing.csv")]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert 0.6 < float(output.split()[-1]) < 0.7
