"""The installed library, as a program outside the tree finds it."""

import os

import pytest
from interface import command_interface, output
from support import BUILD, SANITIZED, write

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized library is not for installing")

PROGRAM = """
#include <detrec/detrec.h>
#include <stdio.h>
int main(int count, char **words) {
    dr_error err;
    if (count == 2 && dr_sample_write(words[1], 1, 0, &err) == DR_OK) puts(dr_version());
    return dr_build == NULL;
}
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def check_runs(program, prefix):
    library_path = {"LD_LIBRARY_PATH": str(next(prefix.rglob("libdetrec.so")).parent)}
    version = output(program, program.with_suffix(".data"), env=library_path)
    assert output(prefix / "bin/detrec", "--version") == f"detrec {version}"


def test_only_the_public_api_is_exported(prefix):
    exported = [
        line.split()[-1]
        for line in output("nm", "-D", "--defined-only", next(prefix.rglob("libdetrec.so"))).splitlines()
    ]
    headers = "".join(path.read_text() for path in prefix.glob("include/detrec/*.h"))
    assert (
        "dr_build" in exported
        and [name for name in exported if not name.startswith("dr_") or f"{name}(" not in headers] == []
    )
    archived = output("nm", "-g", "--defined-only", "--format=just-symbols", next(prefix.rglob("libdetrec.a"))).split()
    assert [name for name in archived if not name.startswith("dr_") and not name.endswith(":")] == []


def test_pkg_config(prefix, tmp_path):
    environment = os.environ | {"PKG_CONFIG_PATH": str(next(prefix.rglob("detrec.pc")).parent)}
    flags = output("pkg-config", "--cflags", "--libs", "detrec", env=environment).split()
    output("cc", "-std=c11", "-pedantic-errors", write(tmp_path / "main.c", PROGRAM), "-o", tmp_path / "main", *flags)
    check_runs(tmp_path / "main", prefix)


def test_cmake_package(prefix, tmp_path):
    write(tmp_path / "main.c", PROGRAM)
    lines = ["cmake_minimum_required(VERSION 3.18)", "project(user C)", "find_package(detrec REQUIRED)"]
    for library in ("detrec", "detrec_static"):
        lines += [f"add_executable(with_{library} main.c)", f"target_link_libraries(with_{library} detrec::{library})"]
    write(tmp_path / "CMakeLists.txt", "\n".join(lines))
    output("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path / "build")
    check_runs(tmp_path / "build/with_detrec", prefix)
    check_runs(tmp_path / "build/with_detrec_static", prefix)


def test_the_man_page_has_every_command_and_flag(prefix):
    page = (prefix / "share/man/man1/detrec.1").read_text().replace("\\&", "").replace("\\-", "-")
    common, _, commands = page.partition(".SH COMMANDS")
    sections = {part.split()[0]: common + part for part in commands.split(".SS detrec ")[1:]}
    for name in command_interface():
        _, command, *flag = name.split()
        assert "".join(flag) in sections[command], name
    assert (prefix / "share/doc/detrec/docs/configure-builds.md").is_file()
