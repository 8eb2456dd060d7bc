libstates_a_SOURCES += states/data/config.c states/data/config.h
libstates_a_SOURCES += states/data/data.c states/data/data.h
libstates_a_SOURCES += states/data/hashutil.c
libstates_a_SOURCES += states/data/merging.c
libstates_a_SOURCES += states/data/random.c
libstates_a_SOURCES += states/data/serialize.c states/data/serialize.h
libstates_a_SOURCES += states/data/slsutil.c
libstates_a_SOURCES += states/data/flat_formats.c states/data/flat_formats.h
