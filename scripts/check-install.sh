#!/bin/sh
# Installs the package in both ways that users do, from the last commit and from the wheel in dist/, and runs the main
# job with each from outside the checkout.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

for source in "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)" "$checkout"/dist/*.whl; do
    echo "Checking $source"
    cd "$(mktemp -d -p "$scratch")"
    "${PYTHON:-python3}" -m venv venv
    venv/bin/pip install --quiet --disable-pip-version-check "$source"
    test -f venv/lib/*/site-packages/detrec/py.typed
    venv/bin/detrec sample streets --frames 12 --quiet
    venv/bin/detrec build streets -o out --preset detlec --set 'datasets.kitti.splits={train: {frames: ":"}}' --quiet
    venv/bin/python -c '
import detrec
shapes = [batch["image"].shape for batch in detrec.load("out/kitti_train", 4, shuffle=True)]
assert shapes == [(4, 256, 832, 3)] * 3, shapes'
done
# The wheel came last. It must not lean on the libraries that happen to be installed here.
ldd venv/lib/*/site-packages/detrec/_native.abi3.so | grep 'libisal.* => .*detrec\.libs'
