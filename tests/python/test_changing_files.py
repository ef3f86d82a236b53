"""A reader gives the data that it opened or an error, whatever happens to its files afterwards."""

import os
import pickle
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from support import image_bytes, write

import detrec

ROWS, FRAMES = 6000, 12


def write_records(path, value, compression=None):
    """Far more than a reader buffers, and of one size whatever the value."""
    padding = np.random.default_rng(0).bytes(400 * ROWS)
    with detrec.TFRecordWriter(path, compression) as writer:
        for row in range(ROWS):
            writer.write({"value": value, "padding": padding[400 * row : 400 * (row + 1)]})


def write_table(root, value):
    write(root / "a.csv", "value,padding\n" + f"{value},{'x' * 400}\n" * ROWS)


def write_dataset(root, value):
    write(root / "classes.txt", "cat\n")
    for number in range(FRAMES):
        write(root / f"images/train/{number}.bmp", image_bytes(np.full((16, 16, 3), value, np.uint8), "bmp"))
        write(root / f"labels/train/{number}.txt", "0 .5 .5 .5 .5\n")


def write_frames(root, value):
    frame = {"image": np.full((256, 256, 3), value, np.uint8), "boxes": [[1, 1, 9, 9]], "classes": ["a"]}
    config = {"layout": "tensors", "size": [256, 256]}
    built = detrec.build(config, frames=[frame] * FRAMES, output=root.parent / f"built{value}")
    Path(built["folders"][0]["path"]).rename(root)


WRITERS = {
    "folder": lambda root, value: write_records(f"{root}/", value),
    "gzip": lambda root, value: write_records(f"{root}/", value, "GZIP"),
    "file": lambda root, value: root.mkdir() or write_records(root / "a.tfrecord", value),
    "table": write_table,
    "dataset": write_dataset,
    "frames": write_frames,
}
VALUE = {"value": detrec.FixedLenFeature([], np.int64)}
PIXELS = {"size": (16, 16), "image": "uint8", "threads": 1}
FILE, TABLE = "data/a.tfrecord", "data/a.csv"
READERS = {
    "open": ("folder", lambda: detrec.open("data")),
    "open a file": ("file", lambda: detrec.open(FILE)),
    "open gzip": ("gzip", lambda: detrec.open("data")),
    "load": ("folder", lambda: detrec.load("data", 50)),
    "load shuffled": ("folder", lambda: detrec.load("data", 50, shuffle=True)),
    "load and skip": ("folder", lambda: detrec.load("data", 50, shuffle=True, on_error="skip")),
    "load gzip and skip": ("gzip", lambda: detrec.load("data", 50, on_error="skip")),
    "load frames and skip": ("frames", lambda: detrec.load("data", 1, on_error="skip", **PIXELS)),
    "load a dataset": ("dataset", lambda: detrec.load("data", 1, **PIXELS)),
    "load a dataset and skip": ("dataset", lambda: detrec.load("data", 1, on_error="skip", **PIXELS)),
    "TFRecordDataset": ("file", lambda: detrec.TFRecordDataset(FILE).parse(VALUE)),
    "parallel reads": ("file", lambda: detrec.TFRecordDataset([FILE], num_parallel_reads=2).parse(VALUE)),
    "ignore_errors": ("file", lambda: detrec.TFRecordDataset(FILE).parse(VALUE).ignore_errors()),
    "TextLineDataset": ("table", lambda: detrec.TextLineDataset(TABLE).skip(1)),
    "csv": ("table", lambda: detrec.csv(TABLE)),
    "csv on threads": ("table", lambda: detrec.csv(TABLE, num_parallel_reads=2).batch(50)),
    "CsvDataset": ("table", lambda: detrec.CsvDataset(TABLE, [0], header=True, select_cols=[0])),
}


def value_of(element):
    if isinstance(element, dict):
        return int(np.max(element["value" if "value" in element else "image"]))
    return int(element[0] if isinstance(element, tuple) else element[:1])


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """For each kind of data, a folder whose values are all 1 and one whose values are all 2."""
    root = tmp_path_factory.mktemp("versions")
    for kind, make in WRITERS.items():
        for value in (1, 2):
            make(root / f"{kind}{value}", value)
    # A clock may be too coarse to tell files that a test wrote in one moment apart.
    for path in root.glob("*1/**/*"):
        os.utime(path, (1e9, 1e9))
    return root


