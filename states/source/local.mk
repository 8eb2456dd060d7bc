libstates_a_SOURCES += states/source/download.c
libstates_a_SOURCES += states/source/hash.c
libstates_a_SOURCES += states/source/internal.h
libstates_a_SOURCES += states/source/signature.c
libstates_a_SOURCES += states/source/source.c states/source/source.h
libstates_a_SOURCES += states/source/template.c states/source/template.h
