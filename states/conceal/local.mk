libstates_a_SOURCES += states/conceal/conceal.h states/conceal/results.c states/conceal/sources.c
libstates_a_SOURCES += states/conceal/old_lines.c states/conceal/old_lines.h
