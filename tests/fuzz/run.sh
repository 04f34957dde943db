#!/bin/sh
# Usage: run.sh FOLDER 'LIBFUZZER OPTIONS' TARGET...
# Runs the targets in turn, each in a new folder, and fails if any has a finding.
set -eu

folder=$1
options=$2
shift 2
dictionary=$(cd "$(dirname "$0")" && pwd)/words.dict
status=0

for target; do
    work=$folder/work/$target
    rm -rf "$work"
    mkdir -p "$work/corpus"
    # shellcheck disable=SC2086 # the options are several words
    if (cd "$work" && "$folder/fuzz_$target" $options -dict="$dictionary" -max_len=16384 \
        -timeout=20 -artifact_prefix="$folder/$target-" corpus "$folder/seeds/$target") \
        >"$work/log" 2>&1; then
        printf '%-14s %s\n' "$target" "$(grep '^Done' "$work/log")"
    else
        tail -n 60 "$work/log"
        echo "$target: FAILED; the whole log is $work/log"
        status=1
    fi
done
exit "$status"
