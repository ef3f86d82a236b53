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
if ls venv/lib/*/site-packages/detrec.libs | grep -E 'libcrypto|libssl|libcurl|libgnutls'; then exit 1; fi

# Python 3.12's headers let code leave out the references to None that 3.11 counts.
if ! command -v micromamba >/dev/null 2>&1; then
    echo "Skipped the wheel built on Python 3.12, which needs micromamba"
    exit 0
fi
echo "Checking a wheel built on Python 3.12 under 3.11"
for version in 3.11 3.12; do
    micromamba create --quiet --yes --prefix "$scratch/$version" --channel conda-forge "python=$version" pip >/dev/null
done
"$scratch/3.12/bin/pip" wheel --quiet --no-deps --wheel-dir newer "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)"
"$scratch/3.11/bin/pip" install --quiet newer/*.whl
"$scratch/3.11/bin/python" -c '
import sys, detrec
def use():
    for _ in range(2000):
        with iter(detrec.Dataset.range(2).map(int)) as iterator:
            next(iterator), iterator.load_state_dict(iterator.state_dict())
    return [sys.getrefcount(constant) for constant in (None, True, False)]
before, after = use(), use()
assert all(abs(first - second) < 100 for first, second in zip(before, after)), (before, after)'
