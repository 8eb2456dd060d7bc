libstates_a_SOURCES += states/data/data.c states/data/data.h
