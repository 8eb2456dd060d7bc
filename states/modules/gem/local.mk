libstates_a_SOURCES += states/modules/gem/gem.c states/modules/gem/gem.h
libstates_a_SOURCES += states/modules/gem/packages.c
libstates_a_SOURCES += states/modules/gem/sources.c
