libstates_a_SOURCES += states/modules/alternatives/alternatives.c
