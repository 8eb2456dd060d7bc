libstates_a_SOURCES += states/modules/grains/edit.c states/modules/grains/edit.h
libstates_a_SOURCES += states/modules/grains/functions.c
libstates_a_SOURCES += states/modules/grains/states.c
