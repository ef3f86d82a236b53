#!/bin/sh
# fuzz.sh [SECONDS] [NAME...] builds the fuzzers and runs them, one to a core, failing on any finding.
# Without SECONDS each makes a fixed number of runs from a fixed seed. With it, each goes on from its earlier corpus.
set -eu
cd "$(dirname "$0")/.."
build=build/fuzz
jobs=$(getconf _NPROCESSORS_ONLN)

run_one() {
    seconds=$1 name=$2
    log=$build/logs/$name.log corpus=$build/corpus/$name
    set -- "-max_total_time=$seconds"
    if [ "$seconds" -eq 0 ]; then
        corpus=$TMPDIR/corpus-$name
        # Tracing comparisons would let addresses and the scratch folder's name steer the run.
        set -- -seed=1 -runs=2000 -use_cmp=0 -reload=0
    fi
    mkdir -p "$corpus" "$build/seeds/$name"
    [ ! -d "fuzz/seeds/$name" ] || set -- "$@" "fuzz/seeds/$name"
    if ! "$build/fuzz/fuzz_$name" "$corpus" "$build/seeds/$name" "$@" -max_len=8192 -len_control=100 -timeout=60 -malloc_limit_mb=512 \
        "-artifact_prefix=$build/findings/$name-" >"$log" 2>&1; then
        tail -n 60 "$log"
        echo "$name: FAILED; see $log"
        exit 1
    fi
    echo "$name: $(grep DONE "$log")"
}
if [ "${1:-}" = --one ]; then
    run_one "$2" "$3"
    exit
fi

seconds=0
case "${1:-}" in [0-9]*) seconds=$1 && shift ;; esac
names=${*:-$(cd fuzz && printf '%s\n' fuzz_*.c | sed 's/^fuzz_//; s/\.c$//')}
cmake -S . -B $build --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF -DDETREC_FUZZ=ON \
    -DCMAKE_C_COMPILER="${CLANG:-clang}" -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_C_FLAGS_FUZZ='-O1 -gline-tables-only -DDR_FUZZING' \
    '-DDETREC_SANITIZE=address;undefined;fuzzer-no-link'
cmake --build $build -j "$jobs" --target fuzzers
.venv/test/bin/python fuzz/make_seeds.py $build/seeds
mkdir -p $build/logs $build/findings

# Most targets write their input to a file, which is quickest in memory.
[ -n "${TMPDIR:-}" ] || [ ! -w /dev/shm ] || export TMPDIR=/dev/shm
TMPDIR=$(mktemp -d)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT
# shellcheck disable=SC2086
printf '%s\n' $names | xargs -n 1 -P "$jobs" scripts/fuzz.sh --one "$seconds"
