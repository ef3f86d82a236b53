"""Keeps Ultralytics from reporting, downloading and installing anything. Call it before that is imported."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib


def confine_ultralytics(folder: Path | str) -> None:
    os.environ.update(YOLO_CONFIG_DIR=str(folder), YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0")
    code = "import ultralytics; ultralytics.settings.update(sync=False); print(ultralytics.settings.file)"
    settings = Path(subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1])
    assert settings.is_relative_to(folder) and not json.loads(settings.read_text())["sync"]
    # It would fetch this font for its plots.
    shutil.copy(Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf", settings.with_name("Arial.ttf"))
