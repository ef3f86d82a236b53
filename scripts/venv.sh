#!/bin/sh
# Makes .venv/NAME from scripts/requirements/NAME.txt, unless it is already up to date.
set -eu
cd "$(dirname "$0")/.."
requirements=scripts/requirements/$1.txt
venv=.venv/$1
cmp -s "$requirements" "$venv/requirements.txt" && exit 0
echo "Installing $requirements into $venv"
[ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check -r "$requirements"
cp "$requirements" "$venv/requirements.txt"
