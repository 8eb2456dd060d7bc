libstates_a_SOURCES += states/types/archive/extracted.c states/types/archive/extracted.h
libstates_a_SOURCES += states/types/archive/list.c
libstates_a_SOURCES += states/types/archive/options.c
libstates_a_SOURCES += states/types/archive/owner.c
libstates_a_SOURCES += states/types/archive/record.c
libstates_a_SOURCES += states/types/archive/transform.c
libstates_a_SOURCES += states/types/archive/unpack.c states/types/archive/unpack.h
