#!/bin/sh
# Rewrites all C and Python code in the project's style.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/lint/bin:$PATH
git ls-files -z --cached --others --exclude-standard '*.c' '*.h' | xargs -0 clang-format -i
ruff check --quiet --select I --fix .
ruff format --quiet .
