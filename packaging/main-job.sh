#!/bin/sh
# Checks an installed pinch: the demo's states must change a scratch folder once, and then no more.
# usage: main-job.sh PINCH DEMO_SLS
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
echo "root_dir: $folder" >minion

apply() {
    "$1" apply -c "$folder" --pillar folder="$folder" "$2"
}

apply "$@" | grep 'Appended 2 lines'
apply "$@" | grep 'is in correct state'
grep 'needs a restart' restart.txt
