libstates_a_SOURCES += states/modules/user/functions.c
libstates_a_SOURCES += states/modules/user/present.c
libstates_a_SOURCES += states/modules/user/shadow_tools.c states/modules/user/shadow_tools.h
libstates_a_SOURCES += states/modules/user/states.c
