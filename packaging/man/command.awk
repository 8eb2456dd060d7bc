# Turns the output of `pinch COMMAND --help` into the body of a manual page. Set `command` and `summary`.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function section(name) {
    if (current == "EXAMPLES")
        print ".EE"
    current = name
    if (name != "")
        print ".SH " name
}

BEGIN {
    section("NAME")
    print "pinch\\-" command " \\- " summary
}

sub(/^Usage: /, "") { section("SYNOPSIS"); print escaped($0); next }
/^Options:/ { section("OPTIONS"); next }
/^Examples?:/ { section("EXAMPLES"); print ".EX"; next }
/^$/ { after_gap = 1; next }

current == "OPTIONS" && /^ +-/ {
    sub(/^ +/, "")
    gap = index($0, "  ")
    print ".TP\n.B " escaped(gap ? substr($0, 1, gap - 1) : $0)
    $0 = gap ? substr($0, gap) : ""
}

{
    if (after_gap && current == "SYNOPSIS")
        section("DESCRIPTION")
    else if (current == "OPTIONS" && /^[^ ]/)
        section("NOTES")
    after_gap = 0
    sub(/^ +/, "")
    print escaped($0)
}

END {
    section("SEE ALSO")
    print ".BR pinch (1)"
}
