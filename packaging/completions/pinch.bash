# Completion for pinch. Commands, options and functions come from the program itself, so they are always current.

_pinch_options() {
    "$1" "$2" --help 2>/dev/null | grep -oE -- '^ +(-., )?--[a-z-]+' | grep -oE -- '--[a-z-]+'
}

# From a folder with no configuration, since completing a word should not reach a master or need root.
_pinch_functions() {
    "$1" call --local -c / --id completion -l quiet --out json sys.list_functions 2>/dev/null |
        grep -oE '[a-z0-9_]+\.[a-z0-9_]+'
}

_pinch() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices=
    if [ "$COMP_CWORD" = 1 ]; then
        choices="--help --version $("$program" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')"
    elif [[ $previous == @(-l|--log-level|--log-file-level) ]]; then
        choices="quiet critical error warning info debug trace"
    elif [[ $previous == @(--out|--output) ]]; then
        choices="highstate json nested quiet txt yaml"
    elif [[ $word == -* ]]; then
        choices=$(_pinch_options "$program" "$command")
    elif [[ $command == call && $word != */* && $previous != @(-c|--config-dir|--*-root) ]]; then
        choices=$(_pinch_functions "$program")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _pinch pinch
