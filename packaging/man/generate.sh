#!/bin/sh
# Writes pinch.1, and a page for each command from its --help, so that the pages always match the program.
# usage: generate.sh PINCH VERSION DOCDIR FOLDER
set -eu
pinch=$1 version=$2 docdir=$3 folder=$4
here=$(dirname "$0")

title() {
    echo ".TH $(echo "$1" | tr '[:lower:]' '[:upper:]') 1 \"\" \"pinch $version\" \"User Commands\""
}

mkdir -p "$folder"
commands=$("$pinch" --help | sed -n 's/^  \([a-z]*\)  *\(.*\)\.$/\1 \2/p')
[ -n "$commands" ]

echo "$commands" | while read -r command summary; do
    {
        title "pinch-$command"
        "$pinch" "$command" --help | awk -v command="$command" -v summary="$summary" -f "$here/command.awk"
    } >"$folder/pinch-$command.1"
done

{
    title pinch
    sed '/^@COMMANDS@$/,$d' "$here/pinch.1.in"
    echo "$commands" | while read -r command summary; do
        printf '.TP\n.BR pinch\\-%s (1)\n%s.\n' "$command" "$summary"
    done
    sed "1,/^@COMMANDS@\$/d; s|@DOCDIR@|$docdir|" "$here/pinch.1.in"
} >"$folder/pinch.1"
