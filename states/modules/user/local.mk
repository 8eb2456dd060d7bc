libstates_a_SOURCES += states/modules/user/accounts.c states/modules/user/accounts.h
libstates_a_SOURCES += states/modules/user/functions.c
libstates_a_SOURCES += states/modules/user/states.c
libstates_a_SOURCES += states/modules/user/user.c
