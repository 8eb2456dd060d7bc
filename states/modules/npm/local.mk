libstates_a_SOURCES += states/modules/npm/bootstrap.c
libstates_a_SOURCES += states/modules/npm/cache.c
libstates_a_SOURCES += states/modules/npm/npm.c states/modules/npm/npm.h
libstates_a_SOURCES += states/modules/npm/packages.c
