libstates_a_SOURCES += states/modules/environ/environ.c
