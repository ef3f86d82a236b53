"""Runs the examples of the README and the manual. As a script, it runs one page's in the working directory."""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from support import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The pages that need a framework, and the folder of tests that has it. tests/python takes the rest.
ELSEWHERE = {"migrate-from-tf-data.md": "interop", "train-with-keras.md": "interop", "build-on-clusters.md": "cluster"}
ELSEWHERE |= dict.fromkeys(
    ["load-batches.md", "train-with-ultralytics.md", "train-with-torchvision.md", "train-with-hugging-face.md"],
    "training",
)
ENVIRONMENT = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}


def blocks(page):
    """The language, the first line's number and the text of each fenced block."""
    text = page.read_text()
    for block in re.finditer(r"(?ms)^```(\w*)\n(.*?)^```$", text):
        yield block[1], text.count("\n", 0, block.start(2)) + 1, block[2]


def pages_for(folder):
    """Those with anything to run."""
    pages = [page for page in PAGES if ELSEWHERE.get(page.name, "python") == folder]
    if folder == "training":
        pages.append(ROOT / "README.md")  # tests/python runs it too, without the block that trains.
    return [page for page in pages if any(language in RUNNERS for language, _, _ in blocks(page))]


def shell(commands, **options):
    subprocess.run(["bash", "-eo", "pipefail", "-c", commands], check=True, env=ENVIRONMENT, **options)


def make_demo(folder):
    """Does in `folder` what `make demo` does in build/demo."""
    recipe = re.search(r"(?ms)^demo:.*?\n(.*?)\n\n", (ROOT / "Makefile").read_text())[1]
    commands = recipe.replace("rm -rf build/demo", "").replace("build/demo/", "").replace("build/release/", "")
    shell(commands, cwd=folder)
    return folder


def run_page(page, demo, folder):
    """In a process of its own, since an example may start threads or set a seed."""
    shutil.copytree(demo, folder, dirs_exist_ok=True)
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    subprocess.run([sys.executable, __file__, page], check=True, cwd=folder, env=environment)
    # A user may have a file of any such name. `init` never overwrites, and the rest are this script's own.
    written = {path.name for path in folder.iterdir() if path.is_file()}
    assert written <= {"detrec.yaml", "streets.yaml", "example", "example.c", "example.yaml"}
    shutil.rmtree(folder)


def run_shell(text, place, names):
    # What `make` does here is what runs these tests, so it is only looked up.
    for line in re.findall(r"(?m)^make .*", text):
        subprocess.run([*shlex.split(line, comments=True), "--dry-run"], check=True, cwd=ROOT, capture_output=True)
    shell(re.sub(r"(?m)^make .*", "", text))


def run_python(text, place, names):
    if place[0].endswith("README.md") and "ultralytics" in text and not importlib.util.find_spec("ultralytics"):
        return
    exec(compile("\n" * (place[1] - 1) + text, place[0], "exec"), names)


def run_c(text, place, names):
    Path("example.c").write_text(text)
    flags = [f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ldetrec"]
    subprocess.run(["cc", "-std=c11", "-Wall", "-Werror", "example.c", "-o", "example", *flags], check=True)
    subprocess.run(["./example"], check=True)


def run_config(text, place, names):
    Path("example.yaml").write_text(text)
    shell("detrec build example.yaml --dry-run")


RUNNERS = {"sh": run_shell, "python": run_python, "c": run_c, "yaml": run_config}

if __name__ == "__main__":
    python_names = {"__name__": "example"}
    for language, line, text in blocks(Path(sys.argv[1])):
        print(f"{sys.argv[1]}:{line}", file=sys.stderr, flush=True)
        if language in RUNNERS:
            RUNNERS[language](text, (sys.argv[1], line), python_names)
