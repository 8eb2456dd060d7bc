#!/bin/sh
# Checks an installed pinch: the demo's states must change a scratch folder once, and then no more.
# usage: main-job.sh PINCH DEMO_SLS
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
echo "root_dir: $folder" >minion

for expected in 'Appended 2 lines' 'is in correct state'; do
    "$1" apply -c "$folder" --pillar folder="$folder" "$2" | tee output
    grep -q "$expected" output
    grep -q '^Failed: *0$' output
done
grep 'needs a restart' restart.txt
