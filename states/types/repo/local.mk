libstates_a_SOURCES += states/types/repo/apt.c
libstates_a_SOURCES += states/types/repo/keys.c
libstates_a_SOURCES += states/types/repo/repo.h
libstates_a_SOURCES += states/types/repo/sources.c states/types/repo/sources.h
libstates_a_SOURCES += states/types/repo/states.c
libstates_a_SOURCES += states/types/repo/yum.c
