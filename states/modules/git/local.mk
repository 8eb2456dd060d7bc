libstates_a_SOURCES += states/modules/git/config.c states/modules/git/config.h
libstates_a_SOURCES += states/modules/git/detached.c
libstates_a_SOURCES += states/modules/git/git.c states/modules/git/git.h
libstates_a_SOURCES += states/modules/git/inspect.c
libstates_a_SOURCES += states/modules/git/latest.c states/modules/git/latest.h
libstates_a_SOURCES += states/modules/git/present.c
libstates_a_SOURCES += states/modules/git/replace.c
libstates_a_SOURCES += states/modules/git/states.c
