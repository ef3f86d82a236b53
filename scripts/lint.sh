#!/bin/sh
# Checks all code, tests included. `make format` mends what is only layout.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/lint/bin:$PATH
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
ruff format --check .
ruff check .
mypy --strict
cmake -S . -B build/lint --log-level=WARNING -DDETREC_TESTS=ON -DDETREC_FUZZ=ON -DDETREC_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/test/bin/python"
# A process per file: given several, the analyser carries state over and reports false faults.
files '*.c' | xargs -0 -n 1 -P "$(getconf _NPROCESSORS_ONLN)" clang-tidy -p build/lint --quiet
