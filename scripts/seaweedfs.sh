#!/bin/sh
# Installs SeaweedFS, the S3 server of tests/remote, from conda-forge into .venv/seaweedfs.
set -eu
cd "$(dirname "$0")/.."
[ ! -x .venv/seaweedfs/bin/weed ] || exit 0
command -v micromamba >/dev/null 2>&1 || { echo "Install micromamba, which fetches SeaweedFS, and run make again" >&2; exit 1; }
echo "Installing SeaweedFS into .venv/seaweedfs"
micromamba create --quiet --yes --prefix "$PWD/.venv/seaweedfs" --channel conda-forge seaweedfs >/dev/null
