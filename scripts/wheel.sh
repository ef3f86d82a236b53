#!/bin/sh
# Builds a wheel into dist/, and bundles the shared libraries that it needs.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/wheel/bin:$PATH
rm -rf build/wheel dist
pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir build/wheel .
# libzip links OpenSSL's libcrypto, which is better left to the system and its updates.
auditwheel repair --exclude 'libcrypto.so*' --wheel-dir dist build/wheel/*.whl
