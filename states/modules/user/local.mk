libstates_a_SOURCES += states/modules/user/effects.c states/modules/user/effects.h
libstates_a_SOURCES += states/modules/user/entries.c states/modules/user/entries.h
libstates_a_SOURCES += states/modules/user/functions.c
libstates_a_SOURCES += states/modules/user/home.c states/modules/user/home.h
libstates_a_SOURCES += states/modules/user/present.c
libstates_a_SOURCES += states/modules/user/restore.c
libstates_a_SOURCES += states/modules/user/shadow_tools.c states/modules/user/shadow_tools.h
libstates_a_SOURCES += states/modules/user/states.c
