"""The shape of the sources: includes run one way, and each file says what it is for."""

import re

from support import ROOT

FOLDERS = re.findall(r"^\| `src/(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
SOURCES = sorted(ROOT.glob("src/**/*.[ch]"))
OF_FRAMES = {"frame", "source", "frameset", "convert"}


def included_folders(path):
    return set(re.findall(r'^#include ["<](\w+)/', path.read_text(), re.MULTILINE)) & set(FOLDERS)


def folder_of(path):
    return path.relative_to(ROOT / "src").parts[0]


def test_the_manual_lists_every_folder():
    assert sorted(FOLDERS) == sorted({folder_of(path) for path in SOURCES})


def test_a_folder_includes_only_from_those_above_it():
    below = {path: included_folders(path) - set(FOLDERS[: FOLDERS.index(folder_of(path)) + 1]) for path in SOURCES}
    assert {path: folders for path, folders in below.items() if folders} == {}


def test_no_include_goes_round_that_by_a_relative_path():
    assert [path for path in SOURCES if re.search(r'#include "[^"]*\.\./', path.read_text())] == []


def test_the_pipeline_knows_nothing_of_frames():
    assert [path for path in SOURCES if folder_of(path) == "pipeline" and included_folders(path) & OF_FRAMES] == []


def test_the_command_and_the_extension_use_only_the_public_headers():
    doors = [*ROOT.glob("cli/*.[ch]"), *ROOT.glob("python/native/*.[ch]")]
    assert doors and [path for path in doors if included_folders(path)] == []


def test_each_file_opens_with_what_it_is_for():
    assert [path for path in SOURCES if not path.read_text().startswith("/* ")] == []
