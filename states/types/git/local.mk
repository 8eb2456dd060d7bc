libstates_a_SOURCES += states/types/git/detached.c
libstates_a_SOURCES += states/types/git/git.c states/types/git/git.h
libstates_a_SOURCES += states/types/git/config.c states/types/git/config.h
libstates_a_SOURCES += states/types/git/inspect.c
libstates_a_SOURCES += states/types/git/latest.c states/types/git/latest.h
libstates_a_SOURCES += states/types/git/present.c
libstates_a_SOURCES += states/types/git/replace.c
libstates_a_SOURCES += states/types/git/states.c
