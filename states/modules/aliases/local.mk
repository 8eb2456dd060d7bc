libstates_a_SOURCES += states/modules/aliases/aliases.c
