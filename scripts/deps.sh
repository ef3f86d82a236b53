#!/bin/sh
# Checks for the system packages that a job needs: `deps.sh build`, `test`, `fuzz`, `interop`, `namespace`,
# `browser` or `bench`.
# Debian and Ubuntu get the missing ones installed; other systems get their names.
set -eu
missing=""
want() { missing="$missing $1"; }
program() { command -v "$1" >/dev/null 2>&1 || want "$2"; }
library() { pkg-config --exists "$1" 2>/dev/null || want "$2"; }

check() {
    missing=""
    echo '#include <stdio.h>' | "${CC:-cc}" -E - >/dev/null 2>&1 || want build-essential
    program cmake cmake
    program pkg-config pkg-config
    library libisal libisal-dev
    library libjpeg libjpeg-dev
    library libpng libpng-dev
    library yaml-0.1 libyaml-dev
    library yajl libyajl-dev
    library libxxhash libxxhash-dev
    library libwebp libwebp-dev
    library 'libtiff-4 >= 4.5' libtiff-dev
    library expat libexpat1-dev
    library libzip libzip-dev
    library libcurl libcurl4-openssl-dev
    [ "$1" != bench ] || [ -x /usr/bin/time ] || want time
    if [ "$1" = interop ] || [ "$1" = bench ]; then # Ultralytics' OpenCV links these.
        /sbin/ldconfig -p | grep -q 'libGL\.so\.1' || want libgl1
        /sbin/ldconfig -p | grep -q 'libglib-2\.0\.so' || want libglib2.0-0
    fi
    case $1 in namespace | bench) program ip iproute2; program unshare util-linux ;; esac
    [ "$1" != namespace ] || program openssl openssl
    [ "$1" != browser ] || program chromium chromium
    if [ "$1" = fuzz ]; then
        program "${CLANG:-clang}" clang
        echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
            "${CLANG:-clang}" -fsanitize=fuzzer,address -x c -o /dev/null - 2>/dev/null || want libclang-rt-dev
    fi
    if [ "$1" = test ]; then
        library cmocka libcmocka-dev
        "${PYTHON:-python3}" -c 'import ensurepip, venv' 2>/dev/null || want python3-venv
        [ -f "$("${PYTHON:-python3}" -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h" ] ||
            want python3-dev
    fi
}

check "$1"
[ -n "$missing" ] || exit 0
if ! command -v apt-get >/dev/null 2>&1; then
    echo "Install these packages (Debian's names), then run make again:$missing" >&2
    exit 1
fi
as_root=""
if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null 2>&1 || { echo "As root, run: apt-get install$missing" >&2; exit 1; }
    as_root=sudo
fi
echo "Installing:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
check "$1"
[ -z "$missing" ] || { echo "Still missing after the install:$missing" >&2; exit 1; }
