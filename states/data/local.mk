libstates_a_SOURCES += states/data/config.c states/data/config.h
libstates_a_SOURCES += states/data/data.c states/data/data.h
libstates_a_SOURCES += states/data/merging.c
