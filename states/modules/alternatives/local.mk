libstates_a_SOURCES += states/modules/alternatives/alternatives.c
libstates_a_SOURCES += states/modules/alternatives/group.c states/modules/alternatives/group.h
