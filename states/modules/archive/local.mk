libstates_a_SOURCES += states/modules/archive/compare.c
libstates_a_SOURCES += states/modules/archive/extracted.c states/modules/archive/extracted.h
libstates_a_SOURCES += states/modules/archive/list.c
libstates_a_SOURCES += states/modules/archive/options.c
libstates_a_SOURCES += states/modules/archive/owner.c
libstates_a_SOURCES += states/modules/archive/record.c
libstates_a_SOURCES += states/modules/archive/transform.c
libstates_a_SOURCES += states/modules/archive/unpack.c states/modules/archive/unpack.h