@pytest.fixture(params=READERS)
def opened(request, versions, tmp_path, monkeypatch):
    """A dataset over the first version, which is in ./data, and the folder of the second."""
    kind, read = READERS[request.param]
    shutil.copytree(versions / f"{kind}1", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return read(), versions / f"{kind}2"


def replace(newer):
    shutil.rmtree("data")
    shutil.copytree(newer, "data")


def rewrite(newer):
    for path in newer.rglob("*"):
        if path.is_file():
            with Path("data", path.relative_to(newer)).open("r+b") as file:
                file.write(path.read_bytes())


@pytest.mark.parametrize("change", [replace, rewrite])
def test_a_change_before_a_pass_is_an_error(opened, change):
    dataset, newer = opened
    change(newer)
    with pytest.raises(detrec.FileChangedError, match=r"data/.* changed"):
        next(iter(dataset))


@pytest.mark.parametrize("change", [replace, rewrite])
def test_a_change_in_mid_pass_gives_all_the_old_data_or_an_error(opened, change):
    dataset, newer = opened
    length = sum(1 for _ in dataset)
    iterator = iter(dataset)
    values = [value_of(next(iterator))]
    change(newer)
    try:
        values.extend(map(value_of, iterator))
    except (detrec.FileChangedError, detrec.NotFoundError):  # A thread that reads ahead may find the folder away.
        values += [1] * (length - len(values))
    assert values == [1] * length


@pytest.mark.parametrize("opened", [name for name in READERS if name != "ignore_errors"], indirect=True)
def test_a_removed_file_is_never_skipped(opened):
    shutil.rmtree("data")
    with pytest.raises(detrec.FileError, match="data/"):
        next(iter(opened[0]))


def test_another_working_folder_changes_nothing(opened, monkeypatch):
    dataset, newer = opened
    shutil.copytree(newer, "elsewhere/data")
    monkeypatch.chdir("elsewhere")
    assert set(map(value_of, dataset)) == {1}


def test_new_permissions_and_links_are_no_change(opened):
    for path in [path for path in Path("data").rglob("*") if path.is_file()]:
        path.chmod(0o440)
        os.link(path, f"link to {path.name}")
    assert set(map(value_of, opened[0])) == {1}


@pytest.mark.parametrize("opened", ["open", "open a file", "load", "load a dataset and skip"], indirect=True)
def test_indexing_notices_too(opened):
    dataset, newer = opened
    assert value_of(dataset[0]) == 1
    rewrite(newer)
    with pytest.raises(detrec.FileChangedError):
        dataset[-1]


@pytest.mark.parametrize(
    "opened", ["open", "load", "load a dataset", "CsvDataset", "csv", "parallel reads"], indirect=True
)
def test_a_pickle_keeps_its_folder(opened, monkeypatch):
    dataset, newer = opened
    shutil.copytree(newer, "elsewhere/data")
    monkeypatch.chdir("elsewhere")
    assert set(map(value_of, pickle.loads(pickle.dumps(dataset)))) == {1}
    assert Path.cwd().name == "elsewhere"


@pytest.mark.parametrize("opened", ["load a dataset"], indirect=True)
def test_a_pickled_load_refuses_other_labels(opened):
    pickled = pickle.dumps(opened[0])
    write(Path("data/labels/train/3.txt"), "")
    with pytest.raises(detrec.FileChangedError, match="load it again"):
        pickle.loads(pickled)


def test_pickled_records_refuse_another_number_of_them(tmp_path):
    write_records(path := tmp_path / "a.tfrecord", 1)
    pickled = pickle.dumps(detrec.open(path))
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(detrec.FileChangedError, match="open it again"):
        pickle.loads(pickled)


def test_files_that_a_dataset_names_are_kept_from_their_first_reading(versions, tmp_path, monkeypatch):
    shutil.copytree(versions / "file1", tmp_path / "data")
    shutil.copytree(versions / "file2", tmp_path / "elsewhere/data")
    monkeypatch.chdir(tmp_path)
    dataset = detrec.TFRecordDataset(detrec.Dataset.list_files("data/*")).parse(VALUE)
    monkeypatch.chdir("elsewhere")
    assert set(map(value_of, dataset)) == set(map(value_of, pickle.loads(pickle.dumps(dataset)))) == {1}
    monkeypatch.chdir(tmp_path)
    replace(versions / "file2")
    with pytest.raises(detrec.FileChangedError):
        next(iter(dataset))


@pytest.mark.parametrize("opened", ["open"], indirect=True)
def test_a_change_met_in_a_function_is_not_ignored(opened):
    records, newer = opened
    replace(newer)
    with pytest.raises(detrec.FileChangedError):
        list(detrec.Dataset.range(5).map(records.__getitem__).ignore_errors())


@pytest.mark.parametrize("opened", ["load a dataset"], indirect=True)
def test_an_image_of_the_same_size_and_time_is_noticed(opened):
    images = Path("data/images/train")
    time.sleep(0.02)  # The clock of the files' status is coarse.
    (images / "1.bmp").replace(images / "0.bmp")
    with pytest.raises(detrec.FileChangedError, match=r"0\.bmp"):
        next(iter(opened[0]))


class Shards(detrec.TFRecordDataset):
    def __init__(self, root):
        super().__init__(f"{root}/a.tfrecord")


@pytest.mark.parametrize("read", [lambda: detrec.open("data/*.tfrecord"), lambda: Shards("data").parse(VALUE)])
def test_a_pickle_keeps_a_folder_whose_name_looks_like_a_pattern(versions, tmp_path, monkeypatch, read):
    shutil.copytree(versions / "file1", tmp_path / "run[1]/data")
    shutil.copytree(versions / "file2", tmp_path / "run1/data")
    monkeypatch.chdir(tmp_path / "run[1]")
    pickled = pickle.dumps(read())
    monkeypatch.chdir(tmp_path / "run1")
    assert set(map(value_of, pickle.loads(pickled))) == {1}


@pytest.mark.parametrize("mark", ["data/unfinished__", "unfinished__"])
@pytest.mark.parametrize("name", ["open", "open a file", "TFRecordDataset", "csv"])
def test_files_that_are_still_being_moved_in_are_refused(versions, tmp_path, monkeypatch, name, mark):
    kind, read = READERS[name]
    shutil.copytree(versions / f"{kind}1", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    Path(mark).touch()
    with pytest.raises(detrec.DataError, match="unfinished"):
        read()
