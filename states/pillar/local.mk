libstates_a_SOURCES += states/pillar/compile.c
libstates_a_SOURCES += states/pillar/compiler.h
libstates_a_SOURCES += states/pillar/functions.c
libstates_a_SOURCES += states/pillar/pillar.c
libstates_a_SOURCES += states/pillar/top.c
libstates_a_SOURCES += states/pillar/decrypt.c
